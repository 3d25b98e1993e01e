/* Seeded pseudo-random numbers that any thread can compute in any order. */
#ifndef HR_BENCH_SPARSE_NOISE_H
#define HR_BENCH_SPARSE_NOISE_H

#include <stdint.h>

/* From 0 to below 1: SplitMix64's output at `position` of the sequence that `seed` chooses. */
static inline double hr_noise(uint64_t seed, uint64_t position)
{
    uint64_t z = ((seed << 32) + position + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

#endif
