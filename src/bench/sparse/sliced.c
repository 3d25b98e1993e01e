#include "bench/sparse/sliced.h"

#include "bench/bench.h"

enum { WINDOW_LANES = 4, WINDOW_COLUMNS = 8 }; /* of vec_pick() */

static const double page_waste_bytes = 3 * (2 << 20); /* each array ends in a huge page */

static size_t row_length(const hr_csr *from, uint32_t row)
{
    return row == HR_NO_ROW ? 0 : hr_csr_row_length(from, row);
}

static size_t longest_row(const hr_csr *from, const uint32_t *rows)
{
    size_t longest = 0;
    for (int lane = 0; lane < HR_SLICE_ROWS; lane++)
        if (row_length(from, rows[lane]) > longest)
            longest = row_length(from, rows[lane]);
    return longest;
}

/* With more, the padding would take more bytes than the short offsets save. */
static size_t most_near_steps(size_t longest)
{
    return longest + longest / 8;
}

/* The entries of a row that are still to be placed. */
typedef struct {
    const uint32_t *columns;
    const double *values;
    size_t left;
} row_rest;

typedef struct {
    row_rest rows[HR_SLICE_ROWS];
    const uint32_t *new_columns;
} slice_rest;

static uint32_t column_at(const slice_rest *rest, int lane, size_t k)
{
    uint32_t column = rest->rows[lane].columns[k];
    return rest->new_columns ? rest->new_columns[column] : column;
}

/* From the start of the lane's window, were the base 0. */
static int64_t near_column(const slice_rest *rest, int lane)
{
    return (int64_t)column_at(rest, lane, 0) - lane / WINDOW_LANES * WINDOW_LANES;
}

/* Takes the next entry of the leader's row, and of each other row that has it nearby. */
static bool near_step_write(slice_rest *rest, int leader, double *values, uint32_t *indices)
{
    int64_t low = near_column(rest, leader), high = low;
    uint32_t columns = 0, taken = 0; /* a digit a lane; the sums may wrap */
#pragma GCC unroll 8
    for (int lane = 0; lane < HR_SLICE_ROWS; lane++) {
        row_rest *row = &rest->rows[lane];
        int64_t column = row->left ? near_column(rest, lane) : INT64_MAX;
        values[lane] = 0;
        if (column <= high - WINDOW_COLUMNS || column >= low + WINDOW_COLUMNS)
            continue;
        low = column < low ? column : low;
        high = column > high ? column : high;
        values[lane] = *row->values;
        *row = (row_rest){row->columns + 1, row->values + 1, row->left - 1};
        columns += (uint32_t)column << 4 * lane;
        taken += 1U << 4 * lane;
    }
    indices[0] = (uint32_t)low;
    indices[1] = columns - taken * (uint32_t)low;
    return low >= 0;
}

/* Returns whether the rows are alike enough for this form. */
static bool near_slice_write(slice_rest rest, hr_matrix_slice *slice, double *values,
                             uint32_t *indices)
{
    size_t most_steps = most_near_steps(slice->steps);
    for (size_t step = 0;; step++) {
        int leader = 0;
        for (int lane = 1; lane < HR_SLICE_ROWS; lane++)
            leader = rest.rows[lane].left > rest.rows[leader].left ? lane : leader;
        if (!rest.rows[leader].left) {
            slice->steps = (uint32_t)step;
            return true;
        }
        if (step + rest.rows[leader].left > most_steps ||
            !near_step_write(&rest, leader, values + step * HR_SLICE_ROWS, indices + 2 * step))
            return false;
    }
}

