/* The rules on one hotspot. Each is a function here and a row in the table of loops.c. */
#ifndef HR_PROFILE_ADVICE_LOOPS_H
#define HR_PROFILE_ADVICE_LOOPS_H

#include "base/words.h"
#include "profile/advice/advice.h"
#include "profile/roofline.h"

/* A hotspot, with what several rules ask about it. Times are summed over threads. */
typedef struct {
    const hr_profile *profile;
    const hr_machine *machine;
    const hr_hotspot *spot;
    const hr_figures *figures;
    const char *module_path; /* "" where there is none */
    char *module_label;
    double time_s;
    double maths_s;       /* that it spends in the maths library */
    char *maths_function; /* with most of that time, or NULL */
    hr_least_times least;
    double core_s;              /* the least for its FLOPs and bytes, were all its data in L1 */
    double roofs_s;             /* the same with its traffic as it is */
    hr_level level;             /* the busiest below L1; HR_LEVEL_L1 where none is known */
    double bandwidth_use;       /* its share of the roof there */
    hr_width width, best_width; /* of most of its FLOPs, and the narrowest that reaches the peak */
    int lanes, best_lanes;
    bool is_remainder; /* it lies around a loop with wider vectors, and does what that leaves */
} hr_candidate;

/* A rule that does not apply returns this zeroed. The strings are for free(). */
typedef struct {
    char *evidence, *step;
    double least_s;  /* that the code would still take after the step */
    double callee_s; /* time outside the hotspot, in what it calls, that the step saves too */
} hr_finding;

typedef hr_finding hr_loop_rule(const hr_candidate *candidate);

/* From this use of bandwidth on, the data arrive too slowly for better arithmetic to help. */
#define HR_BANDWIDTH_BOUND 0.65

/* Whether the conclusion on it is a level below L1. Then no rule may offer better arithmetic. */
static inline bool hr_candidate_is_data_bound(const hr_candidate *c)
{
    return c->figures->bound >= HR_BOUND_L2 && c->figures->bound <= HR_BOUND_MEMORY;
}

/* It reaches its data through indices, and does only a few FLOPs a trip. */
static inline bool hr_candidate_is_sparse(const hr_candidate *c)
{
    const hr_body *body = &c->spot->body;
    return body->features[HR_FEATURE_INDIRECT] > 0.15 * c->figures->flops &&
           c->figures->flops > 0.05 * body->instructions &&
           c->figures->flops < 6 * body->inner_trips;
}

extern const char *const hr_level_words[HR_LEVELS];

/* arithmetic.c */
hr_loop_rule hr_rule_slow_blas, hr_rule_old_isa, hr_rule_not_vectorised, hr_rule_narrow_vectors,
    hr_rule_no_fma, hr_rule_unbalanced;

/* latency.c */
hr_loop_rule hr_rule_maths_calls, hr_rule_chain, hr_rule_divides, hr_rule_short_trips,
    hr_rule_small_calls;

/* memory.c */
hr_loop_rule hr_rule_strided, hr_rule_pointer_chase, hr_rule_prefetch, hr_rule_indirect,
    hr_rule_blocking, hr_rule_write_allocate, hr_rule_misaligned;

#endif
