/* One side of a comparison: the mean and spread of every figure over some runs of one program. It
 * borrows nothing, so only one recording at a time need be in memory. A zeroed side is empty. */
#ifndef HR_COMPARE_SIDE_H
#define HR_COMPARE_SIDE_H

#include "base/dictionary.h"
#include "base/names.h"
#include "base/numbers/stats.h"
#include "base/string_list.h"
#include "profile/profile.h"

/* Of a whole run. The counts are those of the program's own code: how long an MPI or OpenMP runtime
 * spins differs from run to run. */
typedef enum {
    HR_TOTAL_WALL,
    HR_TOTAL_COMPUTE,
    HR_TOTAL_OPENMP,
    HR_TOTAL_MPI,
    HR_TOTAL_IO,
    HR_TOTAL_KERNEL,
    HR_TOTAL_OFF_CPU,
    HR_TOTAL_FLOPS,
    HR_TOTAL_BYTES,
    HR_TOTAL_INSTRUCTIONS,
    HR_TOTAL_MEMORY_BYTES, /* simulated, as is the metric */
    HR_TOTAL_PAGE_FAULTS,
    HR_TOTAL_PEAK_MEMORY,
    HR_TOTALS
} hr_total;

/* Of a function or a loop. */
typedef enum {
    HR_METRIC_TIME,
    HR_METRIC_FLOPS,
    HR_METRIC_BYTES,
    HR_METRIC_INSTRUCTIONS,
    HR_METRIC_ENTRIES, /* calls, of a function */
    HR_METRIC_ITERATIONS,
    HR_METRIC_MEMORY_BYTES,
    HR_METRICS
} hr_metric;

/* A function, or the loops at one line within one parent: a vector loop and its remainder are one.
 * Texts are numbers for hr_side_text(), and links are indices of entries; 0 is none of either. */
typedef struct {
    uint32_t name; /* of a loop, the inlined function that it is written in */
    uint32_t module, build_id, file, line;
    uint32_t first_loop, next; /* the next loop in the same parent, in no order */
    uint64_t address;
    bool is_loop;
    bool spins;    /* it is in an MPI or OpenMP runtime, so its counts are no measure of work */
    bool nameless; /* known only by its address */
    bool pooled;   /* added to another entry, and to be passed over */
    double hits;   /* samples, in all the runs together */
    hr_series series[HR_METRICS];
    double latest[HR_METRICS]; /* of the run that is being added */
} hr_side_entry;

/* The first run's circumstances. */
typedef struct {
    char *folder, *host, *processor;
    hr_strings command;
    int cpus, threads, ranks; /* 0 ranks without a launcher */
    bool counted;
} hr_conditions;

typedef struct {
    int runs;
    hr_conditions setting;
    bool mixed;        /* some run has another command, machine or mode than the first */
    bool load_unknown; /* other work was not watched for in some run */
    char *run_fault;   /* why one of the runs is not a whole one, as a clause, or NULL */
    char *count_fault; /* the same for why its counts are not whole */
    hr_series totals[HR_TOTALS];
    hr_load load;                    /* the mean over the runs; disturbed if any was */
    hr_series least_wall;            /* the wall time, less what other work may have taken */
    HR_ARRAY(hr_side_entry) entries; /* the first is not used */
    hr_names names;
    hr_dictionary entry_index;
} hr_side;

void hr_side_add(hr_side *side, const hr_profile *profile, const char *folder);
void hr_side_free(hr_side *side);

/* The number of a text, which is added if it is new. */
uint32_t hr_side_intern(hr_side *side, const char *text);

static inline const char *hr_side_text(const hr_side *side, hr_name name)
{
    return name ? hr_name_text(&side->names, name) : NULL;
}

/* Whether every run was counted. */
bool hr_side_counted(const hr_side *side);

bool hr_conditions_share_machine(const hr_conditions *a, const hr_conditions *b);

#endif
