/* A benchmark's tuned loops. Each file in its loops/ is written over machine/kernels/vec.h and
 * compiled for each instruction set, in both precisions unless its name ends in _f64.c or _f32.c.
 *
 *   in loops/gemv.c:  const hr_gemv_loops VEC_NAME(hr_gemv) = {...};
 *   in its user:      HR_LOOPS_DECLARE(hr_gemv_loops, hr_gemv_f64);
 *                     const hr_gemv_loops *loops = HR_LOOPS(hr_gemv_f64, bench->width);
 */
#ifndef HR_BENCH_LOOPS_H
#define HR_BENCH_LOOPS_H

#include "decode/work.h"

// NOLINTBEGIN(bugprone-macro-parentheses): types and declarators
#ifdef __x86_64__
#define HR_LOOPS_DECLARE(type, name)                                                               \
    extern const type name##_scalar, name##_sse2, name##_avx2, name##_avx512
#define HR_LOOPS(name, width)                                                                      \
    ((const __typeof__(name##_scalar) *[HR_WIDTHS]){&name##_scalar, &name##_sse2, &name##_avx2,    \
                                                    &name##_avx512}[width])
#else
#define HR_LOOPS_DECLARE(type, name) extern const type name##_scalar, name##_neon
#define HR_LOOPS(name, width) ((width) == HR_WIDTH_SCALAR ? &name##_scalar : &name##_neon)
#endif
// NOLINTEND(bugprone-macro-parentheses)

/* The widest build that this CPU runs. */
static inline hr_width hr_loops_widest(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return HR_WIDTH_128;
    return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                   __builtin_cpu_supports("avx512bw")
               ? HR_WIDTH_512
               : HR_WIDTH_256;
#else
    return HR_WIDTH_128;
#endif
}

#endif
