#include "compare/compare.h"
#include "sketch.h"

static void student_tails_match_closed_forms_and_tables(void **state)
{
    (void)state;
    for (int step = 0; step < 12; step++) {
        double t = 0.05 * pow(2, step);
        assert_close(hr_student_tails(t, 1), 1 - 2 / M_PI * atan(t), 1e-7);
        assert_close(hr_student_tails(-t, 2), 1 - t / sqrt(2 + t * t), 1e-7);
    }
    assert_close(hr_student_tails(2.228139, 10), 0.05, 1e-5);
    assert_close(hr_student_tails(2.580755, 1000), 0.01, 1e-5);
    assert_close(hr_student_tails(1.959964, INFINITY), 0.05, 1e-5);
}

static hr_estimate estimate_of(const double *values, int runs)
{
    hr_estimate estimate = {.runs = runs, .sampling_variance = NAN};
    for (int i = 0; i < runs; i++)
        hr_series_add(&estimate.series, values[i], i + 1);
    return estimate;
}

static void repeated_runs_get_welchs_test(void **state)
{
    (void)state;
    hr_estimate low = estimate_of((double[]){1, 2, 3}, 3);
    hr_change change = hr_change_test(low, estimate_of((double[]){4, 5, 6}, 3));
    assert_close(change.error, 2.776445 * sqrt(2.0 / 3), 1e-5); /* 4 degrees of freedom */
    assert_int_equal(change.verdict, HR_ROSE);
    change = hr_change_test(low, estimate_of((double[]){4, 4, 4}, 3));
    assert_close(change.error, 4.302653 * sqrt(1.0 / 3), 1e-5); /* only 2 */
    assert_int_equal(change.verdict, HR_WITHIN_NOISE);
    hr_estimate single = estimate_of((double[]){9}, 1);
    change = hr_change_test(single, low);
    assert_close(change.error, 4.302653 * sqrt(1 + 1.0 / 3), 1e-5);
    assert_int_equal(change.verdict, HR_FELL);
    assert_int_equal(hr_change_test(single, single).verdict, HR_UNTESTED);
}

static double normal_draw(unsigned short *seed)
{
    double radius = sqrt(-2 * log(1 - erand48(seed)));
    return radius * cos(2 * M_PI * erand48(seed));
}

static void noise_alone_is_seldom_called_a_change(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    static const int runs[][2] = {{3, 3}, {5, 5}, {1, 5}};
    for (size_t k = 0; k < HR_LENGTH(runs); k++) {
        int alarms = 0;
        for (int trial = 0; trial < 4000; trial++) {
            double values[10];
            for (size_t i = 0; i < HR_LENGTH(values); i++)
                values[i] = 10 + normal_draw(seed);
            alarms +=
                hr_change_test(estimate_of(values, runs[k][0]), estimate_of(values + 5, runs[k][1]))
                    .verdict != HR_WITHIN_NOISE;
        }
        assert_in_range(alarms, 100, 240);
    }
}

/* The steps are 0.0125, 0.025, 0.0375 and 0.05. */
static void many_tests_are_screened(void **state)
{
    (void)state;
    hr_change changes[] = {{.p_value = 0.04, .verdict = HR_ROSE},
                           {.p_value = 0.02, .verdict = HR_ROSE},
                           {.p_value = 0.9, .verdict = HR_WITHIN_NOISE},
                           {.p_value = 0.015, .verdict = HR_FELL}};
    hr_changes_screen((hr_change *[]){changes, changes + 1, changes + 2, changes + 3}, 4);
    assert_int_equal(changes[0].verdict, HR_WITHIN_NOISE);
    assert_int_equal(changes[1].verdict, HR_ROSE);
    assert_int_equal(changes[3].verdict, HR_FELL);
}

typedef struct {
    hr_side sides[HR_SIDES];
    hr_comparison comparison;
} fixture;

static int fixture_create(void **state)
{
    *state = hr_allocate(1, sizeof(fixture));
    return 0;
}

static int fixture_free(void **state)
{
    fixture *f = *state;
    hr_comparison_free(&f->comparison);
    hr_side_free(&f->sides[HR_A]);
    hr_side_free(&f->sides[HR_B]);
    free(f);
    return 0;
}

/* Frees the sketch. */
static void run_add(fixture *f, int side, sketch *s)
{
    hr_profile profile = hr_profile_create(&s->recording, &s->machine);
    hr_side_add(&f->sides[side], &profile, side ? "b" : "a");
    hr_profile_free(&profile);
    sketch_free(s);
}

