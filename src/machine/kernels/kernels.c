#include "machine/kernels/kernels.h"

#include "base/array.h"

/* Name, width, lanes of f64, lanes of f32, and what the CPU must have. The best comes last. */
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
#define BUILDS(X)                                                                                  \
    X(scalar, HR_WIDTH_SCALAR, 1, 1, true)                                                         \
    X(scalar_fma, HR_WIDTH_SCALAR, 1, 1, HAS("fma"))                                               \
    X(sse2, HR_WIDTH_128, 2, 4, true)                                                              \
    X(sse2_fma, HR_WIDTH_128, 2, 4, HAS("fma"))                                                    \
    X(avx, HR_WIDTH_256, 4, 8, HAS("avx"))                                                         \
    X(avx2, HR_WIDTH_256, 4, 8, HAS("avx2") && HAS("fma"))                                         \
    X(avx512, HR_WIDTH_512, 8, 16, HAS("avx512f") && HAS("fma"))
#else
#define BUILDS(X) X(scalar, HR_WIDTH_SCALAR, 1, 1, true) X(neon, HR_WIDTH_128, 2, 4, true)
#endif

#define DEFINE(name, width, f64_lanes, f32_lanes, supported)                                       \
    extern const hr_peak_loop hr_peak_loops_f64_##name[], hr_peak_loops_f32_##name[];              \
    extern const hr_stream_loop hr_stream_loops_f64_##name[], hr_stream_loops_f32_##name[];        \
    extern const hr_stream_step hr_stream_steps_f64_##name[], hr_stream_steps_f32_##name[];        \
    static const hr_kernels name##_kernels[] = {                                                   \
        [HR_FP_F64] = {f64_lanes, hr_peak_loops_f64_##name, hr_stream_loops_f64_##name,            \
                       hr_stream_steps_f64_##name},                                                \
        [HR_FP_F32] = {f32_lanes, hr_peak_loops_f32_##name, hr_stream_loops_f32_##name,            \
                       hr_stream_steps_f32_##name}};
BUILDS(DEFINE)

#define ROW(name, width, f64_lanes, f32_lanes, supported) {name##_kernels, width, supported},

const hr_kernels *hr_kernels_find(hr_fp_precision precision, hr_width width)
{
    const struct {
        const hr_kernels *by_precision;
        hr_width width;
        bool supported;
    } builds[] = {BUILDS(ROW)};
    for (size_t i = HR_LENGTH(builds); precision <= HR_FP_F32 && i-- > 0;)
        if (builds[i].width == width && builds[i].supported)
            return &builds[i].by_precision[precision];
    return NULL;
}

hr_width hr_kernels_widest(void)
{
    hr_width width = HR_WIDTHS - 1;
    while (!hr_kernels_find(HR_FP_F64, width))
        width--;
    return width;
}
