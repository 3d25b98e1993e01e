#include "bench/linpack/others.h"

#include "bench/dense/system.h"

#include <math.h>

enum { LINE_DOUBLES = 8 };

/* An odd number of cache lines, which is what LAPACK runs best with. */
static size_t stride_choose(size_t order)
{
    return (hr_groups(order, LINE_DOUBLES) | 1) * LINE_DOUBLES;
}

double hr_other_solver_bytes(size_t order)
{
    return (double)stride_choose(order) * (double)(order + 2) * sizeof(double);
}

hr_other_solver hr_other_solver_create(size_t order, hr_dgesv *dgesv)
{
    size_t stride = stride_choose(order);
    double *a = hr_bench_array(stride * (order + 1), sizeof(double));
    return (hr_other_solver){
        order, stride, a, a + stride * order, hr_bench_array(order, sizeof(int)), dgesv};
}

void hr_other_solver_free(hr_other_solver *self)
{
    hr_bench_array_free(self->a);
    hr_bench_array_free(self->pivots);
}

static void reset(void *context)
{
    const hr_other_solver *self = context;
    for (size_t column = 0; column <= self->order; column++)
        for (size_t row = 0; row < self->order; row++)
            self->a[column * self->stride + row] = hr_system_element(row, column);
}

static void gauss_solve(void *context, size_t calls)
{
    (void)calls;
    const hr_other_solver *self = context;
    size_t n = self->order;
    for (size_t k = 0; k < n; k++) {
        double *l = self->a + k * self->stride;
        size_t pivot = k;
        for (size_t i = k + 1; i < n; i++)
            if (fabs(l[i]) > fabs(l[pivot]))
                pivot = i;
        for (double *column = l; column <= self->x; column += self->stride) {
            double held = column[k];
            column[k] = column[pivot];
            column[pivot] = held;
        }
        for (size_t i = k + 1; i < n; i++)
            l[i] /= l[k];
        for (double *column = l + self->stride; column <= self->x; column += self->stride)
            for (size_t i = k + 1; i < n; i++)
                column[i] -= l[i] * column[k];
    }
    for (size_t k = n; k-- > 0;) {
        const double *u = self->a + k * self->stride;
        self->x[k] /= u[k];
        for (size_t i = 0; i < k; i++)
            self->x[i] -= u[i] * self->x[k];
    }
}

/* A failure shows in the residual. */
static void lapack_solve(void *context, size_t calls)
{
    (void)calls;
    const hr_other_solver *self = context;
    int order = (int)self->order, stride = (int)self->stride, sides = 1, info;
    self->dgesv(&order, &sides, self->a, &stride, self->pivots, self->x, &stride, &info);
}

hr_bench_work hr_other_solver_work(hr_other_solver *self)
{
    return (hr_bench_work){self->dgesv ? lapack_solve : gauss_solve, reset, self};
}