static void timed_kernel(sketch *s, const char *name, uint64_t trips, double time_s)
{
    sketch_sample(s, sketch_kernel(s, name, ADDSD JNE, trips), 0, HR_TIME_COUNTED, time_s);
}

static const hr_difference *function_find(const fixture *f, int side, const char *name)
{
    HR_EACH (function, f->comparison.functions) {
        const hr_side_entry *entry = (*function)->pair.of[side];
        if (entry && strcmp(hr_side_text(&f->sides[side], entry->name), name) == 0)
            return *function;
    }
    fail_msg("no function %s", name);
    abort();
}

static double flops_of(const fixture *f, const hr_difference *row, int side)
{
    return hr_difference_mean(&f->comparison, row, side, HR_METRIC_FLOPS);
}

static void functions_match_across_binaries(void **state)
{
    fixture *f = *state;
    sketch a = sketch_create(1), b = sketch_create(1);
    const char *const before[] = {"moved", "ns::f(int (*)(), float)", "g(int)", "g(char)", "old"};
    const char *const after[] = {"fresh", "g(long)", "ns::f(double) const", "moved"};
    sketch_module(&b, "/bin/other");
    for (size_t i = 0; i < HR_LENGTH(before); i++)
        sketch_kernel(&a, before[i], ADDSD JNE, 10 + i);
    for (size_t i = 0; i < HR_LENGTH(after); i++)
        sketch_kernel(&b, after[i], ADDSD JNE, 20 + i);
    run_add(f, HR_A, &a);
    run_add(f, HR_B, &b);
    f->comparison = hr_comparison_create(f->sides);
    assert_int_equal(f->comparison.functions.count, 7);
    assert_near(flops_of(f, function_find(f, HR_A, "moved"), HR_B), 23);
    assert_near(flops_of(f, function_find(f, HR_A, before[1]), HR_B), 22);
    assert_int_equal(hr_difference_presence(&f->comparison, function_find(f, HR_A, "old")),
                     HR_GONE);
    /* Either overload could have become it. */
    assert_int_equal(hr_difference_presence(&f->comparison, function_find(f, HR_B, "g(long)")),
                     HR_NEW);
}

static void nameless_code_is_pooled_unless_the_build_is_the_same(void **state)
{
    fixture *f = *state;
    for (int side = 0; side < HR_SIDES; side++) {
        sketch s = sketch_create(1);
        const char *const builds[] = {"aa", side ? "b2" : "b1"}, *const paths[] = {"/x", "/y"};
        for (size_t i = 0; i < 2; i++) {
            hr_recording_module(&s.recording, paths[i], builds[i]);
            s.address = 0x1000;
            sketch_kernel(&s, "", ADDSD JNE, side ? 30 : 10);
            sketch_kernel(&s, "", ADDSD JNE, 5);
        }
        run_add(f, side, &s);
    }
    f->comparison = hr_comparison_create(f->sides);
    assert_int_equal(f->comparison.functions.count, 3);
    assert_near(flops_of(f, function_find(f, HR_A, "x+0x1000"), HR_B), 30);
    assert_near(flops_of(f, function_find(f, HR_A, "[unnamed code in y]"), HR_A), 15);
    assert_near(flops_of(f, function_find(f, HR_A, "[unnamed code in y]"), HR_B), 35);
}

static void loop_at(sketch *s, uint32_t line, uint64_t trips)
{
    sketch_line(s, sketch_block(s, NOP, 1), sketch_place(s, "a.c", 1, "f", HR_NO_PLACE));
    size_t loop = sketch_block(s, ADDSD JNE, trips);
    sketch_edge(s, loop, loop, trips - 1);
    sketch_line(s, loop, sketch_place(s, "a.c", line, "f", HR_NO_PLACE));
}

/* A new loop takes the very line of the first, which moves down; the second is split in two. */
static void loops_match_when_their_lines_move(void **state)
{
    fixture *f = *state;
    sketch a = sketch_create(1), b = sketch_create(1);
    sketch_function(&a, "f");
    loop_at(&a, 10, 100);
    loop_at(&a, 20, 5000);
    sketch_function(&b, "f");
    loop_at(&b, 10, 7);
    loop_at(&b, 15, 100);
    loop_at(&b, 25, 3000);
    loop_at(&b, 25, 3);
    run_add(f, HR_A, &a);
    run_add(f, HR_B, &b);
    f->comparison = hr_comparison_create(f->sides);
    const hr_difference *function = function_find(f, HR_A, "f");
    static const double flops[][HR_SIDES] = {{0, 7}, {100, 100}, {5000, 3003}};
    assert_int_equal(function->loops, 3);
    for (int i = 0; i < 3; i++)
        for (int side = 0; side < HR_SIDES; side++)
            assert_near(flops_of(f, function + 1 + i, side), flops[i][side]);
}

