/* Look-ups and the reading of latency curves, against arithmetic done by hand. */
#include "machine/levels.h"
#include "near.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

static void roofs_between_measured_thread_counts(void **state)
{
    (void)state;
    hr_machine m = hr_machine_unknown();
    HR_PUSH(m.bandwidths, (hr_bandwidth){HR_LEVEL_MEMORY, HR_STREAM_LOAD, 16, 50, 0});
    HR_PUSH(m.bandwidths, (hr_bandwidth){HR_LEVEL_MEMORY, HR_STREAM_LOAD, 1, 10, 0});
    HR_PUSH(m.bandwidths, (hr_bandwidth){HR_LEVEL_MEMORY, HR_STREAM_COPY, 1, 12, 0});
    HR_PUSH(m.bandwidths, (hr_bandwidth){HR_LEVEL_MEMORY, HR_STREAM_COPY, 16, 40, 0});
    HR_PUSH(m.bandwidths, (hr_bandwidth){HR_LEVEL_L2, HR_STREAM_COPY, 4, 400, 0});
    assert_true(hr_machine_bandwidth(&m, HR_LEVEL_MEMORY, 1) == 12);
    assert_true(hr_machine_bandwidth(&m, HR_LEVEL_MEMORY, 3) == 36);
    assert_true(hr_machine_bandwidth(&m, HR_LEVEL_MEMORY, 8) == 50);
    assert_true(hr_machine_bandwidth(&m, HR_LEVEL_MEMORY, 99) == 50);
    assert_true(hr_machine_bandwidth(&m, HR_LEVEL_L2, 1) == 100);
    assert_true(isnan(hr_machine_bandwidth(&m, HR_LEVEL_L3, 1)));
    hr_machine_free(&m);
}

static void the_compute_roof_and_the_ridge(void **state)
{
    (void)state;
    hr_machine m = hr_machine_unknown();
    HR_PUSH(m.bandwidths, (hr_bandwidth){HR_LEVEL_MEMORY, HR_STREAM_TRIAD, 1, 5.9e9, 0});
    HR_PUSH(m.peaks, (hr_peak){HR_FP_F64, HR_WIDTH_128, HR_PEAK_MUL_ADD, 1, 6.8e9});
    assert_within(hr_machine_ridge(&m, HR_FP_F64, HR_LEVEL_MEMORY, 1), 1.15, 0.005);
    HR_PUSH(m.peaks, (hr_peak){HR_FP_F64, HR_WIDTH_256, HR_PEAK_FMA, 1, 20e9});
    HR_PUSH(m.peaks, (hr_peak){HR_FP_F64, HR_WIDTH_256, HR_PEAK_FMA_ADD, 1, 30e9});
    assert_true(hr_machine_compute_roof(&m, HR_FP_F64, 1) == 20e9);
    assert_true(isnan(hr_machine_compute_roof(&m, HR_FP_F32, 1)));
    hr_machine_free(&m);
}

static void flops_per_cycle_survive_a_wandering_clock(void **state)
{
    (void)state;
    assert_true(hr_flops_per_cycle_infer(98e9, 3e9, 8) == 32);
    assert_true(hr_flops_per_cycle_infer(70e9, 3e9, 8) == 32); /* slowed by wide instructions */
    assert_true(hr_flops_per_cycle_infer(47e9, 3e9, 8) == 16);
}

/* A curve of sharp steps, with latencies of 1, 4, 15 and 100 ns.
 * An L3 of 0 is none. */
static hr_machine machine_make(size_t reported_l3_bytes, size_t true_l3_bytes, size_t end_bytes)
{
    hr_machine m = hr_machine_unknown();
    m.caches[HR_LEVEL_L1].size_bytes = 32 * KIB;
    m.caches[HR_LEVEL_L2].size_bytes = 512 * KIB;
    m.caches[HR_LEVEL_L3].size_bytes = reported_l3_bytes;
    for (size_t bytes = 4 * KIB; bytes <= end_bytes;
         bytes = bytes & (bytes - 1) ? bytes / 3 * 4 : bytes / 2 * 3) {
        double ns = bytes <= 32 * KIB        ? 1
                    : bytes <= 512 * KIB     ? 4
                    : bytes <= true_l3_bytes ? 15
                                             : 100;
        HR_PUSH(m.curve, (hr_curve_point){bytes, NAN, ns * 1e-9});
    }
    return m;
}

static void levels_expect(hr_machine m, size_t l3_bytes, bool has_memory)
{
    hr_levels_find(&m);
    assert_int_equal(m.caches[HR_LEVEL_L1].effective_bytes, 32 * KIB);
    assert_int_equal(m.caches[HR_LEVEL_L2].effective_bytes, 512 * KIB);
    assert_int_equal(m.caches[HR_LEVEL_L3].effective_bytes, l3_bytes);
    assert_true(fabs(m.latency_s[HR_LEVEL_L2] - 4e-9) < 1e-12);
    assert_int_equal(isnan(m.latency_s[HR_LEVEL_L3]) != 0, !l3_bytes);
    assert_int_equal(m.latency_s[HR_LEVEL_MEMORY] > 99e-9, has_memory);
    assert_int_equal(!isnan(m.latency_s[HR_LEVEL_MEMORY]), has_memory);
    hr_machine_free(&m);
}

