#include "bench/products/loops.h"
#include "machine/kernels/vec.h"

/* Enough independent sums to hide the latency of two FMA units. */
enum { SUMS = 8, BANDS = 4, LINE_BYTES = 64 };
enum { KEEP_AHEAD_BYTES = 2048, PASS_AHEAD_BYTES = 4096 };

static size_t vectors_of(size_t count)
{
    return (count + VEC_LANES - 1) / VEC_LANES;
}

/* Folds `count` vectors, a power of two, so that element i of the array is the sum of vector i. */
VEC_INLINE void sums_fold(vec *sums, int count)
{
#if VEC_LANES > 1
#pragma GCC unroll 4
    for (int level = 0; level < __builtin_ctz(VEC_LANES); level++)
#pragma GCC unroll 8
        for (int i = 0; i < SUMS / 2; i++)
            if (2 * i + 1 < count >> level)
                sums[i] = vec_pair_sums(sums[2 * i], sums[2 * i + 1]);
            else if (i == 0)
                sums[0] = vec_pair_sums(sums[0], sums[0]);
#endif
    (void)sums, (void)count;
}

typedef enum {
    NO_HINTS,
    KEEP_HINTS,
    PASS_HINTS /* the data is not to displace any other */
} hint_kind;

typedef struct {
    int bands;   /* parts of the vectors that are read side by side */
    int run;     /* neighbouring loads from each */
    bool x_lead; /* a run of x is loaded before that of y, and not in turns with it */
    hint_kind hints;
} dot_order;

VEC_INLINE void line_hint(const vec *at, hint_kind hints)
{
    if (hints == KEEP_HINTS)
        __builtin_prefetch((const char *)at + KEEP_AHEAD_BYTES);
    if (hints == PASS_HINTS)
        __builtin_prefetch((const char *)at + PASS_AHEAD_BYTES, 0, 0);
}

/* Volatile loads stay in the order written. */
VEC_INLINE void run_add(const volatile vec *x, const vec *y, vec *sums, dot_order order)
{
    vec factors[SUMS];
#pragma GCC unroll 8
    for (int k = 0; k < order.run; k++)
        if (order.x_lead)
            factors[k] = x[k];
#pragma GCC unroll 8
    for (int k = 0; k < order.run; k++) {
        if (k % (int)(LINE_BYTES / sizeof *x) == 0) {
            line_hint((const vec *)&x[k], order.hints);
            line_hint(&y[k], order.hints);
        }
        sums[k] = vec_opaque(vec_fma(order.x_lead ? factors[k] : x[k], y[k], sums[k]));
    }
}

VEC_INLINE real dot_run(const vec *x, const vec *y, size_t vectors, dot_order order)
{
    vec sums[SUMS];
#pragma GCC unroll 8
    for (int k = 0; k < SUMS; k++)
        sums[k] = (vec){0};
    size_t band = vectors / (size_t)(order.bands * order.run) * (size_t)order.run;
    const vec *x_end = x + vectors;
    for (const vec *end = x + band; x < end; x += order.run, y += order.run)
#pragma GCC unroll 4
        for (int b = 0; b < order.bands; b++)
            run_add(x + (size_t)b * band, y + (size_t)b * band, sums + (ptrdiff_t)b * order.run,
                    order);
    size_t skipped = (size_t)(order.bands - 1) * band;
    for (x += skipped, y += skipped; x < x_end; x++, y++)
        sums[0] = vec_fma(*x, *y, sums[0]);
    vec sum =
        ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
    sums_fold(&sum, 1);
    real total;
    memcpy(&total, &sum, sizeof total);
    return total;
}

/* Bands times the run is at most SUMS. */
#define DOT(name, ...)                                                                             \
    static double name(const void *x, const void *y, size_t count)                                 \
    {                                                                                              \
        return dot_run(x, y, vectors_of(count), (dot_order){__VA_ARGS__});                         \
    }

