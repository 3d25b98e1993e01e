/* What near bodies and cells do to one body. The lanes hold sources, so a group of any size fills
 * them. */
#ifndef HR_BENCH_NBODY_LOOPS_TREE_NEAR_H
#define HR_BENCH_NBODY_LOOPS_TREE_NEAR_H

#include "bench/nbody/loops/tree_expansion.h"

#include <stdbool.h>

/* Added to each squared distance, so that a body at the target's own place pulls with 0. */
#define LEAST_R2 ((real)(HR_REAL_BITS == 32 ? 0x1p-80 : 0x1p-600))

typedef struct {
    vec at[3], mass;
} monopoles;

/* Partial sums. The potential has the opposite sign. */
typedef struct {
    vec acceleration[3], potential;
    vec closeness; /* of 1 / r^2 to each body, capped */
} pull;

VEC_INLINE vec offsets_from(const vec source[3], const vec target[3], vec softening2, vec d[3])
{
    vec r2 = softening2;
    UNROLLED
        for (int k = 0; k < 3; k++) {
            d[k] = source[k] - target[k];
            r2 = vec_fma(d[k], d[k], r2);
        }
    return r2;
}

VEC_INLINE void monopoles_pull(pull *sum, const monopoles *from, const vec at[3], vec softening2,
                               vec cap, bool potentials)
{
    vec d[3], r2 = offsets_from(from->at, at, softening2, d);
    vec per_r = vec_rsqrt(r2), per_r2 = per_r * per_r, mass_per_r = from->mass * per_r;
    vec strength = mass_per_r * per_r2;
    UNROLLED
        for (int k = 0; k < 3; k++)
            sum->acceleration[k] = vec_fma(strength, d[k], sum->acceleration[k]);
    sum->closeness += vec_smaller(per_r2, cap);
    if (potentials)
        sum->potential = vec_fma(strength, r2 - LEAST_R2, sum->potential);
}

/* With second moments Q and n = d / r, the acceleration is
 * (m n + (15/2 nQn n - 3/2 tr(Q) n - 3 Qn) / r^2) / r^2. */
VEC_INLINE void multipoles_pull(pull *sum, const multipoles *from, const vec at[3], vec softening2,
                                bool potentials)
{
    static const int row[3][3] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};
    const vec *q = from->moment;
    vec n[3], qn[3], r2 = offsets_from(from->at, at, softening2, n);
    vec per_r = vec_rsqrt(r2), per_r2 = per_r * per_r, trace = q[0] + q[3] + q[5];
    UNROLLED
        for (int k = 0; k < 3; k++)
            n[k] *= per_r;
    UNROLLED
        for (int k = 0; k < 3; k++)
            qn[k] = vec_fma(q[row[k][0]], n[0], vec_fma(q[row[k][1]], n[1], q[row[k][2]] * n[2]));
    vec nqn = vec_fma(qn[0], n[0], vec_fma(qn[1], n[1], qn[2] * n[2]));
    vec across = per_r2 * -3;
    vec along = vec_fma(vec_fma(nqn, vec_broadcast(-5), trace), across * (real)0.5, from->mass);
    UNROLLED
        for (int k = 0; k < 3; k++)
            sum->acceleration[k] =
                vec_fma(vec_fma(across, qn[k], along * n[k]), per_r2, sum->acceleration[k]);
    if (potentials)
        sum->potential += (from->mass + (3 * nqn - trace) * per_r2 / 2) * per_r;
}

#endif
