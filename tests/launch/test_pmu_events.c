/* Hardware counters without the hardware: trees laid out like sysfs, and pages like the kernel's.
 */
#include "launch/pmu_events.h"
#include "perf_probe.h"
#include "wire/pmu_page.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TREE(name) hr_core_pmus_find(HR_TEST_DATA "/event_sources/" name)
#define MS UINT64_C(1000000)

static hr_pmu_verdict all_count(const hr_pmu_formula *formula)
{
    (void)formula;
    return HR_PMU_COUNTS;
}

static hr_pmu_verdict none_readable(const hr_pmu_formula *formula)
{
    (void)formula;
    return HR_PMU_UNREADABLE;
}

static hr_pmu_verdict no_cache_misses(const hr_pmu_formula *formula)
{
    return formula->terms[0].config == PERF_COUNT_HW_CACHE_MISSES ? HR_PMU_ABSENT : HR_PMU_COUNTS;
}

static void setting_expect(hr_pmu_system system, const char *list, const char *expected)
{
    char *setting;
    hr_error error;
    assert_true(hr_pmu_setting_make(&system, list, &setting, &error));
    assert_string_equal(setting ? setting : "", expected);
    free(setting);
}

/* perf's intel-hybrid.txt has cycles as 0x400000000 and 0x800000000 for the types 4 and 8. */
static void each_kind_of_core_gets_the_event(void **state)
{
    (void)state;
    setting_expect((hr_pmu_system){TREE("plain"), "0-23", all_count}, "cycles", "cycles 0,0,0,1,;");
    setting_expect((hr_pmu_system){TREE("hybrid"), "0-23", all_count}, "cycles,page-faults",
                   "cycles 0,17179869184,0,1,0,34359738368,0,1,;page-faults 1,2,0,1,;");
    setting_expect((hr_pmu_system){TREE("three_kinds"), "0-15", all_count}, "instructions",
                   "instructions 0,17179869185,0,1,0,42949672961,0,1,0,47244640257,0,1,;");
}

static void a_native_event_needs_its_own_kind_of_core(void **state)
{
    (void)state;
    hr_core_pmus hybrid = TREE("hybrid"), plain = TREE("plain");
    hr_pmu_formula formula = {1, {{.type = PERF_TYPE_RAW, .config = 0x01c7, .weight = 1}}};
    hr_error error;
    assert_true(hr_pmu_formula_spread(&plain, "0-23", "scalar", &formula, &error));
    assert_true(hr_pmu_formula_spread(&hybrid, "2,4-7", "scalar", &formula, &error));
    assert_int_equal(formula.count, 1);
    assert_int_equal(formula.terms[0].config, 0x01c7);
    assert_false(hr_pmu_formula_spread(&hybrid, "15-16", "scalar", &formula, &error));
    assert_non_null(strstr(error.message, "taskset -c 0-15"));
}

static void what_cannot_be_read_is_refused_or_left_out(void **state)
{
    (void)state;
    hr_pmu_system off = {TREE("plain"), "0", none_readable};
    char *setting;
    hr_error error;
    assert_false(hr_pmu_setting_make(&off, "task-clock,cycles", &setting, &error));
    assert_non_null(strstr(error.message, "cycles: this system forbids programs to read"));
    free(setting);
    setting_expect(off, NULL, "");
    setting_expect((hr_pmu_system){TREE("virtual"), "0", all_count}, NULL, "");
    setting_expect((hr_pmu_system){TREE("plain"), "0", no_cache_misses}, NULL,
                   "cycles 0,0,0,1,;instructions 0,1,0,1,;branch-misses 0,5,0,1,;");
}

/* The page of the kernel's own clock never offers rdpmc, like a counter's where that is off. */
static void the_kernel_is_asked(void **state)
{
    (void)state;
    if (!perf_is_allowed()) {
        print_message("this system forbids perf events\n");
        skip();
    }
    hr_pmu_term faults = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS};
    hr_pmu_term clock = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK};
    hr_pmu_term unknown = {.type = PERF_TYPE_SOFTWARE, .config = 9999};
    assert_int_equal(hr_pmu_formula_try(&(hr_pmu_formula){2, {faults, faults}}), HR_PMU_COUNTS);
    assert_int_equal(hr_pmu_formula_try(&(hr_pmu_formula){2, {faults, clock}}), HR_PMU_UNREADABLE);
    assert_int_equal(hr_pmu_formula_try(&(hr_pmu_formula){2, {faults, unknown}}), HR_PMU_ABSENT);
}

