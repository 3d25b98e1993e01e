/* The analysis of recorded points, on hand-made facts. Tables of timings are tested end to end. */
#include "machine/files/machine_file.h"
#include "near.h"
#include "scale/scaling.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const hr_scaling_options usual = {.least_efficiency = 0.8};

/* Its recorded run takes twice as long as its three bare ones. */
static hr_study_point *point_add(hr_study *study, int ranks, int threads, const double *parts_s)
{
    hr_study_point point = {.ranks = ranks,
                            .threads = threads,
                            .cores = ranks * threads,
                            .size = NAN,
                            .group = hr_string_copy(""),
                            .facts = hr_allocate(1, sizeof *point.facts)};
    double time_s = 0;
    for (hr_part part = 0; part < HR_PARTS; part++) {
        point.facts->parts_s[part] = 2 * parts_s[part];
        time_s += parts_s[part];
    }
    point.facts->mpi_s = 2 * parts_s[HR_PART_MESSAGES];
    for (int run = -1; run <= 1; run++)
        HR_PUSH(point.times_s, time_s * (1 + 0.001 * run));
    HR_PUSH(study->points, point);
    return &study->points.items[study->points.count - 1];
}

#define PARTS(...) ((const double[HR_PARTS]){__VA_ARGS__})

static hr_study_function *function_add(hr_study_point *point, const char *name, double wall_s,
                                       double instructions)
{
    hr_study_facts *facts = point->facts;
    HR_PUSH(
        facts->functions,
        (hr_study_function){
            hr_string_copy(name), hr_string_copy("app"), wall_s, wall_s, instructions, {0}, false});
    return &facts->functions.items[facts->functions.count - 1];
}

static void names_the_part_and_the_function_that_lose_most(void **state)
{
    (void)state;
    hr_study study = {0};
    hr_study_point *point = point_add(&study, 1, 1, PARTS(12));
    function_add(point, "sweep", 2 * 8, 0);
    function_add(point, "write", 2 * 4, 0);
    point = point_add(&study, 1, 4, PARTS(3, [HR_PART_SERIAL] = 3, [HR_PART_OPENMP] = 1));
    function_add(point, "sweep", 2 * 2, 0);
    function_add(point, "write", 2 * 4, 0);
    point_add(&study, 1, 8, PARTS(2, [HR_PART_BALANCE] = 30))->oversubscribed = true;
    hr_scaling scaling = hr_scaling_create(&study, &usual);
    const hr_scaling_loss *loss = &scaling.series.items->loss;
    assert_int_equal(loss->at->point->cores, 4);
    assert_within(loss->lost_s, 7 - 12 / 4.0, 1e-6);
    assert_int_equal(loss->part, HR_PART_SERIAL);
    assert_string_equal(loss->function->name, "write");
    assert_within(loss->function_lost_s, 3, 1e-6);
    assert_within(scaling.series.items->serial_fraction, (7 / 12.0 - 0.25) / 0.75, 1e-6);
    hr_scaling_free(&scaling);
    hr_study_free(&study);
}

static void names_what_decides_against_pure_mpi(void **state)
{
    (void)state;
    hr_study study = {0};
    point_add(&study, 8, 1, PARTS(8, [HR_PART_BALANCE] = 3, [HR_PART_MESSAGES] = 2));
    point_add(&study, 4, 2,
              PARTS(8, [HR_PART_BALANCE] = 3, [HR_PART_MESSAGES] = 0.5, [HR_PART_STARTUP] = 4));
    point_add(&study, 2, 4, PARTS(8, [HR_PART_MESSAGES] = 1, [HR_PART_OPENMP] = 2));
    point_add(&study, 1, 8, PARTS(8, [HR_PART_SERIAL] = 4, [HR_PART_OPENMP] = 4));
    hr_scaling scaling = hr_scaling_create(&study, &usual);
    const hr_hybrid_match *matches = scaling.series.items->hybrids.items;
    assert_int_equal(scaling.series.items->hybrids.count, 3);
    assert_int_equal(matches[0].factor, HR_PART_MESSAGES);
    assert_within(matches[0].communication_ratio, 0.25, 1e-6);
    assert_int_equal(matches[1].factor, HR_PART_BALANCE);
    assert_int_equal(matches[1].verdict, HR_FELL);
    assert_int_equal(matches[2].factor, HR_PART_OPENMP);
    assert_int_equal(matches[2].verdict, HR_ROSE);
    assert_within(matches[2].thread_efficiency, 0.5, 1e-6);
    assert_int_equal(scaling.series.items->fastest->point->threads, 4);
    hr_scaling_free(&scaling);
    hr_study_free(&study);
}

/* Threads compute for 14 s where ranks take 8, and a quarter more instructions explain 2 of that.
 */
static void the_same_instructions_running_slower_are_a_cost_of_threads(void **state)
{
    (void)state;
    hr_study study = {0};
    hr_study_point *point = point_add(&study, 2, 1, PARTS(8, [HR_PART_BALANCE] = 2));
    point->facts->is_counted = true;
    point->facts->instructions = 4e9;
    function_add(point, "rows", 2 * 6, 0);
    function_add(point, "columns", 2 * 2, 0);
    point = point_add(&study, 1, 2, PARTS(14, [HR_PART_OPENMP] = 1));
    point->facts->is_counted = true;
    point->facts->instructions = 5e9;
    function_add(point, "rows", 2 * 8, 0);
    function_add(point, "columns", 2 * 6, 0);
    hr_scaling scaling = hr_scaling_create(&study, &usual);
    const hr_hybrid_match *match = scaling.series.items->hybrids.items;
    assert_int_equal(match->factor, HR_PART_OPENMP);
    assert_within(match->parts_s[HR_PART_OPENMP], 1 + 4, 1e-6);
    assert_within(match->parts_s[HR_PART_COMPUTE], 2, 1e-6);
    assert_within(match->thread_efficiency, 8 / 13.0, 1e-6);
    assert_string_equal(match->slowed->name, "columns");
    hr_scaling_free(&scaling);
    hr_study_free(&study);
}

