/* An HPCG run from set-up to rating.
 *
 * problem.h generates the system, reorder.h tunes its form, checks.h tests that, and solver.h is
 * timed. */
#ifndef HR_BENCH_HPCG_RATING_H
#define HR_BENCH_HPCG_RATING_H

#include "bench/bench.h"
#include "bench/hpcg/problem.h"

/* Times at least one set of iterations, and goes on until bench->seconds have passed. */
void hr_hpcg_rate(const hr_bench *bench, hr_hpcg_shape shape, hr_bench_result *result);

#endif
