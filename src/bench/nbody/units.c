#include "base/numbers/median.h"
#include "bench/nbody/nbody.h"

#include <math.h>

enum { SAMPLE = 64, THREADED_BODIES = 8192 };

static double power_of_two_above(double value)
{
    int exponent;
    frexp(value, &exponent);
    return value > 0x1p-300 ? ldexp(1, exponent) : 1;
}

/* Medians of a sample, so that outliers move neither. Returns the typical distance. */
static double centre_find(const hr_bench *bench, const hr_bodies *bodies, double centre[3])
{
    int shift = 0;
    while ((bench->size - 1) >> shift >= SAMPLE)
        shift++;
    size_t count = ((bench->size - 1) >> shift) + 1;
    double sample[3][SAMPLE] = {0}, distances[SAMPLE] = {0};
#pragma omp parallel for schedule(static) if (bodies->count > THREADED_BODIES)
    for (size_t i = 0; i < bodies->count; i++)
        if (!(bodies->id[i] & ((1ULL << shift) - 1)))
            for (int k = 0; k < 3; k++)
                sample[k][bodies->id[i] >> shift] = bodies->position[k][i];
    hr_ranks_allreduce(bench->ranks, (double *)sample, sizeof sample / sizeof(double), HR_SUM);
    for (int k = 0; k < 3; k++) {
        double sorted[SAMPLE];
        __builtin_memcpy(sorted, sample[k], sizeof sorted);
        centre[k] = hr_median(sorted, count);
        for (size_t i = 0; i < count; i++)
            distances[i] = fmax(distances[i], fabs(sample[k][i] - centre[k]));
    }
    return hr_median(distances, count);
}

hr_gravity_units hr_gravity_units_choose(const hr_gravity *gravity, const hr_bodies *bodies)
{
    hr_gravity_units units;
    double typical = centre_find(gravity->bench, bodies, units.centre), farthest = 0, heaviest = 0;
#pragma omp parallel for simd schedule(static)                                                     \
    reduction(max                                                                                  \
              : farthest, heaviest) if (parallel                                                   \
                                        : bodies->count > THREADED_BODIES)
    for (size_t i = 0; i < bodies->count; i++) {
        heaviest = bodies->mass[i] > heaviest ? bodies->mass[i] : heaviest;
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            double distance = fabs(bodies->position[k][i] - units.centre[k]);
            farthest = distance > farthest ? distance : farthest;
        }
    }
    double most[] = {farthest, heaviest};
    hr_ranks_allreduce(gravity->bench->ranks, most, HR_LENGTH(most), HR_MAX);
    double length = power_of_two_above(fmax(typical > 0 ? typical : most[0], gravity->softening));
    double mass = power_of_two_above(most[1]);
    units.per_length = 1 / length;
    units.per_mass = 1 / mass;
    units.potential = mass / length;
    units.acceleration = units.potential / length;
    units.reach = most[0] / length;
    return units;
}