static void the_curve_overrules_the_caches_reported(void **state)
{
    (void)state;
    levels_expect(machine_make(32 * MIB, 32 * MIB, 256 * MIB), 32 * MIB, true);
    levels_expect(machine_make(256 * MIB, 6 * MIB, 1024 * MIB), 6 * MIB, true); /* strangers */
    levels_expect(machine_make(16 * MIB, 96 * MIB, 256 * MIB), 96 * MIB, true);
    levels_expect(machine_make(0, 8 * MIB, 256 * MIB), 8 * MIB, true);
    levels_expect(machine_make(16 * MIB, 0, 256 * MIB), 0, true);
}

static void a_curve_that_ends_in_a_cache_shows_no_memory(void **state)
{
    (void)state;
    levels_expect(machine_make(32 * MIB, 32 * MIB, 16 * MIB), 16 * MIB, false);
}

static void noise_and_the_tlb_make_no_level(void **state)
{
    (void)state;
    hr_machine m = machine_make(32 * MIB, 32 * MIB, 1024 * MIB);
    HR_EACH (point, m.curve) {
        size_t bytes = point->working_set_bytes;
        point->latency_s *= bytes == 16 * KIB || bytes == 4 * MIB ? 3 : 1;
        point->latency_s *= bytes > 512 * KIB && bytes < 2 * MIB ? 0.66 : 1; /* a slow climb */
        point->latency_s *= bytes > 8 * MIB ? 1.6 : 1;
        point->latency_s *= bytes > 256 * MIB ? 2.5 : 1;
    }
    levels_expect(m, 32 * MIB, true);
}

static void working_sets_lie_between_the_levels(void **state)
{
    (void)state;
    hr_machine m = hr_machine_unknown();
    m.caches[HR_LEVEL_L1].effective_bytes = 32 * KIB;
    m.caches[HR_LEVEL_L2].effective_bytes = MIB;
    m.caches[HR_LEVEL_L3].effective_bytes = 32 * MIB;
    assert_int_equal(hr_levels_working_set(&m, HR_LEVEL_L1, 1, (int[]){1, 1, 1}), 16 * KIB);
    assert_int_equal(hr_levels_working_set(&m, HR_LEVEL_L2, 1, (int[]){1, 1, 1}), 256 * KIB);
    assert_int_equal(hr_levels_working_set(&m, HR_LEVEL_L3, 1, (int[]){1, 1, 1}), 8 * MIB);
    /* Siblings halve a core's caches, and all threads share the L3. */
    assert_int_equal(hr_levels_working_set(&m, HR_LEVEL_L1, 8, (int[]){4, 4, 1}), 8 * KIB);
    assert_int_equal(hr_levels_working_set(&m, HR_LEVEL_L3, 8, (int[]){4, 4, 1}), 2 * MIB);
    assert_int_equal(hr_levels_working_set(&m, HR_LEVEL_L3, 32, (int[]){32, 32, 1}), 1792 * KIB);
    assert_int_equal(hr_levels_working_set(&m, HR_LEVEL_L3, 128, (int[]){128, 128, 1}), 0);
}

static void a_last_cache_near_its_reported_size_takes_it(void **state)
{
    (void)state;
    static const size_t measured_and_kept[][2] = {{0, 0}, {12, 12}, {16, 32}, {24, 32}, {48, 48}};
    for (size_t i = 0; i < HR_LENGTH(measured_and_kept); i++) {
        hr_machine m = hr_machine_unknown();
        m.caches[HR_LEVEL_L3] =
            (hr_cache){.size_bytes = 32 * MIB, .effective_bytes = measured_and_kept[i][0] * MIB};
        hr_levels_settle(&m);
        assert_int_equal(m.caches[HR_LEVEL_L3].effective_bytes, measured_and_kept[i][1] * MIB);
    }
}

static hr_machine two_core_machine(double alone, double together)
{
    hr_machine m = hr_machine_unknown();
    m.threads = 2;
    HR_PUSH(m.bandwidths, (hr_bandwidth){HR_LEVEL_MEMORY, HR_STREAM_LOAD, 1, alone, 0});
    HR_PUSH(m.bandwidths, (hr_bandwidth){HR_LEVEL_MEMORY, HR_STREAM_LOAD, 2, together, 0});
    return m;
}

static void a_much_higher_memory_roof_is_kept(void **state)
{
    (void)state;
    hr_machine low = two_core_machine(60, 68), high = two_core_machine(70, 135);
    hr_machine alike = two_core_machine(70, 75);
    assert_false(hr_levels_keep_best(&high, &low));
    assert_false(hr_levels_keep_best(&low, &alike));
    assert_true(hr_levels_keep_best(&low, &high));
    assert_true(hr_machine_bandwidth(&low, HR_LEVEL_MEMORY, 2) == 135);
    assert_true(hr_machine_bandwidth(&low, HR_LEVEL_MEMORY, 1) == 60);
    hr_machine_free(&low);
    hr_machine_free(&high);
    hr_machine_free(&alike);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roofs_between_measured_thread_counts),
        cmocka_unit_test(the_compute_roof_and_the_ridge),
        cmocka_unit_test(flops_per_cycle_survive_a_wandering_clock),
        cmocka_unit_test(the_curve_overrules_the_caches_reported),
        cmocka_unit_test(a_curve_that_ends_in_a_cache_shows_no_memory),
        cmocka_unit_test(noise_and_the_tlb_make_no_level),
        cmocka_unit_test(working_sets_lie_between_the_levels),
        cmocka_unit_test(a_last_cache_near_its_reported_size_takes_it),
        cmocka_unit_test(a_much_higher_memory_roof_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
