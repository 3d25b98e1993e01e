/* Seeded pseudo-random numbers that any thread can compute in any order: SplitMix64. */
#ifndef HR_BASE_NUMBERS_NOISE_H
#define HR_BASE_NUMBERS_NOISE_H

#include <stdint.h>

static inline uint64_t hr_noise_next(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* From 0 to below 1: the output at `position` of the sequence that `seed` chooses. */
static inline double hr_noise(uint64_t seed, uint64_t position)
{
    uint64_t state = ((seed << 32) + position) * 0x9e3779b97f4a7c15;
    return (double)(int64_t)(hr_noise_next(&state) >> 11) * 0x1p-53;
}

#endif
