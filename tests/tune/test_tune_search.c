/* The search, on simulated programs whose true times are known. */
#include "base/numbers/noise.h"
#include "tune/scores.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { AXES = 3, MOST = 4096, SEEDS = 200, EXHAUSTIVE_REPEATS = 3 };

typedef struct program program;
struct program {
    hr_search_axis axes[AXES];
    double (*time_s)(const program *self, const uint32_t *levels);
    double noise, drift; /* the spread of a run, and the swing of the machine's speed */
    size_t interrupt_at;
    uint64_t seed;
    size_t runs, count;
    uint32_t levels[MOST * AXES];
};

static double true_s(const program *self, size_t candidate)
{
    return self->time_s(self, self->levels + candidate * AXES);
}

/* From 0 to 1, and fixed for the program. */
static double trait(const program *self, uint64_t which)
{
    return hr_noise(self->seed, 1000000 + which);
}

static hr_search_timing run(void *context, size_t candidate, double limit_s, hr_search_stage stage)
{
    (void)stage;
    program *self = context;
    if (++self->runs == self->interrupt_at)
        return (hr_search_timing){.outcome = HR_RUN_INTERRUPTED};
    double normal = sqrt(-2 * log(1 - hr_noise(self->seed, 2 * self->runs))) *
                    cos(2 * M_PI * hr_noise(self->seed, 2 * self->runs + 1));
    double speed = self->drift * sin((double)self->runs / 10 + 6 * trait(self, 99));
    double time_s = true_s(self, candidate) * exp(self->noise * normal + speed);
    if (isnan(time_s))
        return (hr_search_timing){.outcome = HR_RUN_FAILED, .time_s = NAN, .wall_s = 0.01};
    if (limit_s > 0 && time_s > limit_s)
        return (hr_search_timing){.outcome = HR_RUN_CUT, .time_s = NAN, .wall_s = limit_s};
    return (hr_search_timing){.outcome = HR_RUN_ENDED, .time_s = time_s, .wall_s = time_s};
}

static hr_search_result search(program *self, uint64_t seed, double budget_s)
{
    self->seed = seed;
    self->runs = 0;
    self->count = (size_t)self->axes[0].levels * self->axes[1].levels * self->axes[2].levels;
    for (size_t i = 0; i < self->count; i++)
        for (size_t axis = 0, rest = i; axis < AXES; rest /= self->axes[axis++].levels)
            self->levels[i * AXES + axis] = (uint32_t)(rest % self->axes[axis].levels);
    hr_search_space space = {self->axes, AXES, self->count, self->levels, 0};
    return hr_search(&space, (hr_search_request){run, self, budget_s, 6});
}

static double offset(const program *self, const uint32_t *levels, size_t axis)
{
    return levels[axis] / (self->axes[axis].levels - 1.0) - trait(self, axis);
}

/* Each axis has its own best, and the last is a set of names. */
static double bowl_s(const program *self, const uint32_t *levels)
{
    return 10 * exp(2 * pow(offset(self, levels, 0), 2) + fabs(offset(self, levels, 1)) +
                    0.3 * trait(self, 10 + levels[2]));
}

/* Two sides of a tile, whose product must fit a cache: no move along one axis follows the valley.
 */
static double valley_s(const program *self, const uint32_t *levels)
{
    double x = offset(self, levels, 0), y = offset(self, levels, 1);
    return 10 * exp(0.8 * fabs(x + y) + 0.2 * fabs(x - y) + 0.1 * trait(self, 10 + levels[2]));
}

static double flat_s(const program *self, const uint32_t *levels)
{
    (void)self, (void)levels;
    return 10;
}

/* The fastest would be at level 5, but from 4 up the program fails. */
static double failing_s(const program *self, const uint32_t *levels)
{
    (void)self;
    return levels[0] >= 4 ? NAN : 10.0 - levels[0] + levels[1];
}

/* Requires that so many of the searches come within 3%, and all within a third of the time. */
static void quality_require(program *self, double share)
{
    int close = 0, covered = 0, tested = 0;
    double cost = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        hr_search_result result = search(self, seed, 0);
        double least_s = INFINITY, exhaustive_s = 0;
        for (size_t i = 0; i < self->count; i++) {
            least_s = fmin(least_s, true_s(self, i));
            exhaustive_s += EXHAUSTIVE_REPEATS * true_s(self, i);
        }
        close += true_s(self, result.chosen) <= 1.03 * least_s;
        cost += result.spent_s / exhaustive_s / SEEDS;
        double gain = true_s(self, 0) / true_s(self, result.best);
        tested += result.pairs > 0;
        covered += result.confirmed_low <= gain && gain <= result.confirmed_high;
        hr_search_result_free(&result);
    }
    print_message("%d of %d within 3%%, in %.2f of the time; %d of %d intervals hold the gain\n",
                  close, SEEDS, cost, covered, tested);
    assert_true(close >= share * SEEDS);
    assert_true(cost < 1.0 / 3);
    assert_true(covered >= 0.85 * tested);
}

static void test_axes_apart(void **state)
{
    (void)state;
    quality_require(&(program){{{6, true}, {4, true}, {3, false}}, bowl_s, .noise = 0.02}, 0.95);
}

static void test_axes_that_interact(void **state)
{
    (void)state;
    quality_require(&(program){{{6, true}, {6, true}, {2, false}}, valley_s, .noise = 0.02}, 0.9);
}

