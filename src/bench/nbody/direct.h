/* The parts of the direct sum. All work in hr_gravity_units. */
#ifndef HR_BENCH_NBODY_DIRECT_H
#define HR_BENCH_NBODY_DIRECT_H

#include "bench/nbody/nbody.h"

enum {
    HR_DIRECT_GRAIN = 16,  /* ranges start and end on multiples of this */
    HR_DIRECT_TILE = 1024, /* the most bodies that the loops take at once */
    HR_DIRECT_ROWS = 4
};

/* A range of one rank's bodies, which are filled up to the grain with massless ones. */
typedef struct {
    const void *rows; /* x, y, z and mass, in the interactions' precision */
    double *sums;     /* rows of the acceleration's three parts, and of the potential */
    size_t stride;    /* between rows, of both */
    size_t first, end;
} hr_direct_range;

typedef struct {
    double softening_squared; /* above zero, so that no pull is infinite */
    bool softened;            /* it is the user's, and no mere guard */
    bool potentials;
} hr_direct_law;

/* Sets `pulls` to the targets' sums over the sources. */
typedef void hr_direct_tile_sum(const hr_direct_law *law, hr_direct_range targets,
                                hr_direct_range sources, double (*pulls)[HR_DIRECT_TILE],
                                double (*reactions)[HR_DIRECT_TILE]);

typedef struct {
    size_t real_bytes, tile;
    double pair_flops; /* that `mutual` needs for one pair */

    /* `mutual` also sets `reactions` to the sources' sums, and needs ranges that do not overlap. */
    hr_direct_tile_sum *mutual, *one_way;

    /* Sets `count` values of a row to (from - origin) * factor, and the rest of the grain to 0. */
    void (*row_fill)(void *row, const double *from, size_t count, double origin, double factor);
} hr_direct_loops;

typedef struct {
    const hr_direct_loops *loops;
    hr_direct_law law;
    hr_transfer *transfers; /* that are kept moving meanwhile */
    size_t transfer_count;
} hr_direct_job;

/* Adds to the sums of both ranges, computing each pair once. They are the same or do not overlap.
 */
void hr_direct_mutual_add(const hr_direct_job *job, hr_direct_range a, hr_direct_range b);

/* Adds to the targets' sums alone. */
void hr_direct_one_way_add(const hr_direct_job *job, hr_direct_range targets,
                           hr_direct_range sources);

/* The one-way sum on devices and, if asked, the cores. Each gets targets by its measured speed. */
typedef struct hr_direct_team hr_direct_team;

hr_direct_team *hr_direct_team_create(const hr_gravity *gravity);
bool hr_direct_team_add(hr_direct_team *team, const hr_direct_job *job, hr_direct_range targets,
                        hr_direct_range sources, double *device_fraction, hr_error *error);
void hr_direct_team_free(hr_direct_team *team);

#endif