/* 400 samples against 900 leave an error of 1.96 x sqrt(1300) samples. */
static void single_runs_go_by_the_sampling_error(void **state)
{
    fixture *f = *state;
    for (int side = 0; side < HR_SIDES; side++) {
        sketch s = sketch_create(2);
        timed_kernel(&s, "steady", 9, side ? 0.42 : 0.4);
        timed_kernel(&s, "slowed", 9, side ? 0.9 : 0.4);
        timed_kernel(&s, "brief", 9, side ? 0.008 : 0.001);
        run_add(f, side, &s);
    }
    f->comparison = hr_comparison_create(f->sides);
    const hr_difference *slowed = function_find(f, HR_A, "slowed");
    assert_ptr_equal(f->comparison.functions.items[0], slowed);
    assert_close(slowed->time.error, 1.959964e-3 * sqrt(1300), 1e-5);
    assert_int_equal(slowed->time.verdict, HR_ROSE);
    assert_int_equal(function_find(f, HR_A, "steady")->time.verdict, HR_WITHIN_NOISE);
    assert_int_equal(function_find(f, HR_A, "brief")->time.verdict, HR_UNTESTED);
}

/* With a sample every 4 ms, t is 4.1. Four degrees of freedom would not pass the screening. */
static void a_halved_time_is_no_noise(void **state)
{
    fixture *f = *state;
    static const double times_s[HR_SIDES][3] = {{0.140, 0.142, 0.151}, {0.069, 0.079, 0.074}};
    for (int i = 0; i < 6; i++) {
        sketch s = sketch_create(1);
        timed_kernel(&s, "halved", 9, times_s[i / 3][i % 3]);
        s.recording.samples.items[0].hits /= 4;
        for (char name[] = "a"; *name < 'k'; ++*name)
            timed_kernel(&s, name, 9, 0.05);
        run_add(f, i / 3, &s);
    }
    f->comparison = hr_comparison_create(f->sides);
    assert_int_equal(function_find(f, HR_A, "halved")->time.verdict, HR_FELL);
}

/* A takes 1 s alone. B computes for `own_s`, and waits as long again for a rival. */
static void loaded_compare(fixture *f, double own_s)
{
    for (int i = 0; i < 6; i++) {
        bool is_b = i >= 3;
        double cpu_s = (is_b ? own_s : 1) * (1 + 0.001 * (i % 3 - 1)), lost_s = is_b ? cpu_s : 0;
        sketch s = sketch_create(cpu_s + lost_s);
        s.recording.run.load = sketch_load(cpu_s + lost_s, lost_s);
        timed_kernel(&s, "work", 9, cpu_s);
        run_add(f, is_b, &s);
    }
    f->comparison = hr_comparison_create(f->sides);
}

/* The rival has half of the CPU, so it may also slow B's own code by a quarter. */
static void a_change_that_load_could_explain_is_not_claimed(void **state)
{
    fixture *f = *state;
    loaded_compare(f, 1.2);
    assert_int_equal(f->comparison.totals[HR_TOTAL_WALL].verdict, HR_WITHIN_LOAD);
    assert_int_equal(function_find(f, HR_A, "work")->time.verdict, HR_WITHIN_LOAD);
    assert_close(f->comparison.least_ratio, 1.2 / 1.25, 1e-6);
    assert_close(f->comparison.most_ratio, 2.4, 1e-6);
    assert_non_null(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_WALL, 0.05}).obstacle);
    assert_true(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_WALL, 1.5}).passed);
    assert_true(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_FLOPS, 0}).passed);
}

static void a_change_beyond_the_load_is_claimed(void **state)
{
    fixture *f = *state;
    loaded_compare(f, 2);
    assert_int_equal(f->comparison.totals[HR_TOTAL_WALL].verdict, HR_ROSE);
    assert_int_equal(function_find(f, HR_A, "work")->time.verdict, HR_ROSE);
    hr_gate_outcome gate = hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_WALL, 0.5});
    assert_true(!gate.passed && !gate.obstacle);
}

