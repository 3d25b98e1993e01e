/* What linpack and hpl decide and report alike. */
#ifndef HR_BENCH_DENSE_SCORE_H
#define HR_BENCH_DENSE_SCORE_H

#include "bench/bench.h"
#include "bench/dense/lu.h"

/* Far beyond any memory, and small enough that no count overflows. */
enum { HR_LARGEST_ORDER = 100000000 };

/* The block size for so many threads in all. */
size_t hr_lu_block_choose(const hr_bench *bench, size_t order, int threads);

/* Resets and solves, for hr_bench_time(). */
hr_bench_work hr_lu_work(hr_lu *solver);

/* Checks x against the system of the result's size, which all `ranks` do together. */
hr_norms hr_solution_check(hr_bench_result *result, const hr_ranks *ranks, double *x, double limit);

#endif
