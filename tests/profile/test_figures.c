/* Times, rates, ceilings and hotspots against hand arithmetic, on the machine of sketch.h. */
#include "profile/loops/hotspots.h"
#include "profile/loops/scopes.h"

#include "sketch.h"

#define GIGA 1000000000ULL
#define STORE_32 "\xc5\xfd\x11\x07"

/* The figures of the hottest function. Frees the sketch. */
static hr_figures figures_take(sketch *s)
{
    hr_profile profile = hr_profile_create(&s->recording, &s->machine);
    hr_scopes scopes = hr_scopes_find(&profile, profile.functions.items);
    hr_figures figures = hr_figures_of(&profile, profile.functions.items, &scopes.items[0].all);
    hr_scopes_free(&scopes);
    hr_profile_free(&profile);
    sketch_free(s);
    return figures;
}

/* 1e9 trips on one thread. */
static hr_figures kernel_figures(const char *body, double time_s)
{
    sketch s = sketch_create(time_s);
    sketch_sample(&s, sketch_kernel(&s, "kernel", body, GIGA), 0, HR_TIME_COUNTED, time_s);
    return figures_take(&s);
}

static void scalar_code_has_a_ceiling_under_the_peak(void **state)
{
    (void)state;
    hr_figures f = kernel_figures(LOAD_8 ADDSD MULSD JNE, 4);
    assert_near(f.flops_per_s, 0.5e9);
    assert_near(f.flops_per_byte, 0.25);
    assert_near(f.peak_flops_per_s, 16e9);
    assert_near(f.mix_flops_per_s, 2e9);
    assert_near(f.l1_flops_per_s, 16e9);
    assert_near(f.ceiling_fraction, 0.25);
    assert_near(f.could_save_s, 4 - 2.0 / 16);
    assert_near(f.time_error_s, 4 / sqrt(4000));
    assert_int_equal(f.bound, HR_BOUND_UNKNOWN);
}

static void divides_set_their_own_ceiling(void **state)
{
    (void)state;
    hr_figures f = kernel_figures(DIVSD ADDSD JNE, 5);
    assert_near(f.ceiling_flops_per_s, 0.5e9);
    assert_near(f.could_save_s, 5 - 1); /* four divides at once */
    assert_true(f.divides_limit);
    assert_int_equal(f.bound, HR_BOUND_COMPUTE);
}

static void loads_can_set_the_ceiling(void **state)
{
    (void)state;
    hr_figures f = kernel_figures(LOAD_32 LOAD_32 FMA_256 JNE, 1.25);
    assert_near(f.ceiling_flops_per_s, 8e9);
    assert_near(f.could_save_s, 0.25);
    assert_int_equal(f.bound, HR_BOUND_L1);
}

/* L1 moves 64 GB/s for a loop that reads, and 96 for one that writes as much as it reads. */
static void the_roof_is_that_of_the_loops_own_mix(void **state)
{
    (void)state;
    static const char *const bodies[] = {LOAD_32 LOAD_32 LOAD_32 LOAD_32 JNE,
                                         LOAD_32 LOAD_32 LOAD_32 STORE_32 STORE_32 STORE_32 JNE};
    for (size_t i = 0; i < HR_LENGTH(bodies); i++) {
        sketch s = sketch_create(2.2);
        HR_PUSH(s.machine.bandwidths, (hr_bandwidth){HR_LEVEL_L1, HR_STREAM_COPY, 1, 96e9, 0});
        sketch_sample(&s, sketch_kernel(&s, "kernel", bodies[i], GIGA), 0, HR_TIME_COUNTED, 2.2);
        hr_figures f = figures_take(&s);
        assert_near(f.roof_fraction, 2 / 2.2);
        assert_near(f.could_save_s, 0);
        assert_int_equal(f.bound, HR_BOUND_L1);
    }
}

/* The divides need 4 s. */
static void no_share_is_above_its_roof(void **state)
{
    (void)state;
    assert_near(kernel_figures(DIVSD JNE, 3.8).roof_fraction, 1);
    hr_figures f = kernel_figures(DIVSD JNE, 2);
    assert_true(f.beats_roof);
    assert_true(isnan(f.roof_fraction) && isnan(f.ceiling_fraction) && isnan(f.could_save_s));
    assert_int_equal(f.bound, HR_BOUND_UNKNOWN);
    assert_near(f.flops_per_s, 0.5e9);
}