static void test_long_axis(void **state)
{
    (void)state;
    quality_require(&(program){{{64, true}, {4, true}, {2, false}}, bowl_s, .noise = 0.02}, 0.95);
}

static void test_noisy_drifting_machine(void **state)
{
    (void)state;
    program noisy = {{{6, true}, {4, true}, {3, false}}, bowl_s, .noise = 0.05, .drift = 0.15};
    quality_require(&noisy, 0.75);
}

/* The search always finds a lucky one. A one-sided 2.5% of them pass by chance. */
static void test_luck_is_no_gain(void **state)
{
    (void)state;
    program flat = {{{4, true}, {3, true}, {2, false}}, flat_s, .noise = 0.05};
    int claimed = 0, predicted = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        hr_search_result result = search(&flat, seed, 0);
        claimed += result.chosen != 0;
        predicted += result.predicted > 1;
        assert_int_equal(result.chosen != 0, result.verdict == HR_GAIN_CONFIRMED);
        hr_search_result_free(&result);
    }
    assert_true(predicted > SEEDS / 2);
    assert_true(claimed <= SEEDS / 20);
}

static void test_failures_are_never_chosen(void **state)
{
    (void)state;
    program failing = {{{6, true}, {2, true}, {1, false}}, failing_s, .noise = 0};
    hr_search_result result = search(&failing, 0, 0);
    assert_int_equal(result.chosen, 3);
    assert_int_equal(result.scores[4].outcome, HR_RUN_FAILED);
    assert_true(fabs(result.confirmed - 10.0 / 7) < 1e-6);
    assert_true(fabs(result.predicted - 10.0 / 7) < 1e-6);
    hr_search_result_free(&result);
}

static void test_budget_and_interruption(void **state)
{
    (void)state;
    program bowl = {{{6, true}, {4, true}, {3, false}}, bowl_s, .noise = 0.02};
    hr_search_result result = search(&bowl, 1, 60);
    double searched_s = 0;
    HR_EACH (taken, result.runs) {
        assert_true(taken->stage == HR_STAGE_CONFIRM || searched_s < 60);
        searched_s += taken->timing.wall_s;
    }
    assert_true(result.is_out_of_time);
    hr_search_result_free(&result);

    result = search(&bowl, 1, 0);
    size_t all_runs = bowl.runs;
    hr_search_result_free(&result);
    for (bowl.interrupt_at = 1; bowl.interrupt_at <= all_runs; bowl.interrupt_at++) {
        result = search(&bowl, 1, 0);
        assert_int_equal(bowl.runs, bowl.interrupt_at);
        assert_int_equal(result.verdict, HR_GAIN_UNTESTED);
        assert_int_equal(result.chosen, 0);
        hr_search_result_free(&result);
    }
}

/* Logarithms of the ratios: 0.1, 0.2, 0.3. Their mean's error is 0.1 / sqrt(3), and t is 4.303. */
static void test_interval_by_hand(void **state)
{
    (void)state;
    hr_search_result result = {0};
    for (int pair = 1; pair <= 3; pair++) {
        HR_PUSH(result.runs, (hr_search_run){0, HR_STAGE_CONFIRM, 0, {.time_s = exp(0.1 * pair)}});
        HR_PUSH(result.runs, (hr_search_run){7, HR_STAGE_CONFIRM, 0, {.time_s = 1}});
    }
    hr_gain_test(&result, 0);
    assert_true(fabs(log(result.confirmed) - 0.2) < 1e-6);
    assert_true(fabs(0.2 - log(result.confirmed_low) - 0.24841) < 1e-4);
    assert_int_equal(result.verdict, HR_GAIN_WITHIN_NOISE);
    hr_search_result_free(&result);
}

/* The start takes 10 s, of which other work takes `*context`. Its one rival takes 7 s. */
static hr_search_timing loaded_run(void *context, size_t candidate, double limit_s,
                                   hr_search_stage stage)
{
    (void)limit_s, (void)stage;
    hr_load load = {.lost_s = *(double *)context, .is_disturbed = true};
    return candidate ? (hr_search_timing){.time_s = 7, .wall_s = 7}
                     : (hr_search_timing){.time_s = 10, .wall_s = 10, .load = load};
}

static void test_other_work_is_no_gain(void **state)
{
    (void)state;
    hr_search_space space = {&(hr_search_axis){2, false}, 1, 2, (uint32_t[]){0, 1}, 0};
    hr_search_result result =
        hr_search(&space, (hr_search_request){loaded_run, &(double){4}, 0, 6});
    assert_true(result.verdict == HR_GAIN_DISTURBED && result.chosen == 0);
    assert_true(isnan(result.predicted) && isnan(result.confirmed));
    hr_search_result_free(&result);
    result = hr_search(&space, (hr_search_request){loaded_run, &(double){2}, 0, 6});
    assert_true(result.verdict == HR_GAIN_CONFIRMED && result.is_lower_limit);
    assert_true(fabs(result.confirmed - 8.0 / 7) < 1e-9);
    hr_search_result_free(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_axes_apart),
        cmocka_unit_test(test_axes_that_interact),
        cmocka_unit_test(test_long_axis),
        cmocka_unit_test(test_noisy_drifting_machine),
        cmocka_unit_test(test_luck_is_no_gain),
        cmocka_unit_test(test_failures_are_never_chosen),
        cmocka_unit_test(test_budget_and_interruption),
        cmocka_unit_test(test_other_work_is_no_gain),
        cmocka_unit_test(test_interval_by_hand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
