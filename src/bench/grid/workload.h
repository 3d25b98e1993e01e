/* What jacobi, multizone, multigrid and ocean share: --steps, the timing, and their figures.
 *
 * Each keeps its values in a field.h, and exchanges the edges by a halo.h. */
#ifndef HR_BENCH_GRID_WORKLOAD_H
#define HR_BENCH_GRID_WORKLOAD_H

#include "bench/bench.h"
#include "bench/grid/halo.h"

#include <math.h>

/* The first member of a workload's options. */
typedef struct {
    size_t steps; /* 0 fills --seconds */
} hr_workload_options;

extern const hr_option_table hr_workload_option_table;

/* For `work_is_fixed`. */
bool hr_workload_has_steps(const void *options);

/* For an option that takes a word such as 2x3. */
hr_tiling hr_option_tiling(const hr_option_use *use);

/* For `plan`. Takes `usual` if no size is given, and refuses one below `least`, which `reason`
 * explains: "to give each rank a row". */
bool hr_workload_size_settle(hr_bench *bench, size_t usual, size_t least, const char *reason,
                             hr_error *error);

typedef struct {
    const char *variant;
    void (*step)(void *state);
    void *state;
    hr_halo_post *post;
    /* Of all ranks together. */
    double step_flops;
    double step_bytes; /* the least that a step moves to and from the level that holds its data */
    double written_fraction; /* of those */
    double working_set_bytes;
} hr_workload;

/* Takes the steps, and adds a result with the rate, the roof and the cost of the exchanges. */
hr_bench_result *hr_workload_run(const hr_bench *bench, hr_bench_report *report,
                                 hr_workload workload);

/* Adds the checksum of the whole grid, given the sum of this rank's hr_field_checksum(). */
void hr_workload_checksum_add(const hr_bench *bench, hr_bench_result *result, uint64_t own);

/* The larger of `largest` and the size of `deviation`. NAN is infinite, so no maximum loses it. */
static inline double hr_deviation_larger(double largest, double deviation)
{
    if (fabs(deviation) <= largest)
        return largest;
    return isnan(deviation) ? INFINITY : fabs(deviation);
}

#endif
