#include "base/numbers/noise.h"
#include "bench/hpcg/reorder.h"
#include "bench/hpcg/solver.h"
#include "bench/spmv/products.h"

#include <math.h>
#include <omp.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROWS = 1003, COLUMNS = 200000 };

/* By turns: a band with gaps, columns near and far apart, empty rows, and a few very long ones. */
static size_t mixed_row(const void *context, size_t row, uint32_t *indices, double *values)
{
    (void)context;
    static const size_t strides[] = {1, 1, 3, 900, 77777}, lengths[] = {9, 27, 5, 2, 3};
    size_t kind = row / 64 % 5, length = row % 211 == 7 ? 301 : row % 97 == 5 ? 0 : lengths[kind];
    for (size_t k = 0; indices && k < length; k++) {
        indices[k] = (uint32_t)((row * strides[kind] + 50 * k + row % 3 * (kind == 1)) % COLUMNS);
        values[k] = (double)((row + 3 * k) % 11) - 5;
    }
    return length;
}

static void every_build_multiplies_every_form_exactly(void **state)
{
    (void)state;
    void (*const runs[])(void *, size_t) = {hr_spmv_csr_run, hr_spmv_sliced_run};
    omp_set_num_threads(3);
    hr_csr matrix = hr_csr_create(ROWS, COLUMNS, mixed_row, NULL);
    for (hr_width width = 0; width <= hr_loops_widest(); width++) {
        hr_spmv_product product = hr_spmv_product_create(&matrix, width, 3);
        hr_spmv_product_slice(&product);
        uint32_t forms = 0;
        for (size_t s = 0; s < product.shares->sliced.count; s++)
            forms |= product.shares->sliced.slices[s].offset_bits;
        assert_int_equal(forms, 4 | 16 | 32);
        for (size_t column = 0; column < COLUMNS; column++)
            product.x[column] = (double)column;
        for (size_t way = 0; way < HR_LENGTH(runs); way++) {
            runs[way](&product, 1);
            for (size_t row = 0; row < ROWS; row++) {
                assert_true(product.y[row] == hr_csr_row_product(&matrix, row, product.x));
                product.y[row] = NAN;
            }
        }
        hr_spmv_product_free(&product);
    }
    hr_csr_free(&matrix);
}

/* The values are changed at random, so a kernel that relied on the stencil or on symmetry fails. */
static void the_reordered_cycle_is_the_plain_one_for_any_values(void **state)
{
    (void)state;
    hr_ranks ranks = hr_ranks_start();
    hr_hpcg_problem plain =
        hr_hpcg_problem_generate(&ranks, (hr_hpcg_shape){{40, 32, 24}, {1, 1, 1}});
    for (uint64_t depth = 0; depth < HR_HPCG_LEVELS; depth++) {
        hr_csr *matrix = &plain.levels[depth].off_diagonal;
        for (size_t k = 0; k < matrix->starts[matrix->rows]; k++)
            matrix->values[k] = -hr_noise(depth, k);
    }
    const hr_hpcg_level *expected = plain.levels;
    for (size_t row = 0; row < expected->rows; row++)
        expected->b[row] = hr_noise(9, row);
    hr_hpcg_precondition(&plain);
    for (hr_width width = 0; width <= hr_loops_widest(); width++) {
        omp_set_num_threads(4 - (int)width);
        hr_hpcg_problem tuned = hr_hpcg_problem_reorder(&plain, width);
        const hr_hpcg_level *level = tuned.levels;
        assert_int_equal(level->stages, 39 + 2 * 31 + 4 * 23 + 1);
        assert_int_equal(level->reach, 1 + 2 + 4);
        assert_int_equal(level->threads, width ? 4 - width : 3);
        for (size_t row = 0; row < expected->rows; row++)
            level->b[level->places[row]] = expected->b[row];
        hr_hpcg_precondition(&tuned);
        for (size_t row = 0; row < expected->rows; row++)
            assert_true(fabs(level->x[level->places[row]] - expected->x[row]) < 1e-14);
        hr_hpcg_problem_free(&tuned);
    }
    hr_hpcg_problem_free(&plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_build_multiplies_every_form_exactly),
        cmocka_unit_test(the_reordered_cycle_is_the_plain_one_for_any_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
