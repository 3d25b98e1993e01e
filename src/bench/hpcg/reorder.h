/* The tuned form of the problem. A row's stage is the length of the longest chain of earlier rows
 * that Gauss-Seidel must update before it, as the matrix's entries show. The rows of a stage do not
 * refer to each other, so threads and vector lanes take them together, and a sweep stage by stage
 * gives the same values as one row by row. */
#ifndef HR_BENCH_HPCG_REORDER_H
#define HR_BENCH_HPCG_REORDER_H

#include "bench/hpcg/problem.h"

/* A copy in which each thread's rows lie together, by stage and in slices. */
hr_hpcg_problem hr_hpcg_problem_reorder(const hr_hpcg_problem *from, hr_width width);

#endif
