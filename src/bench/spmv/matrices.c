#include "bench/spmv/matrices.h"

#include "base/bisect.h"
#include "base/numbers/noise.h"

#include <math.h>
#include <stdlib.h>

enum { BAND_COLUMNS = 20000, LONGEST_ROW = 5000 };

typedef struct {
    size_t rows, side;
} extent;

/* The neighbours that are at most `reach` steps along the axes away. */
static size_t stencil_row(const extent *size, size_t row, int reach, uint32_t *indices,
                          double *values)
{
    size_t n = size->side, x = row % n, y = row / n % n, z = row / n / n, length = 0;
    for (int i = 0; i < 27; i++) {
        int dx = i % 3 - 1, dy = i / 3 % 3 - 1, dz = i / 9 - 1;
        size_t to_x = x + (size_t)dx, to_y = y + (size_t)dy, to_z = z + (size_t)dz;
        if (to_x >= n || to_y >= n || to_z >= n || abs(dx) + abs(dy) + abs(dz) > reach)
            continue;
        if (indices) {
            indices[length] = (uint32_t)((to_z * n + to_y) * n + to_x);
            double diagonal = reach == 1 ? 6 : 26;
            values[length] = indices[length] == row ? diagonal : -1;
        }
        length++;
    }
    return length;
}

static size_t stencil27_row(const void *size, size_t row, uint32_t *indices, double *values)
{
    return stencil_row(size, row, 3, indices, values);
}

static size_t stencil7_row(const void *size, size_t row, uint32_t *indices, double *values)
{
    return stencil_row(size, row, 1, indices, values);
}

/* One entry at random in each of `length` equal parts of the columns from `first` to before `end`,
 * so that they are distinct and rising. */
static size_t scattered_row(size_t row, size_t length, size_t first, size_t end, uint32_t *indices,
                            double *values)
{
    size_t span = end - first;
    length = length < span ? length : span;
    for (size_t k = 0; indices && k < length; k++) {
        size_t low = span * k / length, width = span * (k + 1) / length - low;
        indices[k] = (uint32_t)(first + low + (size_t)(hr_noise(row, 2 * k + 1) * (double)width));
        values[k] = hr_noise(row, 2 * k + 2) - 0.5;
    }
    return length;
}

static size_t even_length(size_t row)
{
    return 1 + (size_t)(31 * hr_noise(row, 0));
}

static size_t banded_row(const void *context, size_t row, uint32_t *indices, double *values)
{
    size_t rows = ((const extent *)context)->rows, half = BAND_COLUMNS / 2;
    return scattered_row(row, even_length(row), row > half ? row - half : 0,
                         row + half < rows ? row + half : rows, indices, values);
}

static size_t random_row(const void *size, size_t row, uint32_t *indices, double *values)
{
    return scattered_row(row, even_length(row), 0, ((const extent *)size)->rows, indices, values);
}

/* Pareto's lengths, from 4 up with an exponent of 1.5. */
static size_t skewed_row(const void *size, size_t row, uint32_t *indices, double *values)
{
    size_t length = (size_t)fmin(4 * pow(1 - hr_noise(row, 0), -1 / 1.5), LONGEST_ROW);
    return scattered_row(row, length, 0, ((const extent *)size)->rows, indices, values);
}

const hr_spmv_pattern hr_spmv_patterns[] = {
    {"27-point", 27, true, stencil27_row}, {"7-point", 7, true, stencil7_row},
    {"banded", 16, false, banded_row},     {"random", 16, false, random_row},
    {"skewed", 12, false, skewed_row},     {0}};

static extent extent_of(const hr_spmv_pattern *pattern, size_t size)
{
    size_t side = (size_t)lround(cbrt((double)size));
    return (extent){pattern->cubic ? side * side * side : size, side};
}

size_t hr_spmv_pattern_rows(const hr_spmv_pattern *pattern, size_t size)
{
    return extent_of(pattern, size).rows;
}

hr_csr hr_spmv_matrix_generate(const hr_spmv_pattern *pattern, size_t size)
{
    extent whole = extent_of(pattern, size);
    return hr_csr_create(whole.rows, whole.rows, pattern->source, &whole);
}

static size_t file_row(const void *context, size_t row, uint32_t *indices, double *values)
{
    const hr_matrix_market *file = context;
    const hr_matrix_entry *entries = file->entries.items;
    size_t first = HR_BISECT(i, file->entries.count, entries[i].row < row), length = 0;
    for (; first + length < file->entries.count && entries[first + length].row == row; length++)
        if (indices) {
            indices[length] = entries[first + length].column;
            values[length] = entries[first + length].value;
        }
    return length;
}

hr_csr hr_spmv_matrix_copy(const hr_matrix_market *file)
{
    return hr_csr_create(file->rows, file->columns, file_row, file);
}
