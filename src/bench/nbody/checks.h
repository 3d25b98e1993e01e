/* What a run says about its own accuracy. All ranks call these together, and get the same. */
#ifndef HR_BENCH_NBODY_CHECKS_H
#define HR_BENCH_NBODY_CHECKS_H

#include "bench/nbody/nbody.h"

typedef struct {
    double kinetic, potential, momentum[3];
    double momentum_sizes; /* the sum of m |v| */
} hr_conserved;

/* The bodies' potentials must be current. */
hr_conserved hr_conserved_sum(const hr_bench *bench, const hr_bodies *bodies);

/* Relative errors of the accelerations, infinite where one is not a number. */
typedef struct {
    size_t sample;
    double median, rms, percentile_99, largest;
} hr_force_errors;

/* Against a plain sum in double precision, for at most `sample` bodies, evenly spaced by number. */
hr_force_errors hr_force_errors_measure(const hr_gravity *gravity, const hr_bodies *bodies,
                                        size_t sample);

/* Adds up to some thousands of bodies to the report's picture, as seen along z. */
void hr_bodies_draw(const hr_bench *bench, const hr_bodies *bodies, hr_bench_report *report);

/* Adds bodies from `first` to `end` to a place's acceleration, and sums[3] to their pulls' sizes.
 */
typedef struct {
    void (*add)(const hr_bodies *bodies, size_t first, size_t end, const double place[3],
                double softening, double sums[4]);
} hr_reference_loops;

#endif
