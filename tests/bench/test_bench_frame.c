#include "bench/bench.h"
#include "bench/loops.h"
#include "bench/products/loops.h"
#include "near.h"

#include <math.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

HR_LOOPS_DECLARE(hr_product_loops, hr_products_f64);
HR_LOOPS_DECLARE(hr_product_loops, hr_products_f32);

static hr_bench_report report_on_nodes(const int *nodes, size_t ranks)
{
    hr_bench_report report = {0};
    for (size_t rank = 0; rank < ranks; rank++)
        HR_PUSH(report.places,
                (hr_bench_place){hr_string_format("n%d", nodes[rank]), nodes[rank], NULL});
    return report;
}

static void a_slow_node_is_held_against_the_median_of_its_peers(void **state)
{
    (void)state;
    hr_bench_report report = report_on_nodes((int[]){0, 0, 2, 2, 4, 4, 6, 6}, 8);
    hr_bench_laggards_find(&report, "stream", (double[]){1, 1, 1.05, 1.05, 1.5, 2.5, 0.5, 0.5});
    assert_int_equal(report.laggards.count, 1);
    assert_string_equal(report.laggards.items[0].host, "n4");
    assert_within(report.laggards.items[0].speed, 0.5, 1e-6);
    hr_bench_laggards_find(&report, "stream", (double[]){1, 1, 1, 1, 4, 4, 1, 1});
    assert_int_equal(report.laggards.count, 1);
    assert_within(report.laggards.items[0].speed, 0.25, 1e-6);
    hr_bench_report_free(&report);
}

static void a_node_with_more_ranks_or_no_time_has_no_peers(void **state)
{
    (void)state;
    hr_bench_report report = report_on_nodes((int[]){0, 0, 2, 3}, 4);
    hr_bench_laggards_find(&report, "stream", (double[]){3, 3, 1, NAN});
    assert_int_equal(report.laggards.count, 0);
    hr_bench_laggards_find(&report, "stream", (double[]){3, 3, 1, 1.25});
    assert_int_equal(report.laggards.count, 1);
    assert_within(report.laggards.items[0].speed, 0.8, 1e-6);
    hr_bench_report_free(&report);
}

static void the_roof_is_that_of_the_level_that_feeds_the_loop(void **state)
{
    (void)state;
    hr_bench bench = {.benchmark = &(hr_benchmark){0},
                      .cache_bytes = {100, 900, 0},
                      .peak_flops_per_s = {150, 300},
                      .levels = {{.bytes_per_s = {800}},
                                 {.bytes_per_s = {400}},
                                 {.bytes_per_s = {NAN}},
                                 {.bytes_per_s = {40}}}};
    static const struct {
        double bytes, roof;
        const char *name;
    } cases[] = {{100, 150, "compute"},
                 {110, 150, "compute"},
                 {900, 100, "l2"},
                 {2000, 20, "memory"}, /* the caches may hold half */
                 {4000, 10, "memory"}};
    for (size_t i = 0; i < HR_LENGTH(cases); i++) {
        hr_bench_result result = {0};
        hr_bench_roof_traffic(&bench, &result, HR_FP_F64, cases[i].bytes, 0.25,
                              (hr_traffic_mix){0});
        assert_within(result.roof, cases[i].roof, 1e-4);
        assert_string_equal(result.roof_name, cases[i].name);
    }
    hr_bench_result nearly_held = {0};
    hr_bench_roof_traffic(&bench, &nearly_held, HR_FP_F32, 110, 0.25, (hr_traffic_mix){0});
    assert_within(nearly_held.roof, 200, 1e-4);
    assert_string_equal(nearly_held.roof_name, "l1");
}

enum { MOST_ROWS = 150, STRIDE = 160 };

/* With A[i][j] = i + 2 j and x[j] = j + 1, y[i] = i n (n + 1) / 2 + 2 (n - 1) n (n + 1) / 3. */
#define PRODUCTS_CHECK(real, loops, n, far)                                                        \
    do {                                                                                           \
        typedef real item;                                                                         \
        item *a = hr_bench_array_untouched((size_t)(MOST_ROWS + 2) * STRIDE, sizeof(item));        \
        item *x = a + (size_t)MOST_ROWS * STRIDE, *y = x + STRIDE;                                 \
        for (size_t j = 0; j < (n); j++) {                                                         \
            x[j] = (item)(j + 1);                                                                  \
            for (size_t i = 0; i < (n); i++)                                                       \
                a[i * STRIDE + j] = (item)(i + 2 * j);                                             \
        }                                                                                          \
        (loops)->gemv[HR_TUNED](a, STRIDE, x, y, n, n, far);                                       \
        for (size_t i = 0; i < (n); i++) {                                                         \
            size_t expected = (n) * ((n) + 1) * (3 * i + 4 * (n)-4) / 6;                           \
            assert_true(y[i] == (item)expected);                                                   \
            for (int order = 0; order < HR_DOT_ORDERS; order++)                                    \
                assert_true((loops)->dot[HR_TUNED][order](a + i * STRIDE, x, n) ==                 \
                            (double)expected);                                                     \
        }                                                                                          \
        assert_true(y[n] == 0);                                                                    \
        hr_bench_array_free(a);                                                                    \
    } while (0)

static void products_of_an_unsymmetric_matrix_are_exact_in_every_build(void **state)
{
    (void)state;
    static const size_t sizes[] = {1, 2, 3, 7, 8, 9, 17, 31, 64, 67, 129, MOST_ROWS};
    for (hr_width width = 0; width <= hr_loops_widest(); width++)
        for (size_t k = 0; k < 2 * HR_LENGTH(sizes); k++) {
            PRODUCTS_CHECK(double, HR_LOOPS(hr_products_f64, width), sizes[k / 2], k % 2);
            PRODUCTS_CHECK(float, HR_LOOPS(hr_products_f32, width), sizes[k / 2], k % 2);
        }
}

static void one_process_matches_its_messages_by_tag_and_in_order(void **state)
{
    (void)state;
    hr_ranks ranks = hr_ranks_start();
    int sent[] = {1, 2, 3}, received[3] = {0};
    hr_transfer transfers[6];
    hr_ranks_receive(&ranks, &received[0], sizeof(int), 0, 9, &transfers[0]);
    assert_false(hr_transfer_test(&transfers[0]));
    for (int i = 0; i < 3; i++)
        hr_ranks_send(&ranks, &sent[i], sizeof(int), 0, i < 2 ? 5 : 9, &transfers[1 + i]);
    hr_ranks_receive(&ranks, &received[1], sizeof(int), 0, 5, &transfers[4]);
    hr_ranks_receive(&ranks, &received[2], sizeof(int), 0, 5, &transfers[5]);
    hr_transfers_wait(transfers, 6);
    assert_memory_equal(received, ((int[]){3, 1, 2}), sizeof received);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_node_is_held_against_the_median_of_its_peers),
        cmocka_unit_test(a_node_with_more_ranks_or_no_time_has_no_peers),
        cmocka_unit_test(the_roof_is_that_of_the_level_that_feeds_the_loop),
        cmocka_unit_test(products_of_an_unsymmetric_matrix_are_exact_in_every_build),
        cmocka_unit_test(one_process_matches_its_messages_by_tag_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
