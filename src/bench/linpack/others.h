/* The solvers that linpack is compared with. They take the system by columns, b last.
 *
 * linpack.c times them beside dense/lu.h. */
#ifndef HR_BENCH_LINPACK_OTHERS_H
#define HR_BENCH_LINPACK_OTHERS_H

#include "bench/bench.h"

typedef void hr_dgesv(const int *order, const int *sides, double *a, const int *a_stride,
                      int *pivots, double *b, const int *b_stride, int *info);

typedef struct {
    size_t order, stride;
    double *a, *x; /* x is the last column of a: b until it is solved */
    int *pivots;
    hr_dgesv *dgesv; /* NULL for textbook Gauss */
} hr_other_solver;

double hr_other_solver_bytes(size_t order);
hr_other_solver hr_other_solver_create(size_t order, hr_dgesv *dgesv);
void hr_other_solver_free(hr_other_solver *self);
hr_bench_work hr_other_solver_work(hr_other_solver *self);

#endif