/* Returns whether the offsets fit. */
static bool far_slice_write(const slice_rest *rest, const hr_matrix_slice *slice, double *values,
                            uint8_t *indices)
{
    for (size_t k = 0; k < slice->steps; k++) {
        uint32_t base = UINT32_MAX, *words = (uint32_t *)indices;
        for (int lane = 0; lane < HR_SLICE_ROWS; lane++)
            if (k < rest->rows[lane].left && column_at(rest, lane, k) < base)
                base = column_at(rest, lane, k);
        *words++ = base;
        for (int lane = 0; lane < HR_SLICE_ROWS; lane++) {
            bool padding = k >= rest->rows[lane].left;
            uint32_t offset = padding ? 0 : column_at(rest, lane, k) - base;
            *values++ = padding ? 0 : rest->rows[lane].values[k];
            if (slice->offset_bits == 32)
                words[lane] = offset;
            else if (offset <= UINT16_MAX)
                ((uint16_t *)words)[lane] = (uint16_t)offset;
            else
                return false;
        }
        indices += hr_sliced_step_index_bytes(slice->offset_bits);
    }
    return true;
}

/* In the shortest form that holds it. */
static hr_matrix_slice slice_append(hr_sliced *matrix, const hr_csr *from, const uint32_t *rows,
                                    const uint32_t *new_columns)
{
    slice_rest rest = {.new_columns = new_columns};
    for (int lane = 0; lane < HR_SLICE_ROWS; lane++)
        if (rows[lane] != HR_NO_ROW) {
            size_t start = from->starts[rows[lane]];
            rest.rows[lane] = (row_rest){from->indices + start, from->values + start,
                                         hr_csr_row_length(from, rows[lane])};
        }
    hr_matrix_slice slice = {matrix->steps, matrix->index_bytes, (uint32_t)longest_row(from, rows),
                             4};
    double *values = matrix->values + matrix->steps * HR_SLICE_ROWS;
    uint8_t *indices = matrix->indices + matrix->index_bytes;
    if (!near_slice_write(rest, &slice, values, (uint32_t *)indices))
        for (slice.offset_bits = 16; !far_slice_write(&rest, &slice, values, indices);)
            slice.offset_bits = 32;
    matrix->steps += slice.steps;
    matrix->index_bytes += slice.steps * hr_sliced_step_index_bytes(slice.offset_bits);
    return slice;
}

/* The rows may lie anywhere in `from`. */
static void rows_prefetch(const hr_csr *from, const uint32_t *rows)
{
    for (int lane = 0; lane < HR_SLICE_ROWS; lane++)
        for (size_t k = 0, length = row_length(from, rows[lane]); k < length; k += 8) {
            __builtin_prefetch(from->values + from->starts[rows[lane]] + k);
            __builtin_prefetch(from->indices + from->starts[rows[lane]] + k);
        }
}

hr_sliced hr_sliced_create(const hr_csr *from, const uint32_t *rows, size_t count,
                           const uint32_t *new_columns)
{
    hr_sliced matrix = {count, .slices = hr_bench_array_untouched(count, sizeof(hr_matrix_slice))};
    size_t most_steps = 0;
    for (size_t s = 0; s < count; s++)
        most_steps += most_near_steps(longest_row(from, rows + s * HR_SLICE_ROWS));
    matrix.values = hr_bench_array_untouched(most_steps, HR_SLICE_ROWS * sizeof(double));
    matrix.indices = hr_bench_array_untouched(most_steps, hr_sliced_step_index_bytes(32));
    for (size_t s = 0; s < count; s++, rows += HR_SLICE_ROWS) {
        if (s + 1 < count)
            rows_prefetch(from, rows + HR_SLICE_ROWS);
        matrix.slices[s] = slice_append(&matrix, from, rows, new_columns);
    }
    return matrix;
}

void hr_sliced_free(hr_sliced *matrix)
{
    hr_bench_array_free(matrix->slices);
    hr_bench_array_free(matrix->values);
    hr_bench_array_free(matrix->indices);
    *matrix = (hr_sliced){0};
}

double hr_sliced_bytes(const hr_sliced *matrix)
{
    return (double)(matrix->count * sizeof(hr_matrix_slice) +
                    matrix->steps * HR_SLICE_ROWS * sizeof(double) + matrix->index_bytes);
}

double hr_sliced_memory_bytes(double rows, double entries)
{
    return (rows * sizeof(hr_matrix_slice) + entries * (double)hr_sliced_step_index_bytes(32)) /
               HR_SLICE_ROWS +
           entries * sizeof(double) + page_waste_bytes;
}