static uint64_t minus_1000_in_48_bits(uint32_t index)
{
    assert_int_equal(index, 2);
    return (UINT64_C(1) << 48) - 1000;
}

static void a_count_is_the_offset_and_the_signed_counter(void **state)
{
    (void)state;
    struct perf_event_mmap_page page = {
        .index = 3, .offset = 5000, .cap_user_rdpmc = 1, .pmc_width = 48};
    assert_int_equal(hr_pmu_page_count(&page, minus_1000_in_48_bits), 4000);
    page.index = 0;
    assert_int_equal(hr_pmu_page_count(&page, minus_1000_in_48_bits), 5000);
}

/* A clock of 2 GHz after 100 days, whose product with time_mult does not fit in 64 bits. */
#define NOW_NS (UINT64_C(8640000000) * MS)

static uint64_t cycles_now(void)
{
    return 2 * NOW_NS;
}

static hr_pmu_times times_of(uint64_t enabled_ms, uint64_t running_ms, uint64_t age_ms,
                             uint32_t index)
{
    struct perf_event_mmap_page page = {.index = index,
                                        .time_enabled = enabled_ms * MS,
                                        .time_running = running_ms * MS,
                                        .cap_user_time = 1,
                                        .time_shift = 31,
                                        .time_mult = 1 << 30,
                                        .time_offset = age_ms * MS - NOW_NS};
    return hr_pmu_page_times(&page, cycles_now);
}

static void the_time_since_the_page_was_written_counts(void **state)
{
    (void)state;
    hr_pmu_times on = times_of(4, 0, 4, 1), off = times_of(4, 4, 12, 0);
    hr_pmu_times always = times_of(4, 4, 9, 1), never = times_of(0, 0, 3, 0);
    assert_int_equal(hr_pmu_share(&on, 1), HR_PMU_ALWAYS / 2);
    assert_int_equal(hr_pmu_share(&off, 1), HR_PMU_ALWAYS / 4);
    assert_int_equal(hr_pmu_share(&always, 1), HR_PMU_ALWAYS);
    assert_int_equal(hr_pmu_share(&never, 1), 0);
    hr_pmu_times week = times_of(604800000, 302400000, 0, 1);
    assert_int_equal(hr_pmu_share(&week, 1), HR_PMU_ALWAYS / 2);
    struct perf_event_mmap_page narrow = {
        .cap_user_time_short = 1, .time_cycles = 0x1f0, .time_mask = 0xff, .time_mult = 1};
    assert_int_equal(hr_pmu_page_age_ns(&narrow, 0x10), 0x210);
}

/* The thread ran for 30 ms on one kind of core, slept for 5 s, and is now on the other kind. */
static void the_kinds_of_core_add_up(void **state)
{
    (void)state;
    hr_pmu_times whole[] = {times_of(30, 30, 5070, 0), times_of(90, 60, 10, 1)};
    assert_int_equal(hr_pmu_share(whole, 2), HR_PMU_ALWAYS);
    hr_pmu_times in_turns[] = {times_of(90, 35, 10, 0), times_of(30, 15, 5070, 0)};
    assert_int_equal(hr_pmu_share(in_turns, 2), HR_PMU_ALWAYS / 2);
    hr_pmu_times one_kind[] = {times_of(50, 50, 10, 1), times_of(0, 0, 9000, 0)};
    assert_int_equal(hr_pmu_share(one_kind, 2), HR_PMU_ALWAYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_core_gets_the_event),
        cmocka_unit_test(a_native_event_needs_its_own_kind_of_core),
        cmocka_unit_test(what_cannot_be_read_is_refused_or_left_out),
        cmocka_unit_test(the_kernel_is_asked),
        cmocka_unit_test(a_count_is_the_offset_and_the_signed_counter),
        cmocka_unit_test(the_time_since_the_page_was_written_counts),
        cmocka_unit_test(the_kinds_of_core_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
