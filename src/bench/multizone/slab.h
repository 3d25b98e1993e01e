/* A rank's zones, and a step of them.
 *
 * zones.h deals the zones out, multizone.c times the steps, and loops/ has their solves. */
#ifndef HR_BENCH_MULTIZONE_SLAB_H
#define HR_BENCH_MULTIZONE_SLAB_H

#include "bench/grid/halo.h"
#include "bench/multizone/loops.h"

typedef struct hr_zone_solver hr_zone_solver;

typedef struct {
    const hr_zone_loops *loops;
    hr_halo halo;
    size_t zones;
    hr_field *heats;
    hr_zone_solver *solvers;
    double *along_z;
} hr_slab;

/* With no heat yet. The layout's blocks go from the largest to the smallest. */
hr_slab hr_slab_create(const hr_zone_loops *loops, const hr_layout *layout, int threads,
                       hr_halo_post *post);

/* Advances each zone, given its ghosts. */
void hr_slab_advance(const hr_slab *slab);

void hr_slab_free(hr_slab *slab);

#endif
