/* The dense kernels of every build that this CPU runs, against plain loops. */
#include "base/array.h"
#include "bench/bench.h"
#include "bench/dense/lu.h"
#include "bench/loops.h"

#include <math.h>
#include <omp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static const hr_ranks alone = {.count = 1};

static hr_system plan(hr_width width, size_t order, size_t block)
{
    return hr_system_plan(width, (hr_grid){alone, alone, alone}, order, block);
}

static hr_system filled(hr_width width, size_t order)
{
    hr_system system = plan(width, order, order + 1);
    hr_system_allocate(&system);
    hr_system_fill(&system);
    return system;
}

static double *at(const hr_system *system, size_t row, size_t column)
{
    return hr_strips_from(system->a, system->dense->strip_columns, row, column).at;
}

static void assert_near(double value, double expected)
{
    if (!(fabs(value - expected) < 1e-11))
        fail_msg("%.17g is not %.17g", value, expected);
}

static void product_check(hr_width width, size_t rows, size_t columns, size_t depth)
{
    enum { ORDER = 72 };
    hr_system c = filled(width, ORDER), factors = filled(width, ORDER);
    c.dense->product_subtract(c.a, factors.a, factors.a, rows, columns, depth);
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j < columns; j++) {
            double expected = hr_system_element(i, j);
            for (size_t k = 0; i < rows && k < depth; k++)
                expected -= hr_system_element(i, k) * hr_system_element(k, j);
            assert_near(*at(&c, i, j), expected);
        }
    hr_system_free(&c);
    hr_system_free(&factors);
}

static void products_of_every_shape_are_right(void **state)
{
    (void)state;
    static const size_t columns[] = {1, 7, 9, 24, 32, 33, 71}, depths[] = {1, 32, 69};
    for (hr_width width = 0; width <= hr_loops_widest(); width++)
        for (size_t rows = 1; rows <= 13; rows++)
            for (size_t i = 0; i < HR_LENGTH(columns); i++)
                product_check(width, rows, columns[i], depths[(rows + i) % HR_LENGTH(depths)]);
}

/* L U is the exchanged matrix, and no multiplier is above 1: that is partial pivoting. */
static void factors_check(hr_width width, size_t rows, size_t order)
{
    hr_system system = filled(width, rows);
    size_t *pivots = hr_allocate(order, sizeof *pivots),
           *sources = hr_allocate(rows, sizeof *sources);
    size_t strip = system.dense->strip_columns;
    double *scratch = hr_bench_array((rows + strip) * strip, sizeof(double));
    system.dense->factor(&(hr_panel){system.a, rows, order, order, pivots, .scratch = scratch});
    for (size_t i = 0; i < rows; i++)
        sources[i] = i;
    for (size_t k = 0; k < order; k++) {
        assert_in_range(pivots[k], k, rows - 1);
        size_t held = sources[k];
        sources[k] = sources[pivots[k]];
        sources[pivots[k]] = held;
    }
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < order; j++) {
            double sum = i <= j ? *at(&system, i, j) : 0;
            for (size_t k = 0; k < i && k <= j; k++)
                sum += *at(&system, i, k) * *at(&system, k, j);
            assert_near(sum, hr_system_element(sources[i], j));
            assert_true(i <= j || fabs(*at(&system, i, j)) <= 1);
        }
    hr_bench_array_free(scratch);
    free(sources);
    free(pivots);
    hr_system_free(&system);
}

static void panels_are_factored_with_partial_pivoting(void **state)
{
    (void)state;
    static const size_t shapes[][2] = {{1, 1},   {2, 2},   {9, 3},    {8, 8},
                                       {33, 33}, {50, 17}, {101, 64}, {100, 100}};
    for (hr_width width = 0; width <= hr_loops_widest(); width++)
        for (size_t i = 0; i < HR_LENGTH(shapes); i++)
            factors_check(width, shapes[i][0], shapes[i][1]);
}

static void solve_check(hr_width width, size_t order, size_t block)
{
    hr_lu *solver = hr_lu_create(plan(width, order, block));
    for (int again = 0; again < 2; again++) {
        hr_lu_reset(solver);
        hr_lu_solve(solver);
    }
    const double *x = hr_lu_solution(solver);
    for (size_t i = 0; i < order; i++) {
        double sum = 0;
        for (size_t j = 0; j < order; j++)
            sum += hr_system_element(i, j) * x[j];
        assert_near(sum, hr_system_element(i, order));
    }
    hr_lu_free(solver);
}

static void systems_are_solved_in_any_blocks(void **state)
{
    (void)state;
    static const size_t orders[] = {1, 2, 7, 32, 63, 64, 131}, blocks[] = {1, 5, 32, 41, 64, 200};
    for (hr_width width = 0; width <= hr_loops_widest(); width++)
        for (size_t i = 0; i < HR_LENGTH(orders); i++)
            for (size_t j = 0; j < HR_LENGTH(blocks); j++)
                solve_check(width, orders[i], blocks[j]);
}

static void threads_share_the_work(void **state)
{
    (void)state;
    for (int threads = 2; threads <= 5; threads += 3) {
        omp_set_num_threads(threads);
        solve_check(hr_loops_widest(), 421, 64);
        solve_check(hr_loops_widest(), 320, 160);
    }
    omp_set_num_threads(1);
}

static void rows_are_dealt_block_by_block(void **state)
{
    (void)state;
    /* Ten rows in blocks of three: 0 0 0 1 1 1 0 0 0 1. */
    assert_int_equal(hr_dealt_count(10, 3, 0, 2), 6);
    assert_int_equal(hr_dealt_count(10, 3, 1, 2), 4);
    assert_int_equal(hr_dealt_count(2, 3, 1, 2), 0);
    assert_int_equal(hr_dealt_place(3, 3, &(hr_ranks){.rank = 1, .count = 2}), 9);
}

int main(void)
{
    omp_set_num_threads(1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_of_every_shape_are_right),
                                       cmocka_unit_test(panels_are_factored_with_partial_pivoting),
                                       cmocka_unit_test(systems_are_solved_in_any_blocks),
                                       cmocka_unit_test(threads_share_the_work),
                                       cmocka_unit_test(rows_are_dealt_block_by_block)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
