/* Every build of the tuned loops that this CPU runs does the work that it is credited with. */
#include "machine/probe/probe.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void each_build(void (*check)(const hr_kernels *kernels, hr_fp_precision precision))
{
    assert_non_null(hr_kernels_find(HR_FP_F64, HR_WIDTH_SCALAR));
    for (hr_fp_precision precision = 0; precision <= HR_FP_F32; precision++)
        for (hr_width width = 0; width < HR_WIDTHS; width++)
            if (hr_kernels_find(precision, width))
                check(hr_kernels_find(precision, width), precision);
}

static void peaks_check(const hr_kernels *kernels, hr_fp_precision precision)
{
    (void)precision;
    /* What a step adds to its sum when the operand is 4, and the FLOPs that it may be worth. */
    static const struct {
        double term, least_flops, most_flops;
    } steps[] = {[HR_PEAK_ADD] = {4, 1, 1},    [HR_PEAK_MUL_ADD] = {4, 2, 2},
                 [HR_PEAK_FMA] = {16, 2, 2},   [HR_PEAK_FMA_ADD] = {16, 2.5, 3},
                 [HR_PEAK_DIV] = {0.75, 1, 1}, [HR_PEAK_SQRT] = {2, 1, 1}};
    for (const hr_peak_loop *loop = kernels->peaks; loop->run; loop++) {
        double flops = 10.0 * loop->flops_per_trip / (loop->run(10, 4) / steps[loop->kernel].term);
        assert_true(flops == steps[loop->kernel].least_flops ||
                    flops == steps[loop->kernel].most_flops);
    }
}

static void peak_loops_do_their_flops(void **state)
{
    (void)state;
    each_build(peaks_check);
}

static void streams_check(const hr_kernels *kernels, hr_fp_precision precision)
{
    /* a after two passes, from a = 1, b = 2, c = 5 and a scalar of 3. */
    static const double results[] = {
        [HR_STREAM_LOAD] = 1,     [HR_STREAM_STORE] = 3,    [HR_STREAM_COPY] = 2,
        [HR_STREAM_UPDATE] = 1,   [HR_STREAM_TRIAD] = 17,   [HR_STREAM_AXPY] = 13,
        [HR_STREAM_MIXED] = 3,    [HR_STREAM_STORE_NT] = 3, [HR_STREAM_COPY_NT] = 2,
        [HR_STREAM_TRIAD_NT] = 17};
    static const float starts[] = {1, 2, 5};
    enum { BYTES = 3 * HR_STREAM_STEP_BYTES, ROOM = BYTES + 64 };
    static _Alignas(64) union {
        double f64[ROOM / 8];
        float f32[ROOM / 4];
    } arrays[3];
    bool wide = precision == HR_FP_F64;
    size_t size = wide ? 8 : 4;
    for (const hr_stream_loop *loop = kernels->streams; loop->run; loop++) {
        assert_int_equal(loop->kernel, loop - kernels->streams);
        for (int k = 0; k < 3; k++)
            for (size_t i = 0; i < ROOM / size; i++) {
                if (wide)
                    arrays[k].f64[i] = starts[k];
                else
                    arrays[k].f32[i] = starts[k];
            }
        loop->run(&arrays[0], &arrays[1], &arrays[2], BYTES, 2);
        for (int k = 0; k < 3; k++)
            for (size_t i = 0; i < ROOM / size; i++)
                assert_true((wide ? arrays[k].f64[i] : arrays[k].f32[i]) ==
                            (k == 0 && i < BYTES / size ? results[loop->kernel] : starts[k]));
    }
}

static void stream_loops_write_all_of_the_first_array_and_no_more(void **state)
{
    (void)state;
    each_build(streams_check);
}

static void write_allocates_count_below_l1(void **state)
{
    (void)state;
    /* Bytes for each double, in L1 and below it. */
    static const int bytes[][2] = {[HR_STREAM_LOAD] = {8, 8},      [HR_STREAM_STORE] = {8, 16},
                                   [HR_STREAM_COPY] = {16, 24},    [HR_STREAM_UPDATE] = {16, 16},
                                   [HR_STREAM_TRIAD] = {24, 32},   [HR_STREAM_AXPY] = {24, 24},
                                   [HR_STREAM_MIXED] = {24, 32},   [HR_STREAM_STORE_NT] = {8, 8},
                                   [HR_STREAM_COPY_NT] = {16, 16}, [HR_STREAM_TRIAD_NT] = {24, 24}};
    for (const hr_stream_loop *loop = hr_kernels_find(HR_FP_F64, hr_kernels_widest())->streams;
         loop->run; loop++)
        for (hr_level level = 0; level < HR_LEVELS; level++)
            assert_int_equal(8 * hr_stream_traffic(loop, level),
                             bytes[loop->kernel][level > 0 && HR_STORES_ALLOCATE]);
}

static void a_chase_is_one_ring_through_every_line(void **state)
{
    (void)state;
    static void *array[768 * 8];
    for (size_t lines = 1; lines <= 768; lines += 59) {
        hr_chase_link(array, 64 * lines);
        size_t steps = 1;
        for (void *at = array; (at = hr_chase_follow(at, 1)) != array && steps <= lines;)
            steps++;
        assert_int_equal(steps, lines);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peak_loops_do_their_flops),
        cmocka_unit_test(stream_loops_write_all_of_the_first_array_and_no_more),
        cmocka_unit_test(write_allocates_count_below_l1),
        cmocka_unit_test(a_chase_is_one_ring_through_every_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
