/* Sparse matrices in compressed rows.
 *
 * sliced.h makes the tuned form of one, which loops/ multiplies, for spmv and hpcg. */
#ifndef HR_BENCH_SPARSE_CSR_H
#define HR_BENCH_SPARSE_CSR_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t rows, columns;
    size_t *starts; /* of each row, and the end of the last */
    uint32_t *indices;
    double *values;
} hr_csr;

/* Returns the length of a row. Unless `indices` is NULL, also writes its entries. */
typedef size_t hr_csr_row_source(const void *context, size_t row, uint32_t *indices,
                                 double *values);

/* All threads ask `source`, each for the rows that it later multiplies. */
hr_csr hr_csr_create(size_t rows, size_t columns, hr_csr_row_source *source, const void *context);
void hr_csr_free(hr_csr *matrix);

static inline size_t hr_csr_row_length(const hr_csr *matrix, size_t row)
{
    return matrix->starts[row + 1] - matrix->starts[row];
}

/* A row times x, as a textbook writes it. */
static inline double hr_csr_row_product(const hr_csr *matrix, size_t row, const double *x)
{
    double sum = 0;
    for (size_t k = matrix->starts[row]; k < matrix->starts[row + 1]; k++)
        sum += matrix->values[k] * x[matrix->indices[k]];
    return sum;
}

static inline double hr_csr_bytes(double rows, double entries)
{
    return rows * sizeof(size_t) + entries * (sizeof(double) + sizeof(uint32_t));
}

/* The first row of one of `parts` runs of rows that take equal work; `rows` for the one past them.
 */
size_t hr_csr_part_start(const hr_csr *matrix, int part, int parts);

#endif
