/* The sum that the methods are checked against. It shares nothing with them: it has the user's
 * units, true square roots and true divisions. */
#include "bench/nbody/checks.h"
#include "machine/kernels/vec.h"

VEC_INLINE vec load(const double *from, size_t count)
{
    vec value = {0};
    memcpy(&value, from, count * sizeof *from);
    return value;
}

VEC_INLINE void lanes_add(const hr_bodies *bodies, size_t j, size_t count, const double place[3],
                          double softening, vec sums[4])
{
    vec d[3], d2 = {0};
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        d[k] = load(bodies->position[k] + j, count) - place[k];
        d2 += d[k] * d[k];
    }
    vec r2 = d2 + softening * softening, r = vec_sqrt(r2), mass = load(bodies->mass + j, count);
    vec pull = vec_where_positive(d2 * mass, mass / (r2 * r));
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        sums[k] += pull * d[k];
    sums[3] += pull * r;
}

static void reference_add(const hr_bodies *bodies, size_t first, size_t end, const double place[3],
                          double softening, double sums[4])
{
    vec lanes[4] = {0};
    for (; first + VEC_LANES <= end; first += VEC_LANES)
        lanes_add(bodies, first, VEC_LANES, place, softening, lanes);
    lanes_add(bodies, first, end - first, place, softening, lanes);
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        sums[k] += vec_sum(lanes[k]);
}

const hr_reference_loops VEC_NAME(hr_reference) = {reference_add};
