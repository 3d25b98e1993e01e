#include "bench/products/loops.h"
#include "kernels/vec.h"

/* Enough independent sums to hide the latency of two FMA units. */
enum { SUMS = 8, LINE_BYTES = 64 };
#ifndef DOT_STREAMS
#define DOT_STREAMS 4
#define DOT_AHEAD 0
#define NEAR_ROWS 8
#define FAR_ROWS 8
#define GEMV_AHEAD 0
#endif

static size_t vectors_of(size_t count)
{
    return (count + VEC_LANES - 1) / VEC_LANES;
}

/* Folds `count` vectors, a power of two, so that element i of the array is the sum of vector i. */
VEC_INLINE void sums_fold(vec *sums, int count)
{
#if VEC_LANES > 1
#pragma GCC unroll 4
    for (int lanes = VEC_LANES; lanes > 1; lanes /= 2) {
#pragma GCC unroll 8
        for (int i = 0; i < count; i += 2)
            sums[i / 2] = vec_pair_sums(sums[i], sums[count > 1 ? i + 1 : i]);
        count = (count + 1) / 2;
    }
#endif
    (void)sums, (void)count;
}

/* Walks through `streams` equal parts of the arrays at once. */
VEC_INLINE double dot_run(const vec *x, const vec *y, size_t vectors, int streams, size_t ahead)
{
    vec sums[SUMS] = {0};
    size_t run = (size_t)(SUMS / streams), part = vectors / SUMS * run;
    for (const vec *p = x, *q = y; p < x + part; p += run, q += run)
#pragma GCC unroll 8
        for (size_t k = 0; k < SUMS; k++) {
            size_t at = k / run * part + k % run;
            if (ahead && k % run * sizeof(vec) % LINE_BYTES == 0) {
                __builtin_prefetch((const char *)(p + at) + ahead);
                __builtin_prefetch((const char *)(q + at) + ahead);
            }
            sums[k] = vec_fma(p[at], q[at], sums[k]);
        }
    vec sum = {0};
    for (size_t i = part * (size_t)streams; i < vectors; i++)
        sum = vec_fma(x[i], y[i], sum);
    if (part)
        sum += ((sums[0] + sums[1]) + (sums[2] + sums[3])) +
               ((sums[4] + sums[5]) + (sums[6] + sums[7]));
    sums_fold(&sum, 1);
    real total;
    memcpy(&total, &sum, sizeof total);
    return total;
}

static double dot_tuned(const void *x, const void *y, size_t count, bool far)
{
    return far ? dot_run(x, y, vectors_of(count), DOT_STREAMS, DOT_AHEAD)
               : dot_run(x, y, vectors_of(count), 1, 0);
}

/* Several rows share each load of x. They are `apart` rows from one another. */
VEC_INLINE void rows_run(const vec *a, size_t stride, const vec *x, real *y, size_t vectors,
                         int rows, size_t apart, size_t ahead)
{
    vec sums[SUMS] = {0};
    for (size_t j = 0; j < vectors; j++)
#pragma GCC unroll 8
        for (int i = 0; i < rows; i++) {
            const vec *element = a + (size_t)i * apart * stride + j;
            if (ahead)
                __builtin_prefetch((const char *)element + ahead);
            sums[i] = vec_fma(*element, x[j], sums[i]);
        }
    sums_fold(sums, rows);
    real totals[SUMS];
    memcpy(totals, sums, (size_t)rows * sizeof *y);
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++)
        y[(size_t)i * apart] = totals[i];
}

static void gemv_tuned(const void *matrix, size_t stride, const void *x, void *result, size_t rows,
                       size_t columns, bool far)
{
    const vec *a = matrix;
    real *y = result;
    size_t vectors = vectors_of(columns), row = 0;
    stride /= VEC_LANES;
    if (far) {
        /* One row from each of several bands makes long streams, which prefetchers follow. */
        size_t band = rows / FAR_ROWS;
        for (size_t i = 0; i < band; i++)
            rows_run(a + i * stride, stride, x, y + i, vectors, FAR_ROWS, band, GEMV_AHEAD);
        row = band * FAR_ROWS;
    }
    for (; row + NEAR_ROWS <= rows; row += NEAR_ROWS)
        rows_run(a + row * stride, stride, x, y + row, vectors, NEAR_ROWS, 1, 0);
    for (; row + 2 <= rows; row += 2)
        rows_run(a + row * stride, stride, x, y + row, vectors, 2, 1, 0);
    if (row < rows)
        y[row] = (real)dot_run(a + row * stride, x, vectors, 1, 0);
}

/* As a textbook has it. The compiler may not reorder the sum, so each add waits for the last. */
static double dot_plain(const void *x, const void *y, size_t count, bool far)
{
    (void)far;
    real sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += ((const real *)x)[i] * ((const real *)y)[i];
    return sum;
}

static void gemv_plain(const void *a, size_t stride, const void *x, void *y, size_t rows,
                       size_t columns, bool far)
{
    for (size_t row = 0; row < rows; row++)
        ((real *)y)[row] = (real)dot_plain((const real *)a + row * stride, x, columns, far);
}

const hr_product_loops VEC_NAME(hr_products) = {{dot_tuned, dot_plain}, {gemv_tuned, gemv_plain}};
