/* Telling a change from noise. */
#ifndef HR_BASE_NUMBERS_STATS_H
#define HR_BASE_NUMBERS_STATS_H

#include <stddef.h>

/* One figure over several runs. A zeroed series has seen only zeros. */
typedef struct {
    double mean, squares; /* the sum of squared deviations */
} hr_series;

/* Adds the value of run number `runs`, counted from 1. A NAN makes the series unknown. */
void hr_series_add(hr_series *series, double value, int runs);

typedef struct {
    hr_series series;
    int runs;
    double sampling_variance; /* of one run; NAN for a figure that is not sampled */
} hr_estimate;

/* HR_WITHIN_LOAD is for a change that other work on the machine could explain. */
typedef enum {
    HR_UNTESTED,
    HR_WITHIN_NOISE,
    HR_WITHIN_LOAD,
    HR_FELL,
    HR_ROSE,
    HR_VERDICTS
} hr_verdict;

typedef struct {
    double a, b;  /* the means, or NAN */
    double error; /* half of the 95% interval of b - a; NAN if untested, as is the next */
    double p_value;
    hr_verdict verdict;
} hr_change;

#define HR_FALSE_ALARM_RATE 0.05

hr_change hr_change_untested(double a, double b);

/* Welch's test. A side with one run takes the other's spread. No run is taken to vary less than its
 * sampling error, which is all there is to go by with one run on each side. That error is known
 * without repeats, so where it exceeds the spread it counts as further runs. */
hr_change hr_change_test(hr_estimate a, hr_estimate b);

/* (b - a) / a: 0 if both are 0, and infinite if only a is. */
double hr_change_fraction(hr_change change);

/* Puts tested changes back within the noise, by Benjamini and Hochberg's rule, so that of those
 * left about one in twenty at most is chance. Reorders the pointers. */
void hr_changes_screen(hr_change **changes, size_t count);

/* The chance that |t| is exceeded, for any degrees of freedom from 1 to INFINITY. */
double hr_student_tails(double t, double freedom);

/* The |t| that is exceeded one time in twenty. */
double hr_student_critical(double freedom);

#endif
