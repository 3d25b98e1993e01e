/* The live tuner's choices, on simulated regions. */
#include "wrap/tune/pacer.c" // NOLINT(bugprone-suspicious-include): it is in no library of the command

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SEEDS = 40 };

typedef struct {
    double region_s, after_s; /* the latter passes before the next call */
} cost;

typedef cost model(hr_region_setting setting, uint64_t call);

typedef struct {
    hr_tuned_region record;
    double speedup; /* of the whole run */
} outcome;

static outcome simulate(model *cost_of, uint32_t team, hr_freedom freedom, uint64_t calls,
                        uint64_t seed)
{
    outcome end = {.record = {.address = seed, .original = {team, HR_SCHEDULE_STATIC, 0}}};
    hr_pacer pacer;
    hr_pacer_init(&pacer, &end.record);
    hr_pacer_allow(&pacer, freedom);
    hr_purse purse = {.share = 0.005};
    double now_s = 0, untuned_s = 0;
    for (uint64_t call = 0; call < calls; call++) {
        assert_true(is_allowed(freedom, pacer.next));
        assert_true(!pacer.untimed || !is_change(pacer.next));
        double noise = 0.9 + 0.2 * hr_noise(seed, call);
        cost tuned = cost_of(pacer.next, call), untuned = cost_of((hr_region_setting){0}, call);
        end.record.calls++;
        if (pacer.untimed)
            pacer.untimed--;
        else
            hr_pacer_take(&pacer, &purse, now_s, now_s + tuned.region_s * noise);
        now_s += (tuned.region_s + tuned.after_s) * noise;
        untuned_s += (untuned.region_s + untuned.after_s) * noise;
    }
    end.speedup = untuned_s / now_s;
    return end;
}

/* A team costs a microsecond for each thread but the first. */
static double team_s(double work_s, hr_region_setting setting, uint32_t team)
{
    uint32_t threads = setting.threads ? setting.threads : team;
    return work_s / threads + 1e-6 * (threads - 1);
}

static cost tiny(hr_region_setting setting, uint64_t call)
{
    (void)call;
    return (cost){team_s(0.5e-6, setting, 4), 0};
}

static cost middling(hr_region_setting setting, uint64_t call)
{
    (void)call;
    return (cost){team_s(64e-6, setting, 64), 0};
}

/* The last of two threads has three quarters of the work, unless it comes in chunks. */
static cost triangle(hr_region_setting setting, uint64_t call)
{
    (void)call;
    return (cost){setting.threads ? 10e-3 : setting.chunk ? 5e-3 : 7.5e-3, 0};
}

static cost fragile(hr_region_setting setting, uint64_t call)
{
    (void)call;
    return (cost){is_change(setting) ? 160e-6 : 80e-6, 0};
}

/* One thread is quicker, but leaves the data in the wrong cache. */
static cost selfish(hr_region_setting setting, uint64_t call)
{
    (void)call;
    return setting.threads ? (cost){1e-6, 9e-6} : (cost){2e-6, 5e-6};
}

static cost growing(hr_region_setting setting, uint64_t call)
{
    return (cost){team_s(call < 20000 ? 0.5e-6 : 200e-6, setting, 2), 0};
}

static cost rarely_large(hr_region_setting setting, uint64_t call)
{
    return (cost){team_s(call % 1000 == 999 ? 20e-3 : 0.5e-6, setting, 2), 0};
}

/* Nine levels, from 300 us down. A team wins on all but the last, and by a tenth in all. */
static cost levels(hr_region_setting setting, uint64_t call)
{
    double alone_s = 300e-6 / (1 << call % 9);
    return (cost){setting.threads ? alone_s : 0.9 * alone_s + 0.2e-6, 0};
}

static const hr_freedom threads_only = {.threads = true}, all = {true, true, 1024};

static void test_tiny_region_gets_one_thread(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        outcome end = simulate(tiny, 4, threads_only, 100000, seed);
        assert_int_equal(end.record.chosen.threads, 1);
        assert_true(fabs(end.record.speedup - 3.125 / 0.5) < 0.7);
        assert_true(end.speedup > 4);
        assert_true(fabs(simulate(tiny, 4, (hr_freedom){0}, 10000, seed).speedup - 1) < 1e-9);
    }
}

/* 64 / n + n - 1 is least at 8. */
static void test_team_is_halved_while_that_helps(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        assert_int_equal(simulate(middling, 64, threads_only, 30000, seed).record.chosen.threads,
                         8);
}

static void test_uneven_loop_gets_chunks(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        outcome end = simulate(triangle, 2, all, 500, seed);
        assert_true(end.record.chosen.chunk > 0);
        assert_true(end.speedup > 1.35);
    }
}

static void test_trials_cost_little(void **state)
{
    (void)state;
    for (uint64_t calls = 1; calls < 100000; calls += calls / 4 + 1) {
        outcome end = simulate(fragile, 2, threads_only, calls, calls);
        assert_false(is_change(end.record.chosen));
        assert_true(end.speedup > 0.993);
    }
    assert_true(simulate(fragile, 2, all, 100, 0).speedup > 0.98);
}

static void test_no_gain_at_the_cost_of_other_code(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        outcome end = simulate(selfish, 2, threads_only, 100000, seed);
        assert_int_equal(end.record.chosen.threads, 0);
        assert_true(end.speedup > 0.99);
    }
}

static void test_choice_is_dropped_when_the_work_changes(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        outcome end = simulate(growing, 2, threads_only, 30000, seed);
        assert_int_equal(end.record.chosen.threads, 0);
        assert_true(end.speedup > 0.99);
        assert_true(simulate(rarely_large, 2, threads_only, 300000, seed).speedup > 0.98);
    }
}

static void test_a_cycle_of_sizes_is_not_taken_for_a_gain(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        outcome end = simulate(levels, 2, threads_only, 100000, seed);
        assert_true(end.record.duels > 0);
        assert_true(end.record.saved_s == 0);
        assert_true(end.speedup > 0.995);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny_region_gets_one_thread),
        cmocka_unit_test(test_team_is_halved_while_that_helps),
        cmocka_unit_test(test_uneven_loop_gets_chunks),
        cmocka_unit_test(test_trials_cost_little),
        cmocka_unit_test(test_a_cycle_of_sizes_is_not_taken_for_a_gain),
        cmocka_unit_test(test_no_gain_at_the_cost_of_other_code),
        cmocka_unit_test(test_choice_is_dropped_when_the_work_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
