#include "bench/grid/field.h"

#include "base/numbers/noise.h"
#include "bench/bench.h"

#include <string.h>

enum { LINE_CELLS = 8 };

hr_field hr_field_create(hr_grid_box box)
{
    /* Rows that are an odd number of lines apart do not compete for cache sets. */
    long lines = (box.width + 2 * HR_FIELD_MARGIN + LINE_CELLS - 1) / LINE_CELLS | 1;
    hr_field field = {.box = box, .stride = lines * LINE_CELLS};
    field.array = hr_bench_array((size_t)(field.stride * (box.height + 2)), sizeof(double));
    field.origin = field.array + field.stride + HR_FIELD_MARGIN;
    return field;
}

void hr_field_free(hr_field *field)
{
    hr_bench_array_free(field->array);
}

double hr_field_bytes(double width, double height)
{
    return (width + 2 * HR_FIELD_MARGIN + 2 * LINE_CELLS) * (height + 2) * sizeof(double);
}

uint64_t hr_field_checksum(const hr_field *field)
{
    hr_grid_box box = field->box;
    uint64_t sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (long y = box.y; y < box.y + box.height; y++) {
        const double *row = hr_field_row(field, y);
        uint64_t state = (uint64_t)y, row_weight = hr_noise_next(&state);
        for (long x = 0; x < box.width; x++) {
            uint64_t bits;
            memcpy(&bits, &row[x], sizeof bits);
            sum += (bits ^ bits >> 32) * (2 * (row_weight + (uint64_t)(box.x + x)) + 1);
        }
    }
    return sum;
}
