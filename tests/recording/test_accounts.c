/* File I/O, marked regions and counters, from saved readings. */
#include "near.h"
#include "perf_probe.h"
#include "platform/papi_presets.h"
#include "recording/io.h"
#include "recording/user_regions.h"

#include <linux/perf_event.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MS UINT64_C(1000000)

static void reading_add(hr_recording *recording, const char *event, uint32_t thread, uint32_t share,
                        uint64_t count)
{
    HR_PUSH(recording->readings,
            (hr_reading){hr_string_copy(event), thread, HR_NO_USER_REGION, share, count});
}

static double metric(const char *key, const hr_pmu_events *events, const hr_pmu_sum *sum)
{
    for (size_t i = 0; i < HR_PMU_METRICS; i++)
        if (strcmp(hr_pmu_metric_of(i, events, sum).key, key) == 0)
            return hr_pmu_metric_of(i, events, sum).value;
    return -1;
}

/* 4 s on the wall, 2 s of them on a CPU at 3 GHz. The L1 misses were counted half of the time. */
static void metrics_follow_from_readings(void **state)
{
    (void)state;
    hr_recording recording = {0};
    HR_PUSH(
        recording.threads,
        (hr_recorded_thread){.alive_ns = 4000 * MS, .user_ns = 1500 * MS, .kernel_ns = 500 * MS});
    HR_PUSH(recording.threads, (hr_recorded_thread){0});
    reading_add(&recording, "PAPI_TOT_CYC", 0, HR_PMU_ALWAYS, 6000000000);
    reading_add(&recording, "instructions", 0, HR_PMU_ALWAYS, 9000000000);
    reading_add(&recording, "PAPI_FP_INS", 0, HR_PMU_ALWAYS, 1800000000);
    reading_add(&recording, "PAPI_LST_INS", 0, HR_PMU_ALWAYS, 4000000000);
    reading_add(&recording, "PAPI_L1_DCM", 0, HR_PMU_ALWAYS / 2, 100000000);
    reading_add(&recording, "PAPI_L2_TCM", 0, HR_PMU_ALWAYS, 50000000);
    reading_add(&recording, "instructions", 1, 0, 0);
    hr_pmu_events events = hr_pmu_events_of(&recording);
    hr_pmu_sum *sums = hr_pmu_by_thread(&recording, &events);
    assert_int_equal(events.count, 6);
    assert_near(events.least_share, 0.5);
    assert_near(metric("instructions_per_cycle", &events, sums), 1.5);
    assert_near(metric("clock_hz", &events, sums), 3e9);
    assert_near(metric("fp_instruction_fraction", &events, sums), 0.2);
    assert_near(metric("l1_data_hit_rate", &events, sums), 0.95);
    assert_near(metric("l2_fill_bytes_per_s", &events, sums), 1.6e9);
    assert_near(metric("fp_instructions_per_cpu_s", &events, sums), 9e8);
    assert_near(metric("fp_instructions_per_s", &events, sums), 4.5e8);
    assert_near(metric("instructions_per_s", &events, sums), 2.25e9);
    assert_near(metric("cpus_utilised", &events, sums), 0.5);
    assert_true(isnan(metric("l1_data_miss_ratio", &events, sums)));
    assert_true(isnan(sums[1].counts[1]));
    free(sums);
    hr_recording_free(&recording);
}

/* Two threads count 6e9 instructions in 3 s. A third, which had no turn, runs for `missed_ms`. */
static hr_pmu_sum total_beside_a_missed_thread(uint64_t missed_ms)
{
    hr_recording recording = {0};
    HR_PUSH(recording.threads, (hr_recorded_thread){.user_ns = missed_ms * MS});
    HR_PUSH(recording.threads, (hr_recorded_thread){.user_ns = 2000 * MS});
    HR_PUSH(recording.threads, (hr_recorded_thread){.user_ns = 1000 * MS});
    reading_add(&recording, "instructions", 0, 0, 0);
    reading_add(&recording, "instructions", 1, HR_PMU_ALWAYS / 4, 1250000000);
    reading_add(&recording, "instructions", 2, HR_PMU_ALWAYS, 1000000000);
    hr_pmu_events events = hr_pmu_events_of(&recording);
    hr_pmu_sum *sums = hr_pmu_by_thread(&recording, &events);
    hr_pmu_sum total = hr_pmu_total(&recording, sums);
    assert_true(isnan(sums[0].counts[0]));
    free(sums);
    hr_recording_free(&recording);
    return total;
}

static void a_thread_with_no_turn_gets_the_others_rate(void **state)
{
    (void)state;
    assert_near(total_beside_a_missed_thread(0).counts[0], 6e9);
    hr_pmu_sum total = total_beside_a_missed_thread(1000);
    assert_near(total.counts[0], 8e9);
    assert_near(hr_pmu_filled_share(&total), 0.25);
    assert_true(isnan(total_beside_a_missed_thread(3001).counts[0]));
}

static void postfix_formulas_become_weights(void **state)
{
    (void)state;
    hr_pmu_formula formula = {.count = 3};
    assert_true(hr_papi_postfix_weigh("N0|N1|2|*|+|4|N2|N0|+|*|-|", &formula));
    assert_int_equal(formula.terms[0].weight, -3);
    assert_int_equal(formula.terms[1].weight, 2);
    assert_int_equal(formula.terms[2].weight, -4);
    const char *const refused[] = {"N0|N1|/|", "N0|N1|*|", "N0|1|+|", "N3|",
                                   "+|",       "N0|N1|",   "N",       ""};
    for (size_t i = 0; i < HR_LENGTH(refused); i++)
        assert_false(hr_papi_postfix_weigh(refused[i], &formula));
}

