/* HPCG's checks of the tuned kernels, made before anything is timed. */
#ifndef HR_BENCH_HPCG_CHECKS_H
#define HR_BENCH_HPCG_CHECKS_H

#include "bench/hpcg/problem.h"
#include "bench/result.h"

/* For a reordered problem with `own_rows` rows that are not empty. Adds what it finds to the
 * result, and returns the same on all ranks. */
bool hr_hpcg_kernels_check(const hr_hpcg_problem *problem, size_t own_rows,
                           hr_bench_result *result);

#endif