static void gates_judge_the_means_and_leave_out_spinning(void **state)
{
    fixture *f = *state;
    static const double walls_s[HR_SIDES][2] = {{0.9, 1.1}, {1, 1.1}};
    for (int i = 0; i < 4; i++) {
        sketch s = sketch_create(walls_s[i / 2][i % 2]);
        sketch_kernel(&s, "work", ADDSD JNE, 1000);
        if (i == 3)
            sketch_kernel(&s, "rare", ADDSD JNE, 20);
        sketch_module(&s, "/lib/libgomp.so.1");
        sketch_kernel(&s, "spin", LOAD_8 JNE, 1000 + 5000 * (uint64_t)i);
        run_add(f, i / 2, &s);
    }
    f->comparison = hr_comparison_create(f->sides);
    assert_near(flops_of(f, function_find(f, HR_B, "rare"), HR_B), 10);
    assert_true(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_WALL, 0.05}).passed);
    assert_false(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_WALL, 0.049}).passed);
    assert_true(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_FLOPS, 0.01}).passed);
    assert_false(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_FLOPS, 0.009}).passed);
    assert_true(function_find(f, HR_A, "spin")->weight == 0);
    assert_true(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_BYTES, 0}).passed);
}

static void partial_counts_fail_only_the_gates_on_counts(void **state)
{
    fixture *f = *state;
    for (int side = 0; side < HR_SIDES; side++) {
        sketch s = sketch_create(1);
        timed_kernel(&s, "work", 100, 0.5);
        sketch_sample(&s, 1, 0, side ? HR_TIME_NATIVE : HR_TIME_COUNTED, 0.5);
        run_add(f, side, &s);
    }
    f->comparison = hr_comparison_create(f->sides);
    hr_gate_outcome outcome = hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_FLOPS, 1});
    assert_false(outcome.passed);
    assert_string_equal(outcome.obstacle, "only 50% of the time in b was in counted code");
    assert_true(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_WALL, 0}).passed);
}

/* A works for 0.91 s of its 1 s, so B's 1.04 s may be 14% more. */
static void a_small_loss_in_the_baseline_passes_no_gate(void **state)
{
    fixture *f = *state;
    for (int side = 0; side < HR_SIDES; side++) {
        sketch s = sketch_create(side ? 1.04 : 1);
        s.recording.run.load = side ? sketch_load(1.04, 0) : sketch_load(1, 0.09);
        run_add(f, side, &s);
    }
    f->comparison = hr_comparison_create(f->sides);
    assert_false(hr_comparison_is_disturbed(&f->comparison));
    assert_non_null(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_WALL, 0.05}).obstacle);
    assert_true(hr_gate_judge(&f->comparison, (hr_gate){HR_TOTAL_WALL, 0.15}).passed);
}

static void static_functions_of_one_name_stay_apart(void **state)
{
    fixture *f = *state;
    static const char *const files[HR_SIDES][2] = {{"old/x.c", "old/y.c"}, {"new/y.c", "new/x.c"}};
    for (int side = 0; side < HR_SIDES; side++) {
        sketch s = sketch_create(1);
        for (uint64_t i = 0; i < 2; i++) {
            sketch_function(&s, "kernel");
            s.recording.symbols.items[i].name = sketch_string(&s, "kernel"); /* of another file */
            sketch_line(&s, sketch_block(&s, ADDSD, 100 + 200 * i),
                        sketch_place(&s, files[side][i], 1, "kernel", HR_NO_PLACE));
        }
        run_add(f, side, &s);
    }
    f->comparison = hr_comparison_create(f->sides);
    assert_int_equal(f->comparison.functions.count, 2);
    HR_EACH (row, f->comparison.functions)
        assert_near(fabs(flops_of(f, *row, HR_B) - flops_of(f, *row, HR_A)), 200);
}

#define WITH_SIDES(test) cmocka_unit_test_setup_teardown(test, fixture_create, fixture_free)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_tails_match_closed_forms_and_tables),
        cmocka_unit_test(repeated_runs_get_welchs_test),
        cmocka_unit_test(noise_alone_is_seldom_called_a_change),
        cmocka_unit_test(many_tests_are_screened),
        WITH_SIDES(functions_match_across_binaries),
        WITH_SIDES(nameless_code_is_pooled_unless_the_build_is_the_same),
        WITH_SIDES(loops_match_when_their_lines_move),
        WITH_SIDES(single_runs_go_by_the_sampling_error),
        WITH_SIDES(a_halved_time_is_no_noise),
        WITH_SIDES(a_change_that_load_could_explain_is_not_claimed),
        WITH_SIDES(a_change_beyond_the_load_is_claimed),
        WITH_SIDES(gates_judge_the_means_and_leave_out_spinning),
        WITH_SIDES(partial_counts_fail_only_the_gates_on_counts),
        WITH_SIDES(a_small_loss_in_the_baseline_passes_no_gate),
        WITH_SIDES(static_functions_of_one_name_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
