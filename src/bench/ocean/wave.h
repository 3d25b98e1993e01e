/* A Kelvin wave that runs along the channel's south wall. It solves the discrete equations exactly,
 * but for their terms that are quadratic in its height.
 *
 * ocean.c starts from it, steps with loops/, writes a history.h and checks the end against it. */
#ifndef HR_BENCH_OCEAN_WAVE_H
#define HR_BENCH_OCEAN_WAVE_H

#include "bench/bench.h"
#include "bench/ocean/loops.h"

/* A step is a leapfrog to the next time and third-order Adams-Moulton back to the half step, which
 * together are a stage with these weights, and then a stage from there. */
#define HR_OCEAN_PREDICTOR_SHARE (1.0 / 3)
#define HR_OCEAN_PREDICTOR_STEPS (5.0 / 6)

/* Of a channel of `size` cells a side. */
double hr_ocean_spacing_m(long size);
double hr_ocean_step_s(long size);

/* Sets a tile's fields to the wave, and `before` to it one step earlier. */
void hr_ocean_wave_start(const hr_field *now, const hr_field *before, long size);

/* Checks the heights against the wave's and the water's volume, and adds the errors as figures. */
void hr_ocean_wave_check(const hr_bench *bench, const hr_field *zeta, size_t steps,
                         hr_bench_result *result);

#endif
