#ifndef HR_BENCH_HPCG_STAGED_H
#define HR_BENCH_HPCG_STAGED_H

#include "bench/hpcg/problem.h"

/* The kernels of a reordered problem. */
extern const hr_hpcg_kernels hr_hpcg_staged_kernels;

#endif
