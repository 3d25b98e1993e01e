/* The most arithmetic that a core can do. */
#include "machine/kernels/kernels.h"
#include "machine/kernels/vec.h"

/* Enough sums to cover a latency of six cycles on two units in 16 registers, or on four in
 * AArch64's 32. Each is updated in place, so the compiler has no reason to copy a register. */
enum { SUMS = HR_HAS_NEON ? 24 : 12, STEPS = 2 * SUMS };

VEC_INLINE double steps_run(size_t trips, double operand, vec (*step)(vec sum, vec x, int i))
{
    vec x = vec_broadcast((real)operand), sums[SUMS], total = {0};
#pragma GCC unroll 24
    for (int i = 0; i < SUMS; i++)
        sums[i] = vec_opaque(total);
    for (size_t trip = 0; trip < trips; trip++) {
#pragma GCC unroll 48
        for (int i = 0; i < STEPS; i++)
            sums[i % SUMS] = step(sums[i % SUMS], x, i);
    }
#pragma GCC unroll 24
    for (int i = 0; i < SUMS; i++)
        total += sums[i];
    return vec_sum(total);
}

/* Defines a loop whose step `i` replaces a `sum` by an expression of it and of the operand `x`. */
#define PEAK_LOOP(name, expression)                                                                \
    VEC_INLINE vec name##_step(vec sum, vec x, int i)                                              \
    {                                                                                              \
        (void)i;                                                                                   \
        return vec_opaque(expression);                                                             \
    }                                                                                              \
    static double name(size_t trips, double operand)                                               \
    {                                                                                              \
        return steps_run(trips, operand, name##_step);                                             \
    }

/* Works out a value that nothing waits for, and so lengthens no dependent chain. */
#define ASIDE(value) (void)vec_opaque(value)

PEAK_LOOP(add_run, sum + x)
PEAK_LOOP(mul_add_run, (ASIDE(sum * x), sum + x))
PEAK_LOOP(div_run, sum + 3 / vec_opaque(x))
PEAK_LOOP(sqrt_run, sum + vec_sqrt(vec_opaque(x)))
#if VEC_HAS_FMA
PEAK_LOOP(fma_run, vec_fma(x, x, sum))
PEAK_LOOP(fma_add_run, (ASIDE(sum + x), vec_fma(x, x, sum)))
PEAK_LOOP(two_fma_add_run, (i % 2 ? ASIDE(sum + x) : (void)0, vec_fma(x, x, sum)))
#endif

/* The adds that gather quotients and roots run in their shadow, and are not counted. */
#define OPERATIONS (STEPS * VEC_LANES)
const hr_peak_loop VEC_NAME(hr_peak_loops)[] = {
    {HR_PEAK_ADD, OPERATIONS, add_run},
    {HR_PEAK_MUL_ADD, 2 * OPERATIONS, mul_add_run},
#if VEC_HAS_FMA
    {HR_PEAK_FMA, 2 * OPERATIONS, fma_run},
    {HR_PEAK_FMA_ADD, 3 * OPERATIONS, fma_add_run},         /* for two spare adders */
    {HR_PEAK_FMA_ADD, 5 * OPERATIONS / 2, two_fma_add_run}, /* for one */
#endif
    {HR_PEAK_DIV, OPERATIONS, div_run},
    {HR_PEAK_SQRT, OPERATIONS, sqrt_run},
    {0},
};
