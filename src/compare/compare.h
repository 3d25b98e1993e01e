/* What changed from a baseline A to B, and whether that is within the limits set for it.
 *
 * Each run's profile is added to a side.h, match.h pairs the sides' functions and loops, and
 * compare.c tests each pair's change against its noise. view/ shows the result. */
#ifndef HR_COMPARE_COMPARE_H
#define HR_COMPARE_COMPARE_H

#include "compare/match.h"

/* A function or a loop. A loop's figures include the loops inside it. */
typedef struct {
    hr_entry_pair pair;
    hr_change time;
    double weight;  /* the largest part of the run's time or counts by which it changed */
    uint32_t depth; /* 0 for a function */
    uint32_t loops; /* how many of the rows that follow it are inside it */
} hr_difference;

typedef struct {
    const hr_side *sides;
    hr_change totals[HR_TOTALS];
    /* The least and the most that B's wall time over A's could be without other work. */
    double least_ratio, most_ratio;
    HR_ARRAY(hr_difference) rows;
    HR_ARRAY(const hr_difference *) functions; /* by falling weight */
} hr_comparison;

/* Borrows the sides, which have a run or more each and take no more after this. */
hr_comparison hr_comparison_create(hr_side sides[HR_SIDES]);
void hr_comparison_free(hr_comparison *comparison);

/* Whether other work disturbed any run. */
bool hr_comparison_is_disturbed(const hr_comparison *comparison);

/* Whether other work leaves the ratio of the wall times uncertain by over a tenth. */
bool hr_comparison_is_blurred(const hr_comparison *comparison);

/* A row's mean on one side: 0 where the code did not run, and NAN where that is unknown. */
double hr_difference_mean(const hr_comparison *comparison, const hr_difference *row, int side,
                          hr_metric metric);

/* Without counts, code that has no sample on a side may still have run there. */
typedef enum { HR_IN_BOTH, HR_NEW, HR_GONE, HR_UNSAMPLED, HR_PRESENCES } hr_presence;

hr_presence hr_difference_presence(const hr_comparison *comparison, const hr_difference *row);

/* The most by which a total's mean may grow. */
typedef struct {
    hr_total total;
    double limit_fraction;
} hr_gate;

typedef struct {
    bool passed;
    const char *obstacle; /* why it cannot be judged, and so fails, as a clause; or NULL */
} hr_gate_outcome;

hr_gate_outcome hr_gate_judge(const hr_comparison *comparison, hr_gate gate);

#endif