/* A loop with 4 s of divides has 0.5 s of samples, and a call that takes `callee_s` in all. */
static hr_figures caller_figures(double callee_s, bool recurses)
{
    sketch s = sketch_create(0.5);
    sketch_function(&s, "kernel");
    size_t call = sketch_block(&s, DIVSD CALL, GIGA), end = sketch_block(&s, JNE, GIGA);
    sketch_edge(&s, end, call, GIGA - 1);
    sketch_sample(&s, call, 0, HR_TIME_COUNTED, 0.5);
    sketch_function(&s, "callee");
    size_t callee = sketch_block(&s, RET, GIGA);
    const hr_block *blocks = s.recording.blocks.items;
    HR_PUSH(s.recording.paths, (hr_path_node){.parent = HR_NO_PATH,
                                              .address = blocks[end].address - 1,
                                              .kind = HR_PATH_CALLER});
    HR_PUSH(s.recording.paths, (hr_path_node){.address = blocks[recurses ? end : callee].address,
                                              .kind = HR_TIME_COUNTED,
                                              .time_ns = (uint64_t)(callee_s * 1e9)});
    return figures_take(&s);
}

static void work_beside_a_call_runs_in_the_callees_time(void **state)
{
    (void)state;
    hr_figures f = caller_figures(7.5, false);
    assert_near(f.time_s, 0.5);
    assert_near(f.compute_fraction, 4.0 / 8);
    assert_near(f.flops_per_s, 1e9 / 8);
    assert_near(f.could_save_s, 0); /* even four at once take longer than its own samples */
    assert_near(caller_figures(1000, false).span_s, 0.5 + 40); /* 40 ns of each long call */
    assert_near(caller_figures(7.5, true).span_s, 0.5);
}

static void each_precision_has_its_peak(void **state)
{
    (void)state;
    assert_near(kernel_figures(FMA_256_F32 JNE, 1).peak_flops_per_s, 32e9);
    assert_near(kernel_figures(FMA_256_F32 FMA_256 JNE, 2).peak_flops_per_s, 24e9);
}

static void what_is_unknown_is_not_zero(void **state)
{
    (void)state;
    hr_figures brief = kernel_figures(ADDSD JNE, 0.005), integer = kernel_figures(LOAD_8 JNE, 1);
    assert_near(brief.flops, 1e9);
    assert_true(isnan(brief.flops_per_s) && isnan(brief.could_save_s));
    assert_near(integer.flops, 0);
    assert_true(isnan(integer.ceiling_fraction) && isnan(integer.could_save_s));

    sketch s = sketch_create(1);
    sketch_sample_at(&s, HR_NO_MODULE, 0x7000, 0, HR_TIME_NATIVE, 1);
    hr_figures generated = figures_take(&s);
    assert_near(generated.time_s, 1);
    assert_true(isnan(generated.flops) && isnan(generated.bytes));

    s = sketch_create(1);
    hr_machine_free(&s.machine);
    sketch_sample(&s, sketch_kernel(&s, "kernel", LOAD_8 ADDSD JNE, GIGA), 0, HR_TIME_COUNTED, 1);
    hr_figures roofless = figures_take(&s);
    assert_near(roofless.flops_per_s, 1e9);
    assert_true(isnan(roofless.ceiling_flops_per_s) && isnan(roofless.could_save_s));
    assert_int_equal(roofless.bound, HR_BOUND_UNKNOWN);
}

static void rates_use_counted_time_only(void **state)
{
    (void)state;
    sketch s = sketch_create(6);
    size_t loop = sketch_kernel(&s, "kernel", ADDSD JNE, GIGA);
    sketch_sample(&s, loop, 0, HR_TIME_COUNTED, 1);
    sketch_sample(&s, loop, 0, HR_TIME_NATIVE, 3);
    sketch_sample(&s, loop, 0, HR_TIME_FAULT, 2);
    hr_figures f = figures_take(&s);
    assert_near(f.time_s, 4);
    assert_near(f.flops_per_s, 1e9);
    assert_near(f.counted_fraction, 0.25);
}

/* Two threads do 8e9 FLOPs in 2 s each, the second from `second_start_s`, while a third waits. */
static hr_figures pair_figures(double second_start_s, double end_s, double wall_s)
{
    sketch s = sketch_create(wall_s);
    sketch_thread(&s, 0, end_s - second_start_s);
    sketch_thread(&s, second_start_s, end_s);
    size_t loop = sketch_kernel(&s, "kernel", FMA_256 JNE, 2 * GIGA);
    sketch_sample(&s, loop, 1, HR_TIME_COUNTED, 2);
    sketch_sample(&s, loop, 2, HR_TIME_COUNTED, 2);
    return figures_take(&s);
}

static void threads_at_once_share_the_wall_time(void **state)
{
    (void)state;
    hr_figures f = pair_figures(0, 2, 2);
    assert_near(f.time_s, 4);
    assert_near(f.flops_per_s, 8e9);
    assert_near(f.peak_flops_per_s, 32e9);
    assert_near(f.ceiling_fraction, 0.25);
    assert_near(f.could_save_s, 1.5);
}

static void threads_in_turn_do_not(void **state)
{
    (void)state;
    const hr_figures cases[] = {pair_figures(2, 4, 10), pair_figures(0, 4, 4)};
    for (size_t i = 0; i < HR_LENGTH(cases); i++) {
        assert_near(cases[i].flops_per_s, 4e9);
        assert_near(cases[i].peak_flops_per_s, 16e9);
        assert_near(cases[i].could_save_s, 3);
    }
}

