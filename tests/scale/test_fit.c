#include "base/numbers/noise.h"
#include "near.h"
#include "scale/fit.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define DATA(...)                                                                                  \
    ((hr_data){(hr_datum[]){__VA_ARGS__}, sizeof((hr_datum[]){__VA_ARGS__}) / sizeof(hr_datum), 0})

static void formula_check(hr_data data, hr_fit_kind kind, const char *expected)
{
    hr_fit fit = hr_fit_create(data, kind);
    assert_null(fit.declined);
    char *text = hr_curve_text(&fit.curve, "x");
    assert_string_equal(text, expected);
    free(text);
    hr_fit_free(&fit);
}

static void finds_the_curve_that_made_the_points(void **state)
{
    (void)state;
    formula_check(DATA({1, 100}, {2, 52}, {4, 28}, {8, 16}), HR_FIT_STRONG, "96 / x + 4");
    formula_check(DATA({1, 66}, {2, 37}, {4, 24}, {8, 19}, {16, 18}, {32, 19}), HR_FIT_STRONG,
                  "64 / x + 2 + 3 log2(x)");
    formula_check(DATA({1, 10}, {2, 11}, {4, 12}, {8, 13}), HR_FIT_WEAK, "10 + 1 log2(x)");
    formula_check(DATA({16, 64}, {32, 160}, {64, 384}, {128, 896}), HR_FIT_COUNT, "1 x log2(x)");
    formula_check(DATA({4, 6}, {6, 15}, {8, 28}, {12, 66}, {16, 120}), HR_FIT_COUNT,
                  "-0.5 x + 0.5 x^2");
    formula_check(DATA({4, 8}, {9, 27}, {16, 64}, {25, 125}), HR_FIT_SIZE, "1 x^(3/2)");
}

/* 1000 x + x^2 / 100: the square is 2% of the last point, and a quarter of the count at 16 times
 * it. */
static void exact_counts_show_a_small_square(void **state)
{
    (void)state;
    formula_check(
        DATA({200, 200400}, {400, 401600}, {800, 806400}, {1200, 1214400}, {2000, 2040000}),
        HR_FIT_COUNT, "1000 x + 0.01 x^2");
}

static void declines_few_or_wild_points(void **state)
{
    (void)state;
    hr_fit few = hr_fit_create(DATA({1, 8}, {2, 4}, {4, 2}), HR_FIT_STRONG);
    hr_fit wild = hr_fit_create(DATA({1, 8}, {2, 1}, {4, 9}, {8, 1}, {16, 7}), HR_FIT_STRONG);
    assert_non_null(few.declined);
    assert_non_null(wild.declined);
    assert_true(isnan(hr_fit_at(&wild, 32).value));
}

static void four_points_get_two_terms_at_most(void **state)
{
    (void)state;
    hr_fit fit = hr_fit_create(DATA({1, 66}, {2, 37}, {4, 24}, {8, 19}), HR_FIT_STRONG);
    assert_in_range(fit.curve.count, 1, 2);
    hr_fit_free(&fit);
}

static void finds_the_lowest_point(void **state)
{
    (void)state;
    assert_within(hr_curve_lowest(&(hr_curve){2, {{-1, 0}, {1, 0}}, {400, 1}}, 100), 20, 0);
    assert_true(isnan(hr_curve_lowest(&(hr_curve){2, {{-1, 0}, {0, 0}}, {400, 1}}, 100)));
}

/* Six points with 2% of noise, and the truth at four times the last. */
static void ranges_hold_the_truth_of_random_curves(void **state)
{
    (void)state;
    enum { CASES = 200, POINTS = 6 };
    static const hr_curve_term growths[] = {{1, 0}, {1, 1}, {1.5, 0}, {2, 0}, {3, 0}};
    static const hr_curve_term overheads[] = {{0, 1}, {0.5, 0}, {1, 0}};
    for (hr_fit_kind kind = HR_FIT_STRONG; kind <= HR_FIT_SIZE; kind += HR_FIT_SIZE) {
        int held = 0, narrow = 0;
        for (uint64_t seed = 0; seed < CASES; seed++) {
            hr_curve_term term = kind == HR_FIT_SIZE ? growths[seed % 5] : overheads[seed % 3];
            hr_curve truth = {
                3,
                {{-1, 0}, {0, 0}, term},
                {kind == HR_FIT_SIZE ? 0 : 100, 5 * hr_noise(seed, 0), 0.05 + hr_noise(seed, 1)}};
            hr_datum data[POINTS];
            for (size_t i = 0; i < POINTS; i++) {
                double x = (kind == HR_FIT_SIZE ? 8 : 1) << i;
                data[i] = (hr_datum){x, hr_curve_at(&truth, x) *
                                            (1 + 0.07 * (hr_noise(seed, 2 + i) - 0.5))};
            }
            hr_fit fit = hr_fit_create((hr_data){data, POINTS, 0}, kind);
            double x = 4 * data[POINTS - 1].x, value = hr_curve_at(&truth, x);
            hr_fit_range range = hr_fit_at(&fit, x);
            held += range.low <= value && value <= range.high;
            narrow += range.high < (kind == HR_FIT_SIZE ? 1.7 : 4) * range.low;
            hr_fit_free(&fit);
        }
        print_message("%d held, %d narrow\n", held, narrow);
        assert_in_range(held, 0.9 * CASES, CASES);
        assert_in_range(narrow, 0.8 * CASES, CASES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_curve_that_made_the_points),
        cmocka_unit_test(exact_counts_show_a_small_square),
        cmocka_unit_test(declines_few_or_wild_points),
        cmocka_unit_test(four_points_get_two_terms_at_most),
        cmocka_unit_test(finds_the_lowest_point),
        cmocka_unit_test(ranges_hold_the_truth_of_random_curves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
