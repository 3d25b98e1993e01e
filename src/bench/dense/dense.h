/* The kernels of LU factorisation. They work on matrices that are stored in strips: a few vectors'
 * worth of columns, row after row. Every operand of a product is then packed where it lies, and an
 * exchange of rows moves whole vectors. */
#ifndef HR_BENCH_DENSE_DENSE_H
#define HR_BENCH_DENSE_DENSE_H

#include <stddef.h>

/* Aligned to a vector. Kernels may overwrite a matrix's last strip beyond its columns. */
typedef struct {
    double *at;
    size_t stride; /* in doubles, from a strip to the next */
} hr_strips;

/* Columns to be factored. Those from `order` on are right-hand sides. */
typedef struct {
    hr_strips a;
    size_t rows, columns, order;
    size_t *pivots;  /* out, or NULL: step k exchanged the rows k and pivots[k] */
    double *scratch; /* room for one strip of `rows` + strip_columns rows */

    /* NULL unless other ranks hold further rows. Told the best row here, it returns the row to
     * exchange with row `step`. It may rewrite both. */
    size_t (*pivot_agree)(void *context, size_t step, size_t best);
    void *context;
} hr_panel;

typedef struct {
    size_t strip_columns;

    /* With partial pivoting. Leaves U, and below it L without its unit diagonal. */
    void (*factor)(const hr_panel *panel);

    void (*rows_exchange)(hr_strips a, size_t columns, const size_t *pivots, size_t count);

    /* u = inverse(l) u, where l is unit lower triangular. */
    void (*lower_solve)(hr_strips u, hr_strips l, size_t order, size_t columns);

    /* c -= l u, where l has `depth` columns. */
    void (*product_subtract)(hr_strips c, hr_strips l, hr_strips u, size_t rows, size_t columns,
                             size_t depth);

    /* y -= a x. x, like a, is read to the end of the last strip, and must be zero there. */
    void (*vector_subtract)(double *y, hr_strips a, const double *x, size_t rows, size_t columns);

    /* x = inverse(u) y, where u is upper triangular. x comes zeroed; y is used up. */
    void (*upper_solve)(double *x, hr_strips u, double *y, size_t order);
} hr_dense;

static inline size_t hr_least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The groups of `size` that hold `count`. */
static inline size_t hr_groups(size_t count, size_t size)
{
    return (count + size - 1) / size;
}

/* The part of a matrix that starts at an element. Only a part that starts on the first column of a
 * strip goes on into the next strip. */
static inline hr_strips hr_strips_from(hr_strips a, size_t strip_columns, size_t row, size_t column)
{
    a.at += column / strip_columns * a.stride + row * strip_columns + column % strip_columns;
    return a;
}

#endif