/* The size doubles. The smaller run has a billion instructions and takes a second. */
static bool is_idle(double instructions, double time_s)
{
    hr_study study = {0};
    for (int size = 1; size <= 2; size++) {
        hr_study_point *point = point_add(&study, 2, 1, PARTS(size == 1 ? 1 : time_s));
        point->size = size;
        point->facts->is_counted = instructions > 0;
        point->facts->instructions = size == 1 ? 1e9 : instructions;
    }
    bool found = hr_study_size_is_idle(&study);
    hr_study_free(&study);
    return found;
}

static void a_size_makes_the_work_grow(void **state)
{
    (void)state;
    assert_true(is_idle(1.02e9, 1.3));
    assert_true(is_idle(0.5e9, 0.5));
    assert_false(is_idle(1.5e9, 1));
    assert_false(is_idle(1e9, 2)); /* it waits */
    assert_true(is_idle(0, 1.03));
    assert_false(is_idle(0, 1.3));
}

/* An instruction takes 1 ns. `stream` has 1e6 n of them, and `pairs` 100 n^2: 4% of the last point.
 */
static hr_study sizes_create(double bytes_each, double l3_bytes_per_s)
{
    hr_study study = {.size_name = hr_string_copy("n"),
                      .machine = hr_allocate(1, sizeof(hr_machine))};
    hr_error error;
    assert_true(hr_machine_file_read(HR_TEST_DATA "/round_machine.json", study.machine, &error));
    for (int step = 1; step <= 5; step++) {
        double n = 80.0 * step, stream_s = 1e-3 * n, pairs_s = 1e-7 * n * n;
        hr_study_point *point = point_add(&study, 1, 1, PARTS(0.1 + stream_s + pairs_s));
        point->size = n;
        point->memory_bytes = 5e6 + bytes_each * n;
        point->facts->is_counted = true;
        point->facts->host_cores = 1;
        function_add(point, "stream", stream_s, 1e6 * n)->bytes[HR_LEVEL_L3] =
            l3_bytes_per_s * stream_s;
        function_add(point, "pairs", pairs_s, 100 * n * n);
    }
    return study;
}

static void counts_carry_a_cheap_square_far(void **state)
{
    (void)state;
    hr_study study = sizes_create(1, 0);
    hr_scaling_options options = usual;
    options.sizes.items = (double[]){6400, 6401};
    options.sizes.count = 2;
    hr_scaling scaling = hr_scaling_create(&study, &options);
    const hr_scaling_model *model = scaling.size_models.items;
    assert_true(model->by_counts);
    assert_within(model->forecasts.items[0].time_s.value, 0.1 + 6.4 + 4.096, 1e-3);
    assert_non_null(model->forecasts.items[1].declined);
    hr_scaling_free(&scaling);
    hr_study_free(&study);
}

static void a_stream_that_leaves_the_cache_takes_longer_to_load(void **state)
{
    (void)state;
    hr_study probe = sizes_create(1, 0);
    double l3_bytes = (double)probe.machine->caches[HR_LEVEL_L3].size_bytes;
    double roof = hr_machine_bandwidth(probe.machine, HR_LEVEL_MEMORY, 1);
    double l3_roof = hr_machine_bandwidth(probe.machine, HR_LEVEL_L3, 1);
    hr_study_free(&probe);
    hr_study study = sizes_create(l3_bytes / 2 / 400, roof);
    hr_scaling scaling = hr_scaling_create(&study, &usual);
    const hr_forecast *at = &scaling.size_models.items->forecasts.items[1];
    assert_int_equal(at->from, HR_LEVEL_L3);
    assert_int_equal(at->to, HR_LEVEL_MEMORY);
    assert_within(at->time_s.value, 0.1 + (2 - pow(roof / l3_roof, 2)) * 1.6 + 0.256, 1e-3);
    hr_scaling_free(&scaling);
    hr_study_free(&study);
}

static void declines_times_that_outgrow_their_counts(void **state)
{
    (void)state;
    hr_study study = sizes_create(1, 0);
    HR_EACH (point, study.points)
        HR_EACH (time_s, point->times_s)
            *time_s = 1.25e-5 * point->size * point->size;
    hr_scaling scaling = hr_scaling_create(&study, &usual);
    assert_null(scaling.size_models.items->fit.declined);
    assert_true(isnan(scaling.size_models.items->forecasts.items[0].time_s.value));
    hr_scaling_free(&scaling);
    hr_study_free(&study);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(declines_times_that_outgrow_their_counts),
        cmocka_unit_test(names_the_part_and_the_function_that_lose_most),
        cmocka_unit_test(names_what_decides_against_pure_mpi),
        cmocka_unit_test(the_same_instructions_running_slower_are_a_cost_of_threads),
        cmocka_unit_test(a_size_makes_the_work_grow),
        cmocka_unit_test(counts_carry_a_cheap_square_far),
        cmocka_unit_test(a_stream_that_leaves_the_cache_takes_longer_to_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