DOT(dot_straight, .bands = 1, .run = SUMS)
DOT(dot_in_fours, .bands = 1, .run = 4)
DOT(dot_in_runs, .bands = 1, .run = SUMS, .x_lead = true)
DOT(dot_in_bands, .bands = BANDS, .run = SUMS / BANDS)
DOT(dot_keeping, .bands = 1, .run = SUMS, .hints = KEEP_HINTS)
DOT(dot_passing, .bands = 1, .run = SUMS, .hints = PASS_HINTS)

VEC_INLINE void column_add(const vec *a, size_t stride, vec factor, vec *sums, int rows)
{
    factor = vec_opaque(factor);
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++)
        sums[i] = vec_fma(a[(size_t)i * stride], factor, sums[i]);
}

/* Several rows, which are `apart` rows from one another, share each load of x. Each has `ways`
 * sums, one or two. */
VEC_INLINE void rows_run(const vec *a, size_t stride, const vec *x, real *y, size_t vectors,
                         int rows, size_t apart, int ways)
{
    vec sums[SUMS];
#pragma GCC unroll 8
    for (int i = 0; i < rows * ways; i++)
        sums[i] = (vec){0};
    size_t j = 0;
    for (; j + (size_t)ways <= vectors; j += (size_t)ways)
#pragma GCC unroll 2
        for (int way = 0; way < ways; way++)
            column_add(a + j + way, apart * stride, x[j + (size_t)way],
                       sums + (ptrdiff_t)way * rows, rows);
    if (ways > 1) {
        if (j < vectors)
            column_add(a + j, apart * stride, x[j], sums, rows);
#pragma GCC unroll 4
        for (int i = 0; i < rows; i++)
            sums[i] += sums[rows + i];
    }
    sums_fold(sums, rows);
    int lanes = rows < VEC_LANES ? rows : VEC_LANES;
#pragma GCC unroll 8
    for (int i = 0; i < rows; i += lanes) {
        vec totals = sums[i / lanes];
        if (apart == 1)
            memcpy(y + i, &totals, (size_t)lanes * sizeof *y);
        else
#pragma GCC unroll 8
            for (int lane = 0; lane < lanes; lane++)
                memcpy(y + (size_t)(i + lane) * apart, (const real *)&totals + lane, sizeof *y);
    }
}

static void gemv_tuned(const void *matrix, size_t stride, const void *x, void *result, size_t rows,
                       size_t columns, bool far)
{
    const vec *a = matrix;
    real *y = result;
    size_t vectors = vectors_of(columns), row = 0;
    stride /= VEC_LANES;
    if (far) {
        /* One row from each of several bands makes long streams, which prefetchers follow. From
         * Zen 5's L2 that is up to twice as fast as neighbouring rows. */
        size_t band = rows / BANDS;
        for (size_t i = 0; i < band; i++)
            rows_run(a + i * stride, stride, x, y + i, vectors, BANDS, band, 2);
        row = band * BANDS;
    }
    for (; row + SUMS <= rows; row += SUMS)
        rows_run(a + row * stride, stride, x, y + row, vectors, SUMS, 1, 1);
    for (; row + 2 <= rows; row += 2)
        rows_run(a + row * stride, stride, x, y + row, vectors, 2, 1, 1);
    if (row < rows)
        y[row] = (real)dot_straight(a + row * stride, x, columns);
}

/* As a textbook has it. The compiler may not reorder the sum, so each add waits for the last. */
static double dot_plain(const void *x, const void *y, size_t count)
{
    real sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += ((const real *)x)[i] * ((const real *)y)[i];
    return sum;
}

static void gemv_plain(const void *a, size_t stride, const void *x, void *y, size_t rows,
                       size_t columns, bool far)
{
    (void)far;
    for (size_t row = 0; row < rows; row++)
        ((real *)y)[row] = (real)dot_plain((const real *)a + row * stride, x, columns);
}

const hr_product_loops VEC_NAME(hr_products) = {
    {{dot_straight, dot_in_fours, dot_in_runs, dot_in_bands, dot_keeping, dot_passing},
     {dot_plain}},
    {gemv_tuned, gemv_plain}};
