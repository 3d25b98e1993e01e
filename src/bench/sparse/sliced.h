/* Sliced ELLPACK (Kreutzer et al. 2014). Eight rows make a slice, and each step of a slice holds
 * the next entry of each of them, or a zero as padding. Every entry has its own value and its own
 * column, which is stored as an offset from its step's base. Where the columns of every step lie
 * close together, the offsets are those of vec_pick(). */
#ifndef HR_BENCH_SPARSE_SLICED_H
#define HR_BENCH_SPARSE_SLICED_H

#include "bench/sparse/csr.h"

enum { HR_SLICE_ROWS = 8 };
enum { HR_SLICED_SPARE_COLUMNS = 12 }; /* a product may read so many zeros past the end of x */
#define HR_NO_ROW UINT32_MAX

typedef struct {
    size_t first_step, first_index_byte;
    uint32_t steps;
    uint32_t offset_bits; /* 4, 16 or 32 */
} hr_matrix_slice;

typedef struct {
    size_t count, steps, index_bytes;
    hr_matrix_slice *slices;
    double *values;   /* HR_SLICE_ROWS a step */
    uint8_t *indices; /* a step's base as a uint32_t, and then its offsets */
} hr_sliced;

static inline size_t hr_sliced_step_index_bytes(size_t offset_bits)
{
    return sizeof(uint32_t) + HR_SLICE_ROWS * offset_bits / 8;
}

/* One thread's matrix, of `count` slices. `rows` lists the rows of `from` in their new order, with
 * HR_NO_ROW for an empty one. Column c becomes new_columns[c], unless that is NULL. */
hr_sliced hr_sliced_create(const hr_csr *from, const uint32_t *rows, size_t count,
                           const uint32_t *new_columns);
void hr_sliced_free(hr_sliced *matrix);

/* What a product reads of it. */
double hr_sliced_bytes(const hr_sliced *matrix);

/* At most what a thread's matrix of so many rows and entries, padding included, allocates. */
double hr_sliced_memory_bytes(double rows, double entries);

static inline size_t hr_slices_needed(size_t rows)
{
    return (rows + HR_SLICE_ROWS - 1) / HR_SLICE_ROWS;
}

#endif
