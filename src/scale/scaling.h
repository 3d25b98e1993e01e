/* The analysis of a study. It borrows the study. Unknown figures are NAN. */
#ifndef HR_SCALE_SCALING_H
#define HR_SCALE_SCALING_H

#include "base/numbers/stats.h"
#include "scale/fit.h"
#include "scale/study.h"

typedef struct {
    const hr_study_point *point;
    double time_s, error_s; /* the median, and half of its 95% interval */
    /* Against the base of its series. In a weak study the speed-up is Gustafson's scaled one. */
    double speedup, speedup_error, efficiency, overhead_s, serial_fraction;
    bool is_superlinear; /* beyond the noise */
    double flops_per_s, peak_fraction;
    /* The recorded run's parts, stretched by `stretch` to add up to time_s. */
    double parts_s[HR_PARTS], stretch;
} hr_scaled;

typedef HR_ARRAY(const hr_scaled *) hr_scaled_list;

/* A hybrid point against pure MPI on the same cores. */
typedef struct {
    const hr_scaled *hybrid, *pure;
    hr_verdict verdict;       /* of the hybrid's time */
    double parts_s[HR_PARTS]; /* hybrid less pure, with serial parts under HR_PART_OPENMP */
    hr_part factor;           /* the one that decides; HR_PARTS without recordings */
    bool decides;             /* else it only differs most: but for start-up, the times are alike */
    double communication_ratio, thread_efficiency;
    /* Of HR_PART_OPENMP, how much longer the same instructions take in threads; and where most. */
    double slowed_s;
    const hr_study_function *slowed;
} hr_hybrid_match;

/* A case against the fastest, at the largest size and the most cores that cases share. */
typedef struct {
    const hr_scaled *fastest, *other;
    hr_verdict verdict; /* of the other's time */
    hr_part part;       /* that it has most more of; HR_PARTS without recordings */
} hr_case_match;

/* What a point loses against perfect scaling from the base. */
typedef struct {
    const hr_scaled *at; /* NULL if no point and base have recordings */
    double lost_s, parts_s[HR_PARTS];
    hr_part part;                      /* with the greatest loss */
    const hr_study_function *function; /* with the greatest loss; or NULL */
    double function_lost_s, function_speedup;
} hr_scaling_loss;

typedef struct {
    double x;
    hr_fit_range time_s;
    const char *declined; /* why that is NAN, as a clause; else NULL */
    double measured_s;    /* of a point there that was not fitted */
    double footprint_bytes;
    hr_level from, to; /* where the data lie at the last size and here; they differ in a warning */
} hr_forecast;

typedef struct {
    const hr_study_function *function;
    hr_fit fit;             /* of its seconds; or, by counts, of its instructions */
    double instruction_s;   /* by counts */
    double last_s, final_s; /* at the last point fitted, and at the last forecast */
} hr_function_model;

/* Time against cores, or against size. */
typedef struct {
    hr_scaled_list points; /* that are fitted, by rising x */
    hr_fit fit;            /* of their times */
    bool by_counts;        /* forecasts come from the functions' counts, in place of `fit` */
    double counts_error;   /* as hr_fit.error */
    HR_ARRAY(hr_function_model) functions; /* by falling final_s */
    HR_ARRAY(hr_forecast) forecasts;       /* by rising x */
    hr_data path;                          /* the model's times, to draw */
} hr_scaling_model;

/* The points of one group and size. Those that may be NULL are so if no run of it succeeded. */
typedef struct {
    hr_scaled *points; /* by cores, then threads */
    size_t count;
    hr_scaled_list best; /* the fastest at each number of cores; the first is the base */
    const hr_scaled *fastest, *cheapest, *economical;
    const hr_scaled *as_fast; /* on fewer cores, and within the noise of the fastest; or NULL */
    double serial_fraction;   /* Amdahl's, fitted; in a weak study Gustafson's */
    double amdahl_limit, gustafson_speedup; /* the second on the most cores that are fitted */
    int gustafson_cores;
    hr_scaling_loss loss;
    HR_ARRAY(hr_hybrid_match) hybrids;
    hr_scaling_model model;
    double best_cores; /* where the model is lowest */
} hr_scaling_series;

typedef struct {
    double least_efficiency;       /* of the economical point */
    HR_ARRAY(double) cores, sizes; /* to predict at, rising; by default 2 and 4 times the last */
    double fit_cores, fit_size;    /* points above these are not fitted; 0 for no limit */
} hr_scaling_options;

/* A forecast for a size and a number of cores, neither of them measured. */
typedef struct {
    const char *group;
    double size;
    hr_forecast at_cores;
} hr_joint_forecast;

typedef struct {
    const hr_study *study;
    const hr_scaling_options *options;
    HR_ARRAY(hr_scaled) points; /* by group, size, cores and threads */
    HR_ARRAY(hr_scaling_series) series;
    HR_ARRAY(hr_scaling_model) size_models; /* one for each group and shape with several sizes */
    HR_ARRAY(hr_joint_forecast) joint;
    HR_ARRAY(hr_case_match) cases; /* by rising time */
} hr_scaling;

hr_scaling hr_scaling_create(const hr_study *study, const hr_scaling_options *options);
void hr_scaling_free(hr_scaling *scaling);

#endif
