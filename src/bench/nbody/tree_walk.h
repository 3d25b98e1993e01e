/* Forces from a built tree. A group of bodies takes a node whole if the node's radius is less than
 * theta times the distance from its centre to the group's box, and opens it otherwise. */
#ifndef HR_BENCH_NBODY_TREE_WALK_H
#define HR_BENCH_NBODY_TREE_WALK_H

#include "bench/nbody/tree.h"

/* Interactions: body with body, body with cell, and cell with cell. */
typedef struct {
    double bodies, cells, expansions;
} hr_tree_counts;

/* A walk sets the results and the work of each group that starts in its part of the bodies. A
 * pile's potential lacks what its bodies do to each other. */
typedef struct {
    const hr_tree *tree;
    hr_bodies *bodies;
    bool potentials;
    double acceleration, potential; /* factors from the tree's units */
} hr_tree_job;

typedef struct {
    hr_tree_counts (*walk)(const hr_tree_job *job, hr_bench_part part);
} hr_tree_loops;

/* What one body costs, in whole interactions of two bodies; the constant stands for the build. */
static inline float hr_tree_work(double bodies, double cells)
{
    return (float)(uint64_t)(600 + bodies + 2.5 * cells);
}

/* The walk on one device, which has no cell-to-cell interactions. */
typedef struct hr_tree_device hr_tree_device;
hr_tree_device *hr_tree_devices_create(const hr_gravity *gravity, hr_error *error);
void hr_tree_devices_free(hr_tree_device *devices);

/* Device d walks parts[d], with coordinates taken from `origin`. The host may work until it calls
 * the second, which adds to `counts` and gives the time that each device took. */
void hr_tree_devices_start(hr_tree_device *devices, const hr_tree_job *job, const double origin[3],
                           const hr_bench_part *parts);
bool hr_tree_devices_finish(hr_tree_device *devices, const hr_tree_job *job, hr_tree_counts *counts,
                            double *busy_s, hr_error *error);

#endif
