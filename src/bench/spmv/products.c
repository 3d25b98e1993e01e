#include "bench/spmv/products.h"

#include "base/numbers/noise.h"
#include "bench/bench.h"

#include <stdlib.h>
#include <string.h>

/* Rows are sorted by length within a window, which keeps padding small and x near at hand. */
enum { WINDOW_ROWS = 1024, LONGEST_SLICED_ROW = 255 };

hr_spmv_product hr_spmv_product_create(const hr_csr *matrix, hr_width width, int threads)
{
    hr_spmv_product product = {
        matrix,
        HR_LOOPS(hr_sparse_loops_f64, width),
        threads,
        hr_allocate((size_t)threads, sizeof(hr_spmv_share)),
        hr_bench_array(matrix->columns + HR_SLICED_SPARE_COLUMNS, sizeof(double)),
        hr_bench_array(matrix->rows, sizeof(double))};
    for (int thread = 0; thread < threads; thread++) {
        product.shares[thread].first = hr_csr_part_start(matrix, thread, threads);
        product.shares[thread].end = hr_csr_part_start(matrix, thread + 1, threads);
    }
    for (size_t column = 0; column < matrix->columns; column++)
        product.x[column] = 0.5 + hr_noise(0, column) / 2;
    return product;
}

void hr_spmv_product_free(hr_spmv_product *product)
{
    for (int thread = 0; thread < product->threads; thread++) {
        hr_sliced_free(&product->shares[thread].sliced);
        hr_bench_array_free(product->shares[thread].rows);
    }
    free(product->shares);
    hr_bench_array_free(product->x);
    hr_bench_array_free(product->y);
}

/* Longest first, and otherwise in their order. */
static void rows_sort(uint32_t *rows, size_t count, const uint8_t *lengths)
{
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++)
        starts[UINT8_MAX - lengths[rows[i]] + 1]++;
    for (int length = 0; length < UINT8_MAX; length++)
        starts[length + 1] += starts[length];
    uint32_t sorted[WINDOW_ROWS];
    for (size_t i = 0; i < count; i++)
        sorted[starts[UINT8_MAX - lengths[rows[i]]]++] = rows[i];
    memcpy(rows, sorted, count * sizeof *rows);
}

static void share_slice(const hr_csr *matrix, hr_spmv_share *share, uint8_t *lengths)
{
    uint32_t *rows =
        hr_bench_array_untouched(share->end - share->first + HR_SLICE_ROWS, sizeof *rows);
    size_t count = 0;
    for (size_t row = share->first; row < share->end; row++)
        if (hr_csr_row_length(matrix, row) <= LONGEST_SLICED_ROW) {
            lengths[row] = (uint8_t)hr_csr_row_length(matrix, row);
            rows[count++] = (uint32_t)row;
        }
    for (size_t at = 0; at < count; at += WINDOW_ROWS)
        rows_sort(rows + at, count - at < WINDOW_ROWS ? count - at : WINDOW_ROWS, lengths);
    while (count % HR_SLICE_ROWS)
        rows[count++] = HR_NO_ROW;
    share->sliced = hr_sliced_create(matrix, rows, count / HR_SLICE_ROWS, NULL);
    for (size_t row = share->first; row < share->end; row++)
        if (hr_csr_row_length(matrix, row) > LONGEST_SLICED_ROW) {
            rows[count + share->long_rows++] = (uint32_t)row;
            share->long_entries += hr_csr_row_length(matrix, row);
        }
    share->rows = rows;
}

void hr_spmv_product_slice(hr_spmv_product *product)
{
    uint8_t *lengths = hr_allocate(product->matrix->rows, 1);
#pragma omp parallel for schedule(static, 1)
    for (int thread = 0; thread < product->threads; thread++)
        share_slice(product->matrix, &product->shares[thread], lengths);
    free(lengths);
}

double hr_spmv_csr_bytes(const hr_spmv_product *product)
{
    const hr_csr *matrix = product->matrix;
    return hr_csr_bytes((double)matrix->rows, (double)matrix->starts[matrix->rows]);
}

double hr_spmv_sliced_bytes(const hr_spmv_product *product)
{
    double bytes = (double)product->matrix->rows * sizeof(uint32_t);
    for (const hr_spmv_share *at = product->shares; at < product->shares + product->threads; at++)
        bytes += hr_sliced_bytes(&at->sliced) +
                 hr_csr_bytes((double)at->long_rows, (double)at->long_entries);
    return bytes;
}

void hr_spmv_plain_run(void *context, size_t calls)
{
    const hr_spmv_product *self = context;
    const hr_csr matrix = *self->matrix;
#pragma omp parallel
    for (size_t call = 0; call < calls; call++)
#pragma omp for schedule(static)
        for (size_t row = 0; row < matrix.rows; row++)
            self->y[row] = hr_csr_row_product(&matrix, row, self->x);
}

static void shares_run(const hr_spmv_product *self, size_t calls,
                       void (*run)(const hr_spmv_product *, const hr_spmv_share *))
{
#pragma omp parallel
    for (size_t call = 0; call < calls; call++)
#pragma omp for schedule(static, 1)
        for (int thread = 0; thread < self->threads; thread++)
            run(self, &self->shares[thread]);
}

static void csr_share_run(const hr_spmv_product *self, const hr_spmv_share *share)
{
    self->loops->csr_multiply(self->matrix, share->first, share->end, self->x, self->y);
}

static void sliced_share_run(const hr_spmv_product *self, const hr_spmv_share *share)
{
    self->loops->sliced_multiply(&share->sliced, share->rows, self->x, self->y);
    const uint32_t *long_rows = share->rows + share->sliced.count * HR_SLICE_ROWS;
    for (size_t i = 0; i < share->long_rows; i++)
        self->loops->csr_multiply(self->matrix, long_rows[i], long_rows[i] + 1, self->x, self->y);
}

void hr_spmv_csr_run(void *context, size_t calls)
{
    shares_run(context, calls, csr_share_run);
}

void hr_spmv_sliced_run(void *context, size_t calls)
{
    shares_run(context, calls, sliced_share_run);
}
