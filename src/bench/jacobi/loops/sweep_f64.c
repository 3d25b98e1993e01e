/* The sweep works in place, so a cell is read from memory and written back, and nothing else moves.
 * It takes a few rows at once, whose old values pass upward in registers. Those of the top row wait
 * for the next rows in a buffer, which stays in the cache. */
#include "bench/jacobi/loops.h"
#include "machine/kernels/vec.h"

enum { BLOCK_ROWS = 6, LINE_CELLS = 8, MEMORY_AHEAD_CELLS = 256, CACHE_AHEAD_CELLS = 64 };

/* Near the end of the rows it turns to the start of the next block. */
VEC_INLINE void block_prefetch(const double *u, const double *below, long x, long width,
                               long stride, int rows)
{
    long far = x + MEMORY_AHEAD_CELLS, near = x + CACHE_AHEAD_CELLS;
    const double *fresh = u + (far < width ? far : far - width + rows * stride);
#pragma GCC unroll 6
    for (int row = 1; row <= rows; row++)
        __builtin_prefetch(fresh + row * stride);
    __builtin_prefetch(u + near);
    __builtin_prefetch(below + near);
}

VEC_INLINE double block_sweep(double *u, double *below, const double *above, long width,
                              long stride, int rows)
{
    vec left[BLOCK_ROWS], sums[2] = {0};
#pragma GCC unroll 6
    for (int row = 0; row < rows; row++)
        left[row] = vec_load(u + row * stride - 1);
    long x = 0;
    for (; x + VEC_LANES <= width; x += VEC_LANES) {
        if (VEC_LANES >= LINE_CELLS || x % LINE_CELLS == 0)
            block_prefetch(u, below, x, width, stride, rows);
        vec lower = vec_load(below + x), old = vec_load(u + x);
#pragma GCC unroll 6
        for (int row = 0; row < rows; row++) {
            double *at = u + row * stride + x;
            vec upper = vec_load(row + 1 < rows ? at + stride : above + x);
            vec mean = 0.25 * ((left[row] + vec_load(at + 1)) + (lower + upper));
            left[row] = vec_load(at + VEC_LANES - 1);
            *(vec *)at = mean;
            sums[row % 2] = vec_fma(mean - old, mean - old, sums[row % 2]);
            lower = old;
            old = upper;
        }
        *(vec *)(below + x) = lower;
    }
    double squares = vec_sum_quickly(sums[0] + sums[1]);
#pragma GCC unroll 6
    for (int row = 0; row < rows; row++) {
        double *own = u + row * stride, old_left;
        const double *upper = row + 1 < rows ? own + stride : above;
        memcpy(&old_left, &left[row], sizeof old_left);
        for (long i = x; i < width; i++) {
            double old = own[i];
            own[i] = 0.25 * ((old_left + own[i + 1]) + (below[i] + upper[i]));
            old_left = below[i] = old;
            squares += (own[i] - old) * (own[i] - old);
        }
    }
    return squares;
}

static double jacobi_sweep(const hr_field *field, long y, long rows, double *below,
                           const double *above)
{
    long width = field->box.width, stride = field->stride;
    double *u = hr_field_row(field, y), squares = 0;
    for (; rows > BLOCK_ROWS; rows -= BLOCK_ROWS, u += BLOCK_ROWS * stride)
        squares += block_sweep(u, below, u + BLOCK_ROWS * stride, width, stride, BLOCK_ROWS);
    for (; rows; rows--, u += stride)
        squares += block_sweep(u, below, rows > 1 ? u + stride : above, width, stride, 1);
    return squares;
}

const hr_jacobi_loops VEC_NAME(hr_jacobi) = {jacobi_sweep};
