/* What the files of one build of the dense kernels share. */
#ifndef HR_BENCH_DENSE_LOOPS_TILES_H
#define HR_BENCH_DENSE_LOOPS_TILES_H

#include "bench/dense/dense.h"
#include "machine/kernels/vec_lanes.h"

#include <stdbool.h>

/* A tile of a product is TILE_ROWS rows of a strip, and fills three quarters of the registers. */
enum {
    LANES = VEC_LANES,
    STRIP_VECTORS = LANES == 8 ? 4 : 2,
    STRIP = STRIP_VECTORS * LANES,
    TILE_ROWS = 6,
    LINE_DOUBLES = 8
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define UNROLLED(i, first, end) _Pragma("GCC unroll 8") for (size_t i = (first); i < (end); i++)

VEC_INLINE hr_strips part(hr_strips a, size_t row, size_t column)
{
    return hr_strips_from(a, STRIP, row, column);
}

VEC_INLINE vec *vectors_at(hr_strips a, size_t row, size_t column)
{
    return (vec *)part(a, row, column).at;
}

VEC_INLINE void strip_rows_exchange(vec *strip, size_t row, size_t other)
{
    UNROLLED (v, 0, STRIP_VECTORS) {
        vec held = strip[row * STRIP_VECTORS + v];
        strip[row * STRIP_VECTORS + v] = strip[other * STRIP_VECTORS + v];
        strip[other * STRIP_VECTORS + v] = held;
    }
}

void VEC_NAME(hr_dense_factor)(const hr_panel *panel);
void VEC_NAME(hr_dense_lower_solve)(hr_strips u, hr_strips l, size_t order, size_t columns);
void VEC_NAME(hr_dense_product_subtract)(hr_strips c, hr_strips l, hr_strips u, size_t rows,
                                         size_t columns, size_t depth);

#endif
