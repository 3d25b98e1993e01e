/* Roofs for a mix of reads and writes, against hand arithmetic. */
#include "machine/mixed_roof.h"

#include "sketch.h"

static double roof(const hr_level_kernels *kernels, double written_fraction)
{
    return hr_mixed_roof(kernels, (hr_traffic_mix){.written_fraction = written_fraction});
}

static void a_mix_gets_its_own_kernel_or_two_in_turn(void **state)
{
    (void)state;
    hr_level_kernels l2 = {.bytes_per_s = {[HR_STREAM_LOAD] = 100, [HR_STREAM_STORE] = 160},
                           .stores_allocate = true};
    assert_near(roof(&l2, 0), 100);
    assert_near(roof(&l2, 0.5), 160);
    assert_near(roof(&l2, 0.25), 1 / (0.5 / 100 + 0.5 / 160));
    l2.bytes_per_s[HR_STREAM_TRIAD] = 130;
    assert_near(roof(&l2, 0.25), 130);
    l2.bytes_per_s[HR_STREAM_TRIAD] = 140; /* its three streams of reads beat the one of `load` */
    assert_near(roof(&l2, 0), 105);
}

static void streaming_kernels_are_for_loops_that_stream(void **state)
{
    (void)state;
    hr_level_kernels memory = {.bytes_per_s = {[HR_STREAM_UPDATE] = 30, [HR_STREAM_COPY_NT] = 50},
                               .stores_allocate = true};
    assert_near(roof(&memory, 0.5), 30);
    assert_near(hr_mixed_roof(&memory, (hr_traffic_mix){0.5, .streams = true}), 50);
}

static void a_file_with_one_kernel_gives_it_to_every_mix(void **state)
{
    (void)state;
    hr_level_kernels level = {.stores_allocate = true};
    assert_true(isnan(roof(&level, 0)));
    level.bytes_per_s[HR_STREAM_TRIAD_NT] = 40;
    assert_near(roof(&level, 0), 40);
    assert_near(roof(&level, 1), 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mix_gets_its_own_kernel_or_two_in_turn),
        cmocka_unit_test(streaming_kernels_are_for_loops_that_stream),
        cmocka_unit_test(a_file_with_one_kernel_gives_it_to_every_mix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
