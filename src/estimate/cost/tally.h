/* Plans with numbers put in. Private to the cost model. */
#ifndef HR_ESTIMATE_COST_TALLY_H
#define HR_ESTIMATE_COST_TALLY_H

#include "estimate/cost/plan.h"

typedef struct {
    hr_cost_work work;
    double time_s[HR_LIMITS];
} hr_tally_sum;

/* Totals over one call of the routine. */
typedef struct {
    double entries, trips;
    bool is_guess;
    double footprint_bytes; /* of one entry */
    hr_tally_sum sum;       /* with all that is in it */
} hr_tally_loop;

typedef struct {
    uint32_t tally;
    double calls;
} hr_tally_call;

/* One call of a routine, with certain inputs. */
typedef struct {
    uint32_t plan;
    double repeats; /* how many calls it stands for: more than one where recursion is guessed */
    hr_tally_loop *loops;
    bool stops; /* the program, for certain */
    double *array_bytes;
    double traffic_bytes[HR_LEVELS];
    HR_ARRAY(hr_tally_call) calls; /* of earlier tallies */
} hr_cost_tally;

/* What a machine does in a second, or takes for one, on one core. */
typedef struct {
    const hr_machine *machine;
    hr_width width;
    double clock_hz;
    double chained_s[HR_UNITS], overlapped_s[HR_UNITS]; /* 0 where it is not known */
    double cache_bytes[HR_LEVEL_MEMORY], bytes_per_s[HR_LEVELS];
} hr_cost_rates;

typedef struct {
    hr_routine_plans *plans;
    const hr_cost_rates *rates; /* NULL for counts alone */
    hr_cost *cost;              /* that takes the guesses; may be NULL */
    HR_ARRAY(hr_cost_tally) tallies;
    hr_dictionary known; /* by plan and inputs */
    hr_table guessed;
    const bool *is_covered; /* by plan: its figures are final, so it takes no more guesses */
    struct hr_tally_cached {
        uint64_t moment;
        double value;
    } * values; /* by formula */
    struct hr_tally_routine {
        uint32_t active;
        bool is_endless; /* its recursion cannot be followed to its end */
        bool was_cut;
        double steps; /* of its latest tally */
    } * routines;
    uint64_t moment;
    uint64_t recurrence_trips; /* in all; they have moments of their own, from the top down */
    uint64_t root_recurrence_trips;
    double steps;
    double root_steps, root_budget; /* as the present root began */
    int depth;
    bool must_restart;
} hr_evaluator;

typedef struct {
    double trip;                    /* the present one, from 0 */
    double *stepped;                /* the values that are carried into it */
    double least, most, most_trips; /* of its index, and for one entry */
    hr_cost_work own;
    double traffic_bytes[HR_LEVELS];
} hr_tally_frame_loop;

/* A tally in the making. */
typedef struct {
    hr_evaluator *evaluator;
    const hr_routine_plan *plan;
    const double *inputs;
    uint64_t moment; /* at which it began */
    hr_cost_tally tally;
    hr_tally_frame_loop *loops;
    double *runs; /* of each block */
    struct hr_tally_frame_site {
        double amount;
        uint32_t widest; /* the callee's tally with the largest footprint, plus 1 */
    } * sites;
    bool is_clipped;  /* a value that a loop changes was counted as zero, or wrapped round */
    bool is_doubtful; /* the way through it has been guessed */
    bool has_stopped; /* in a callee */
    const hr_recurrence *recurrence; /* if this frame only follows one; `inputs` are its parts */
} hr_tally_frame;

/* tally.c */
hr_evaluator hr_evaluator_create(hr_routine_plans *plans, const hr_cost_rates *rates,
                                 hr_cost *cost);
void hr_evaluator_free(hr_evaluator *evaluator);

/* Tallies a routine that nothing calls. Past about `budget` steps, uneven loops are sampled. */
uint32_t hr_evaluator_root(hr_evaluator *evaluator, uint32_t number, bool is_main, double budget);

/* Runs a loop's blocks from `start` to before `end` with this weight, and returns the steps that an
 * exact sum takes. With no weight it only explores. */
double hr_tally_frame_body_run(hr_tally_frame *frame, uint32_t loop, size_t start, size_t end,
                               double weight, double budget);

/* evaluate.c */
double hr_tally_frame_value(hr_tally_frame *frame, hr_formula formula);

/* Goes to a trip of a loop. */
void hr_tally_frame_seek(hr_tally_frame *frame, uint32_t number, double trip);

/* Lists a guess once, with the names in `formula` that have no value. */
void hr_tally_frame_guess(hr_tally_frame *frame, hr_cost_guess guess, hr_name file,
                          hr_formula formula);

/* sum.c */
double hr_tally_frame_loop_run(hr_tally_frame *frame, uint32_t number, double weight,
                               double budget);

/* footprint.c. Completes each loop's sums, footprint and time. */
void hr_tally_frame_finish(hr_tally_frame *frame);

/* time.c */
hr_cost_rates hr_cost_rates_of(const hr_machine *machine, hr_width width);

/* The plain sum. `parts_s` may be NULL. */
double hr_cost_sum_s(const hr_machine *machine, const hr_cost_work *work, double *parts_s);

/* Whether a timing has to leave the unit out. */
bool hr_cost_lacks(const hr_machine *machine, hr_unit unit);

/* Adds the time of a loop's own blocks, with their data in the first-level cache. */
void hr_cost_core_add(const hr_cost_rates *rates, const hr_plan_loop *loop, const hr_cost_work *own,
                      hr_tally_loop *tally);

#endif