/* Intel's FP_ARITH_INST_RETIRED is event 0xc7, with a mask for each width of doubles. */
static void a_preset_resolves_for_a_named_processor(void **state)
{
    (void)state;
    setenv("LIBPFM_FORCE_PMU", "skl", 1);
    hr_pmu_formula formula;
    hr_error error;
    if (!perf_is_allowed()) {
        print_message("this system forbids perf events\n");
        skip();
    }
    if (!hr_papi_resolve("PAPI_DP_OPS", &formula, &error)) {
        print_message("%s\n", error.message);
        assert_non_null(strstr(error.message, "needs PAPI"));
        skip();
    }
    const uint64_t configs[] = {0x01c7, 0x04c7, 0x10c7, 0x40c7};
    assert_int_equal(formula.count, HR_LENGTH(configs));
    for (size_t i = 0; i < HR_LENGTH(configs); i++) {
        assert_int_equal(formula.terms[i].type, PERF_TYPE_RAW);
        assert_int_equal(formula.terms[i].config & 0xffff, configs[i]);
        assert_int_equal(formula.terms[i].weight, 1 << i);
    }
}

static void use_add(hr_recording *recording, const char *name, uint32_t thread, uint32_t parent,
                    hr_user_region_sums sums)
{
    HR_PUSH(recording->region_uses,
            (hr_user_region_use){hr_string_copy(name), thread, parent, 1, sums, false});
}

static void regions_join_over_threads_in_tree_order(void **state)
{
    (void)state;
    hr_recording recording = {0};
    use_add(&recording, "setup", 0, HR_NO_USER_REGION, (hr_user_region_sums){.time_ns = 100 * MS});
    use_add(&recording, "step", 0, HR_NO_USER_REGION,
            (hr_user_region_sums){.time_ns = 500 * MS, .flops = 30});
    use_add(&recording, "halo", 0, 1, (hr_user_region_sums){.time_ns = 50 * MS});
    use_add(&recording, "step", 1, HR_NO_USER_REGION,
            (hr_user_region_sums){.time_ns = 400 * MS, .flops = 20});
    use_add(&recording, "force", 1, 3, (hr_user_region_sums){.time_ns = 300 * MS});
    use_add(&recording, "halo", 0, 0, (hr_user_region_sums){.time_ns = 10 * MS});
    hr_user_regions regions = hr_user_regions_find(&recording);
    const char *const names[] = {"step", "force", "halo", "setup", "halo"};
    const uint32_t parents[] = {HR_NO_USER_REGION, 0, 0, HR_NO_USER_REGION, 3};
    assert_int_equal(regions.count, HR_LENGTH(names));
    for (size_t i = 0; i < HR_LENGTH(names); i++) {
        assert_string_equal(regions.items[i].name, names[i]);
        assert_int_equal(regions.items[i].parent, parents[i]);
    }
    assert_near(regions.items[0].time_s, 0.9);
    assert_near(regions.items[0].own_s, 0.55);
    assert_near(regions.items[0].flops_per_s, 100);
    hr_user_regions_free(&regions);
    hr_recording_free(&recording);
}

/* 900 instructions take 90 ms, so the 100 logged ones stand for 10 ms and not 60. */
static void logging_is_taken_out_of_a_region_and_its_parent(void **state)
{
    (void)state;
    hr_recording recording = {0};
    use_add(&recording, "outer", 0, HR_NO_USER_REGION,
            (hr_user_region_sums){350 * MS, 0, 0, 1001, 60 * MS, 100});
    use_add(&recording, "inner", 0, 0, (hr_user_region_sums){150 * MS, 0, 0, 1000, 60 * MS, 100});
    hr_user_regions regions = hr_user_regions_find(&recording);
    assert_near(regions.items[0].time_s, 0.3);
    assert_near(regions.items[1].time_s, 0.1);
    assert_near(regions.items[1].measured_s, 0.15);
    hr_user_regions_free(&regions);
    hr_recording_free(&recording);
}

static void merged_files_stay_bounded_and_keep_their_totals(void **state)
{
    (void)state;
    hr_recording recording = {0};
    for (uint64_t i = 0; i < 12000; i++)
        HR_PUSH(recording.files, (hr_file_use){hr_string_format("/data/%d", (int)(i % 6000)),
                                               {.calls = {1}, .time_ns = {i % 6000}}});
    hr_io_merge(&recording);
    assert_int_equal(recording.files.count, 5001);
    assert_string_equal(recording.files.items[0].path, HR_IO_OTHER_FILES);
    assert_int_equal(recording.files.items[0].counts.time_ns[HR_IO_READ], 999 * 1000);
    assert_string_equal(recording.files.items[1].path, "/data/5999");
    assert_int_equal(hr_io_total(&recording).calls[HR_IO_READ], 12000);
    hr_recording_free(&recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metrics_follow_from_readings),
        cmocka_unit_test(a_thread_with_no_turn_gets_the_others_rate),
        cmocka_unit_test(postfix_formulas_become_weights),
        cmocka_unit_test(a_preset_resolves_for_a_named_processor),
        cmocka_unit_test(regions_join_over_threads_in_tree_order),
        cmocka_unit_test(logging_is_taken_out_of_a_region_and_its_parent),
        cmocka_unit_test(merged_files_stay_bounded_and_keep_their_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
