/* The ways to compute y = A x with all threads.
 *
 * spmv.c times each on the matrices.h. */
#ifndef HR_BENCH_SPMV_PRODUCTS_H
#define HR_BENCH_SPMV_PRODUCTS_H

#include "bench/sparse/loops.h"

/* A thread's rows. */
typedef struct {
    size_t first, end;
    hr_sliced sliced;
    uint32_t *rows; /* those in slices, and after them the long ones, which stay in CSR */
    size_t long_rows, long_entries;
} hr_spmv_share;

typedef struct {
    const hr_csr *matrix;
    const hr_sparse_loops *loops;
    int threads;
    hr_spmv_share *shares;
    double *x, *y;
} hr_spmv_product;

hr_spmv_product hr_spmv_product_create(const hr_csr *matrix, hr_width width, int threads);
void hr_spmv_product_free(hr_spmv_product *product);

/* Makes the slices that hr_spmv_sliced_run() needs. */
void hr_spmv_product_slice(hr_spmv_product *product);

/* What a product reads of the matrix. */
double hr_spmv_csr_bytes(const hr_spmv_product *product);
double hr_spmv_sliced_bytes(const hr_spmv_product *product);

/* Each takes an hr_spmv_product, as hr_bench_time() gives it. */
void hr_spmv_plain_run(void *context, size_t calls);
void hr_spmv_csr_run(void *context, size_t calls);
void hr_spmv_sliced_run(void *context, size_t calls);

#endif
