/* The field of far cells inside a target cell, as a Taylor series about the target's centre.
 *
 * With x measured from there in units of the target's radius h, minus the potential is h times the
 * sum of L_k x^k / k! over the powers k = (kx, ky, kz) up to degree 4. So no term leaves single
 * precision's range before the force does. The lanes of a term are partial sums. All loops here
 * unroll completely, and the tables vanish. */
#ifndef HR_BENCH_NBODY_LOOPS_TREE_EXPANSION_H
#define HR_BENCH_NBODY_LOOPS_TREE_EXPANSION_H

#include "machine/kernels/vec.h"

#define UNROLLED _Pragma("GCC unroll 35")

enum { DEGREE = 4, TERMS = 35, FIRST_QUADRATIC = 4 };

static const int terms_to_degree[DEGREE + 1] = {1, 4, 10, 20, 35};
static const int powers[TERMS][3] = {
    {0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {2, 0, 0}, {1, 1, 0}, {1, 0, 1},
    {0, 2, 0}, {0, 1, 1}, {0, 0, 2}, {3, 0, 0}, {2, 1, 0}, {2, 0, 1}, {1, 2, 0},
    {1, 1, 1}, {1, 0, 2}, {0, 3, 0}, {0, 2, 1}, {0, 1, 2}, {0, 0, 3}, {4, 0, 0},
    {3, 1, 0}, {3, 0, 1}, {2, 2, 0}, {2, 1, 1}, {2, 0, 2}, {1, 3, 0}, {1, 2, 1},
    {1, 1, 2}, {1, 0, 3}, {0, 4, 0}, {0, 3, 1}, {0, 2, 2}, {0, 1, 3}, {0, 0, 4}};

/* One cell in each lane. */
typedef struct {
    vec at[3], mass, moment[6];
} multipoles;

VEC_INLINE int degree_of(int t)
{
    return powers[t][0] + powers[t][1] + powers[t][2];
}

/* The term whose powers are those of `t` plus `sign` times those of `u`. */
VEC_INLINE int term_with(int t, int sign, int u)
{
    int n = degree_of(t) + sign * degree_of(u), z = powers[t][2] + sign * powers[u][2];
    int yz = powers[t][1] + sign * powers[u][1] + z;
    return n * (n + 1) * (n + 2) / 6 + yz * (yz + 1) / 2 + z;
}

/* An axis along which a term other than the first has a power. */
VEC_INLINE int axis_of(int t)
{
    if (powers[t][0])
        return 0;
    return powers[t][1] ? 1 : 2;
}

/* x^k / k! */
VEC_INLINE void monomials_of(const vec x[3], vec monomials[TERMS])
{
    monomials[0] = vec_broadcast(1);
    UNROLLED
        for (int t = 1; t < TERMS; t++) {
            int axis = axis_of(t);
            monomials[t] =
                monomials[term_with(t, -1, 1 + axis)] * (x[axis] * (1 / (real)powers[t][axis]));
        }
}

/* The series' derivative by the powers of `t`. */
VEC_INLINE vec series_derivative(const vec series[TERMS], const vec monomials[TERMS], int t)
{
    vec sum = series[t];
    UNROLLED
        for (int u = 1; u < TERMS; u++)
            if (degree_of(t) + degree_of(u) <= DEGREE)
                sum = vec_fma(series[term_with(t, 1, u)], monomials[u], sum);
    return sum;
}

/* 1 / ratio, 1, ratio, ...: how the terms of each degree scale with the radius. */
VEC_INLINE void degree_factors(vec first, vec ratio, vec factors[DEGREE + 1])
{
    factors[1] = first;
    UNROLLED
        for (int n = 2; n <= DEGREE; n++)
            factors[n] = factors[n - 1] * ratio;
}

/* The same field about a centre `offset` radii away, for a radius `ratio` times as large. */
static void series_shift(const vec *restrict from, const vec offset[3], real ratio,
                         vec *restrict to)
{
    vec monomials[TERMS], factors[DEGREE + 1] = {vec_broadcast(1 / ratio)};
    monomials_of(offset, monomials);
    degree_factors(vec_broadcast(1), vec_broadcast(ratio), factors);
    UNROLLED
        for (int t = 0; t < TERMS; t++)
            to[t] = series_derivative(from, monomials, t) * factors[degree_of(t)];
}

/* The derivatives of 1 / r by the target's position, each times r^(degree + 1), for a source in the
 * direction n. Row j holds those of (2j - 1)!! / r^(2j + 1); r may be softened. */
VEC_INLINE void derivatives_of(const vec n[3], vec rows[DEGREE + 1][TERMS])
{
    static const real odd_factorials[DEGREE + 1] = {1, 1, 3, 15, 105};
    UNROLLED
        for (int j = DEGREE; j >= 0; j--) {
            rows[j][0] = vec_broadcast(odd_factorials[j]);
            UNROLLED
                for (int t = 1; t < TERMS; t++) {
                    if (t >= terms_to_degree[DEGREE - j])
                        continue;
                    int axis = axis_of(t), lower = term_with(t, -1, 1 + axis),
                        power = powers[lower][axis];
                    rows[j][t] =
                        power ? vec_fma(n[axis], rows[j + 1][lower],
                                        rows[j + 1][term_with(lower, -1, 1 + axis)] * (real)-power)
                              : n[axis] * rows[j + 1][lower];
                }
        }
}

VEC_INLINE void series_add(vec series[TERMS], const multipoles *cells, real radius, real softening2)
{
    const vec *d = cells->at;
    vec per_r = vec_rsqrt(
        vec_fma(d[0], d[0], vec_fma(d[1], d[1], vec_fma(d[2], d[2], vec_broadcast(softening2)))));
    vec per_r2 = per_r * per_r, n[3] = {d[0] * per_r, d[1] * per_r, d[2] * per_r};
    vec rows[DEGREE + 1][TERMS], factors[DEGREE + 1] = {per_r * (1 / radius)}, moment[6];
    derivatives_of(n, rows);
    degree_factors(per_r2, per_r * radius, factors);
    UNROLLED
        for (int q = 0; q < 6; q++) {
            int t = FIRST_QUADRATIC + q;
            moment[q] = cells->moment[q] * (per_r2 * (1 / (real)powers[t][axis_of(t)]));
        }
    UNROLLED
        for (int t = 0; t < TERMS; t++) {
            if (degree_of(t) + 2 > DEGREE) {
                series[t] = vec_fma(rows[0][t], cells->mass * factors[degree_of(t)], series[t]);
                continue;
            }
            vec sum = cells->mass * rows[0][t];
            UNROLLED
                for (int q = 0; q < 6; q++)
                    sum = vec_fma(moment[q], rows[0][term_with(t, 1, FIRST_QUADRATIC + q)], sum);
            series[t] = vec_fma(sum, factors[degree_of(t)], series[t]);
        }
}

#endif
