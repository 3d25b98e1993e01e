/* The kernels that go row by row, and the table of all. */
#include "bench/dense/loops/tiles.h"

enum { ROWS_AHEAD = 8 };

static void rows_exchange(hr_strips a, size_t columns, const size_t *pivots, size_t count)
{
    for (size_t done = 0; done < columns; done += STRIP, a.at += a.stride)
        for (size_t row = 0; row < count; row++) {
            size_t ahead = row + ROWS_AHEAD;
            const double *soon = ahead < count ? a.at + pivots[ahead] * STRIP
                                               : a.at + a.stride + pivots[ahead % count] * STRIP;
            UNROLLED (line, 0, hr_groups(STRIP, LINE_DOUBLES))
                __builtin_prefetch(soon + line * LINE_DOUBLES);
            strip_rows_exchange((vec *)a.at, row, pivots[row]);
        }
}

/* Up to LANES rows, over the columns from `first`, which starts a vector. */
VEC_INLINE void group_subtract(double *y, hr_strips a, const double *x, size_t rows, size_t first,
                               size_t columns)
{
    vec sums[LANES] = {0};
    for (size_t column = first; column < columns; column += LANES) {
        const vec *values = vectors_at(a, 0, column), known = *(const vec *)(x + column);
        UNROLLED (i, 0, LANES)
            if (i < rows)
                sums[i] = vec_fma(values[i * STRIP_VECTORS], known, sums[i]);
    }
    vec_transpose(sums);
    UNROLLED (i, 1, LANES)
        sums[0] += sums[i];
    double totals[LANES];
    memcpy(totals, sums, sizeof totals);
    UNROLLED (i, 0, LANES)
        if (i < rows)
            y[i] -= totals[i];
}

static void vector_subtract(double *y, hr_strips a, const double *x, size_t rows, size_t columns)
{
    for (size_t row = 0; row < rows; row += LANES)
        group_subtract(y + row, part(a, row, 0), x, rows - row, 0, columns);
}

VEC_INLINE void group_solve(double *x, hr_strips u, double *y, size_t row, size_t rows,
                            size_t order)
{
    group_subtract(y + row, part(u, row, 0), x, rows, row + LANES, order);
    const double *triangle = part(u, row, row).at;
    double known[LANES] = {0};
    UNROLLED (back, 1, LANES + 1) {
        size_t i = LANES - back;
        if (i >= rows)
            continue;
        double rest = y[row + i];
        UNROLLED (j, 1, back)
            rest -= triangle[i * STRIP + LANES - j] * known[LANES - j];
        x[row + i] = known[i] = rest * (1 / triangle[i * STRIP + i]);
    }
}

static void upper_solve(double *x, hr_strips u, double *y, size_t order)
{
    size_t row = order - order % LANES;
    if (row < order)
        group_solve(x, u, y, row, order - row, order);
    for (; row; row -= LANES)
        group_solve(x, u, y, row - LANES, LANES, order);
}

const hr_dense VEC_NAME(hr_dense) = {
    .strip_columns = STRIP,
    .factor = VEC_NAME(hr_dense_factor),
    .rows_exchange = rows_exchange,
    .lower_solve = VEC_NAME(hr_dense_lower_solve),
    .product_subtract = VEC_NAME(hr_dense_product_subtract),
    .vector_subtract = vector_subtract,
    .upper_solve = upper_solve,
};
