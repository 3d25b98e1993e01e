#include "bench/sparse/loops.h"
#include "machine/kernels/vec.h"

#include <stdbool.h>

enum { VECS = HR_SLICE_ROWS / VEC_LANES };

/* One core needs some kilobytes under way to reach its bandwidth, and the CPU asks for fewer. */
enum { STEPS_AHEAD = 96, ENTRIES_AHEAD = 512, COLUMNS_AHEAD = 64 };

typedef union {
    vec vecs[VECS];
    double rows[HR_SLICE_ROWS];
} slice_sums;

VEC_INLINE vec step_gather(const double *x, const uint8_t *indices, size_t lane, size_t offset_bits)
{
    const uint32_t *words = (const uint32_t *)indices;
    if (offset_bits == 4)
        return vec_pick(x + words[0] + lane / 4 * 4, words[1] >> 4 * lane);
    return vec_gather(x + words[0], indices + sizeof *words + lane * offset_bits / 8,
                      offset_bits / 8);
}

/* `direction` is 1 or -1, so that a backward sweep too reads memory as one stream. */
VEC_INLINE slice_sums steps_sum(const hr_sliced *matrix, const hr_matrix_slice *slice,
                                const double *x, size_t offset_bits, ptrdiff_t direction)
{
    size_t step_bytes = hr_sliced_step_index_bytes(offset_bits);
    size_t first = direction > 0 || !slice->steps ? 0 : slice->steps - 1;
    const vec *values = (const vec *)matrix->values + (slice->first_step + first) * VECS;
    const uint8_t *indices = matrix->indices + slice->first_index_byte + first * step_bytes;
    slice_sums sums = {0};
    for (uint32_t left = slice->steps; left; left--) {
        __builtin_prefetch(values + direction * STEPS_AHEAD * VECS);
        __builtin_prefetch(indices + direction * STEPS_AHEAD * 2 * (ptrdiff_t)step_bytes);
        if (offset_bits == 4)
            __builtin_prefetch(x + *(const uint32_t *)indices + direction * COLUMNS_AHEAD);
#pragma GCC unroll 8
        for (size_t v = 0; v < VECS; v++)
            sums.vecs[v] = vec_fma(values[v], step_gather(x, indices, v * VEC_LANES, offset_bits),
                                   sums.vecs[v]);
        values += direction * VECS;
        indices += direction * (ptrdiff_t)step_bytes;
    }
    return sums;
}

VEC_INLINE slice_sums slice_sum(const hr_sliced *matrix, size_t s, const double *x,
                                ptrdiff_t direction)
{
    const hr_matrix_slice *slice = &matrix->slices[s];
    if (slice->offset_bits == 4)
        return steps_sum(matrix, slice, x, 4, direction);
    if (slice->offset_bits == 16)
        return steps_sum(matrix, slice, x, 16, direction);
    return steps_sum(matrix, slice, x, 32, direction);
}

static void sliced_multiply(const hr_sliced *matrix, const uint32_t *rows, const double *x,
                            double *y)
{
    for (size_t s = 0; s < matrix->count; s++, rows += HR_SLICE_ROWS) {
        slice_sums sums = slice_sum(matrix, s, x, 1);
        bool full = s + 1 < matrix->count;
#pragma GCC unroll 8
        for (int lane = 0; lane < HR_SLICE_ROWS; lane++)
            if (full || rows[lane] != HR_NO_ROW)
                y[rows[lane]] = sums.rows[lane];
    }
}

VEC_INLINE void slice_multiply(const hr_sliced_part *part, size_t s, hr_sparse_vectors vectors,
                               ptrdiff_t direction)
{
    slice_sums sums = slice_sum(&part->off_diagonal, s, vectors.x, direction);
    size_t row = part->first_row + s * HR_SLICE_ROWS;
#pragma GCC unroll 8
    for (size_t v = 0; v < VECS; v++, row += VEC_LANES)
        *(vec *)(vectors.y + row) =
            vec_fma(vec_load(vectors.diagonal + row), vec_load(vectors.x + row), sums.vecs[v]);
}

VEC_INLINE void slice_relax(const hr_sliced_part *part, size_t s, hr_sparse_vectors vectors,
                            ptrdiff_t direction)
{
    slice_sums sums = slice_sum(&part->off_diagonal, s, vectors.x, direction);
    size_t row = part->first_row + s * HR_SLICE_ROWS;
#pragma GCC unroll 8
    for (size_t v = 0; v < VECS; v++, row += VEC_LANES)
        *(vec *)(vectors.x + row) =
            (vec_load(vectors.b + row) - sums.vecs[v]) / vec_load(vectors.diagonal + row);
}

static void part_multiply(const hr_sliced_part *part, hr_slice_run run, hr_sparse_vectors vectors)
{
    for (size_t s = run.first; s < run.end; s++)
        slice_multiply(part, s, vectors, 1);
}

static void relax_forward(const hr_sliced_part *part, hr_slice_run run, hr_sparse_vectors vectors)
{
    for (size_t s = run.first; s < run.end; s++)
        slice_relax(part, s, vectors, 1);
}

/* The product fills the time in which the sweep waits for memory. */
static void relax_backward(const hr_sliced_part *part, hr_slice_run run, hr_slice_run multiplied,
                           hr_sparse_vectors vectors)
{
    while (run.end > run.first || multiplied.end > multiplied.first) {
        if (run.end > run.first)
            slice_relax(part, --run.end, vectors, -1);
        if (multiplied.end > multiplied.first)
            slice_multiply(part, --multiplied.end, vectors, -1);
    }
}

static void csr_multiply(const hr_csr *matrix, size_t first, size_t end, const double *x, double *y)
{
    const double *values = matrix->values;
    const uint32_t *indices = matrix->indices;
    for (size_t row = first, k = matrix->starts[first]; row < end; row++) {
        size_t row_end = matrix->starts[row + 1];
        double sum = 0;
        if (k + HR_SLICE_ROWS <= row_end) {
            vec sums = {0};
            for (; k + HR_SLICE_ROWS <= row_end; k += HR_SLICE_ROWS) {
                __builtin_prefetch(values + k + ENTRIES_AHEAD);
                __builtin_prefetch(indices + k + ENTRIES_AHEAD);
#pragma GCC unroll 8
                for (size_t at = 0; at < HR_SLICE_ROWS; at += VEC_LANES)
                    sums = vec_fma(vec_load(values + k + at),
                                   vec_gather(x, indices + k + at, sizeof *indices), sums);
            }
            sum = vec_sum(sums);
        }
        __builtin_prefetch(values + k + ENTRIES_AHEAD);
        for (; k < row_end; k++)
            sum += values[k] * x[indices[k]];
        y[row] = sum;
    }
}

const hr_sparse_loops VEC_NAME(hr_sparse_loops) = {csr_multiply, sliced_multiply, part_multiply,
                                                   relax_forward, relax_backward};
