#include "bench/multigrid/loops.h"
#include "machine/kernels/vec.h"

static void multigrid_gather(double *to, const double *f, const double *left,
                             const hr_multigrid_stencil *stencil, long width)
{
    const double *left_weight = stencil->left_weight, *right_weight = stencil->right_weight;
#pragma omp simd simdlen(VEC_LANES)
    for (long i = 0; i < width; i++)
        to[i] = f[i] + (left_weight[i] * left[i] + right_weight[i] * left[i + 1]);
}

static void multigrid_eliminate(double *u, const double *south, const double *south_weight,
                                const double *north, const double *north_weight, long width)
{
#pragma omp simd simdlen(VEC_LANES)
    for (long i = 0; i < width; i++)
        u[i] += south_weight[i] * south[i] + north_weight[i] * north[i];
}

static void multigrid_substitute(double *u, const double *south, const double *north,
                                 const double *coupling, const double *reciprocal, long width)
{
#pragma omp simd simdlen(VEC_LANES)
    for (long i = 0; i < width; i++)
        u[i] = (u[i] + coupling[i] * (south[i] + north[i])) * reciprocal[i];
}

static double multigrid_residual(double *to, const double *f, const double *left, const double *u,
                                 long stride, const hr_multigrid_stencil *stencil, long width)
{
    const double *left_weight = stencil->left_weight, *right_weight = stencil->right_weight;
    const double *diagonal = stencil->diagonal;
    double squares = 0;
#pragma omp simd simdlen(VEC_LANES) reduction(+ : squares)
    for (long i = 0; i < width; i++) {
        to[i] = f[i] + (left_weight[i] * left[i] + right_weight[i] * left[i + 1]) +
                (u[i - stride] + u[i + stride] - diagonal[i] * u[i]);
        squares += to[i] * to[i];
    }
    return squares;
}

const hr_multigrid_loops VEC_NAME(hr_multigrid) = {multigrid_gather, multigrid_eliminate,
                                                   multigrid_substitute, multigrid_residual};