static void time_is_split_by_whose_it_is(void **state)
{
    (void)state;
    sketch s = sketch_create(20);
    sketch_thread(&s, 0, 20); /* idle */
    s.recording.run.user_s = 12;
    s.recording.run.kernel_s = 3;
    size_t loop = sketch_kernel(&s, "kernel", ADDSD JNE, GIGA);
    sketch_sample(&s, loop, 0, HR_TIME_COUNTED, 4);
    sketch_sample(&s, loop, 0, HR_TIME_FAULT, 2);
    s.recording.threads.items[0].kernel_ns = 3 * GIGA;
    sketch_module(&s, "/lib/libgomp.so.1");
    sketch_sample(&s, sketch_kernel(&s, "spin", JNE, GIGA), 0, HR_TIME_COUNTED, 2);
    sketch_module(&s, "/lib/libmpi.so.40");
    sketch_sample(&s, sketch_kernel(&s, "poll", JNE, GIGA), 0, HR_TIME_NATIVE, 1);
    sketch_sample_at(&s, HR_NO_MODULE, 0, 0, HR_TIME_ENGINE, 1);
    sketch_sample_at(&s, HR_NO_MODULE, 0x7000, 0, HR_TIME_NATIVE, 2);

    hr_profile profile = hr_profile_create(&s.recording, &s.machine);
    assert_near(profile.time.user_s[HR_ROLE_PROGRAM], 6);
    assert_near(profile.time.user_s[HR_ROLE_OPENMP], 2);
    assert_near(profile.time.user_s[HR_ROLE_MPI], 1);
    assert_near(profile.time.kernel_s, 3);
    assert_near(profile.time.fault_s, 2);
    assert_near(profile.time.engine_s, 1);
    assert_near(profile.time.unrecorded_s, 2);
    assert_near(profile.time.sleep_s, 5);
    assert_near(profile.time.total_s, 19);
    assert_near(profile.counted_fraction, 6.0 / 8);
    assert_int_equal(profile.threads, 1);
    hr_hotspots spots = hr_hotspots_find(&profile, 10, 0);
    assert_int_equal(spots.count, 2); /* neither runtime is one */
    free(spots.items);
    hr_profile_free(&profile);
    sketch_free(&s);
}

/* The inner loop of a nest has `trips`, and 3 s of its 5. */
static void assert_nest_rows(uint64_t trips, size_t rows, double first_s)
{
    sketch s = sketch_create(5);
    sketch_function(&s, "nest");
    sketch_block(&s, ADDSD, 100);
    sketch_block(&s, MULSD JNE, 100 * trips);
    sketch_block(&s, JNE, 100);
    sketch_edge(&s, 1, 1, 100 * (trips - 1));
    sketch_edge(&s, 2, 0, 99);
    sketch_sample(&s, 0, 0, HR_TIME_COUNTED, 2);
    sketch_sample(&s, 1, 0, HR_TIME_COUNTED, 3);
    hr_profile profile = hr_profile_create(&s.recording, &s.machine);
    hr_hotspots spots = hr_hotspots_find(&profile, 10, 0);
    assert_int_equal(spots.count, rows);
    double time_s = 0, flops = 0;
    HR_EACH (spot, spots) {
        assert_near(spot->figures.time_s, spot == spots.items ? first_s : 5 - first_s);
        assert_int_equal(spot->is_rest, spot != spots.items);
        time_s += spot->figures.time_s;
        flops += spot->figures.flops;
    }
    assert_near(time_s, 5);
    assert_near(flops, 100 + 100 * (double)trips);
    free(spots.items);
    hr_profile_free(&profile);
    sketch_free(&s);
}

static void hotspots_show_each_second_once(void **state)
{
    (void)state;
    assert_nest_rows(50, 2, 3);
    assert_nest_rows(3, 1, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalar_code_has_a_ceiling_under_the_peak),
        cmocka_unit_test(divides_set_their_own_ceiling),
        cmocka_unit_test(loads_can_set_the_ceiling),
        cmocka_unit_test(the_roof_is_that_of_the_loops_own_mix),
        cmocka_unit_test(no_share_is_above_its_roof),
        cmocka_unit_test(work_beside_a_call_runs_in_the_callees_time),
        cmocka_unit_test(each_precision_has_its_peak),
        cmocka_unit_test(what_is_unknown_is_not_zero),
        cmocka_unit_test(rates_use_counted_time_only),
        cmocka_unit_test(threads_at_once_share_the_wall_time),
        cmocka_unit_test(threads_in_turn_do_not),
        cmocka_unit_test(time_is_split_by_whose_it_is),
        cmocka_unit_test(hotspots_show_each_second_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
