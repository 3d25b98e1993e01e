/* The most arithmetic that a core can do. */
#include "kernels/kernels.h"
#include "kernels/vec.h"

/* Enough sums to cover a latency of six cycles on two units, and few enough for 16 registers. */
enum { SUMS = 12, ROUNDS = 2, STEPS = SUMS * ROUNDS };

VEC_INLINE double steps_run(size_t trips, double operand, vec (*step)(vec sum, vec x, int i))
{
    vec x = vec_broadcast((real)operand), sums[SUMS], total = {0};
#pragma GCC unroll 12
    for (int i = 0; i < SUMS; i++)
        sums[i] = total;
    for (size_t trip = 0; trip < trips; trip++) {
#pragma GCC unroll 24
        for (int i = 0; i < STEPS; i++) {
            VEC_OPAQUE(x);
            vec sum = step(sums[i % SUMS], x, i);
            VEC_OPAQUE(sum);
            sums[i % SUMS] = sum;
        }
    }
#pragma GCC unroll 12
    for (int i = 0; i < SUMS; i++)
        total += sums[i];
    return vec_sum(total);
}

/* Defines a loop that replaces each `sum` by an expression of it, of the step `i` and of the
 * operand `x`. A second operation hangs on `x` alone, so it lengthens no dependent chain. */
#define PEAK_LOOP(name, expression)                                                                \
    VEC_INLINE vec name##_step(vec sum, vec x, int i)                                              \
    {                                                                                              \
        (void)i;                                                                                   \
        return expression;                                                                         \
    }                                                                                              \
    static double name(size_t trips, double operand)                                               \
    {                                                                                              \
        return steps_run(trips, operand, name##_step);                                             \
    }

PEAK_LOOP(add_run, sum + x)
PEAK_LOOP(mul_add_run, sum + x * x)
PEAK_LOOP(div_run, sum + 3 / x)
PEAK_LOOP(sqrt_run, sum + vec_sqrt(x))
#if VEC_HAS_FMA
PEAK_LOOP(fma_run, vec_fma(x, x, sum))
PEAK_LOOP(fma_add_run, vec_fma(x + x, x, sum))
PEAK_LOOP(two_fma_add_run, i % 2 ? vec_fma(x + x, x, sum) : vec_fma(x, x, sum))
#endif

/* The adds that gather quotients and roots run in their shadow, and are not counted. */
const hr_peak_loop VEC_NAME(hr_peak_loops)[] = {
    {HR_PEAK_ADD, STEPS *VEC_LANES, add_run},
    {HR_PEAK_MUL_ADD, 2 * STEPS *VEC_LANES, mul_add_run},
#if VEC_HAS_FMA
    {HR_PEAK_FMA, 2 * STEPS *VEC_LANES, fma_run},
    {HR_PEAK_FMA_ADD, 3 * STEPS *VEC_LANES, fma_add_run},          /* for two spare adders */
    {HR_PEAK_FMA_ADD, 5 * STEPS / 2 * VEC_LANES, two_fma_add_run}, /* for one */
#endif
    {HR_PEAK_DIV, STEPS *VEC_LANES, div_run},
    {HR_PEAK_SQRT, STEPS *VEC_LANES, sqrt_run},
    {0},
};
