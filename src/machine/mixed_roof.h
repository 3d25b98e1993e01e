/* A level's roof for one mix of reads and writes. They often travel side by side, so a loop that
 * only reads may reach half of what the level's best kernel moves. */
#ifndef HR_MACHINE_MIXED_ROOF_H
#define HR_MACHINE_MIXED_ROOF_H

#include "machine/machine.h"

/* What crosses to a level. For L1 that is what instructions load and store. */
typedef struct {
    double written_fraction; /* of the bytes; a write-allocate is a read */
    bool streams;            /* its stores go past the caches */
} hr_traffic_mix;

/* The kernels of one level. */
typedef struct {
    double bytes_per_s[HR_STREAM_KERNELS]; /* NAN or 0 for one that was not measured */
    bool stores_allocate;                  /* a plain store first reads its line from this level */
} hr_level_kernels;

hr_level_kernels hr_level_kernels_of(const hr_machine *machine, hr_level level, int threads);

/* In bytes a second: the best that one kernel, or two that take turns, do with these reads and
 * writes. Beyond the mixes that were measured it is the nearest one's rate. NAN with no kernel. */
double hr_mixed_roof(const hr_level_kernels *kernels, hr_traffic_mix mix);

#endif
