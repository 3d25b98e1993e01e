#include "bench/ocean/loops.h"
#include "machine/kernels/vec.h"

#include <stdbool.h>

static const double gravity = HR_OCEAN_GRAVITY, depth = HR_OCEAN_DEPTH_M;
static const double coriolis = HR_OCEAN_CORIOLIS_PER_S, drag = HR_OCEAN_DRAG;

/* A row of one quantity, with its neighbours. */
typedef struct {
    const double *south, *own, *north, *base;
    double *to;
} rows;

/* At a wall, heights and u are mirrored. There v is 0, as its first row and its ghosts are. */
VEC_INLINE rows rows_find(const hr_ocean_stage *stage, int quantity, long y)
{
    const hr_field *at = &stage->at[quantity];
    bool mirrored = quantity != HR_OCEAN_V;
    return (rows){hr_field_row(at, y - !(mirrored && y == 0)), hr_field_row(at, y),
                  hr_field_row(at, y + !(mirrored && y + 1 == stage->rows)),
                  hr_field_row(&stage->base[quantity], y), hr_field_row(&stage->to[quantity], y)};
}

static void ocean_row_advance(const hr_ocean_stage *stage, long y)
{
    const rows zeta = rows_find(stage, HR_OCEAN_ZETA, y), u = rows_find(stage, HR_OCEAN_U, y),
               v = rows_find(stage, HR_OCEAN_V, y);
    long width = stage->at->box.width;
    double old = stage->base_share, own = 1 - old, dt = stage->time_s;
    double per_m = 1 / stage->spacing_m, half_per_m = per_m / 2, fall = gravity * per_m;

#pragma omp simd simdlen(VEC_LANES)
    for (long x = 0; x < width; x++) {
        double here = 2 * depth + zeta.own[x]; /* with a neighbour's height, twice a face's depth */
        double outflow =
            ((here + zeta.own[x + 1]) * u.own[x + 1] - (here + zeta.own[x - 1]) * u.own[x]) +
            ((here + zeta.north[x]) * v.north[x] - (here + zeta.south[x]) * v.own[x]);
        zeta.to[x] = old * zeta.base[x] + own * zeta.own[x] - dt * half_per_m * outflow;
    }

#pragma omp simd simdlen(VEC_LANES)
    for (long x = 0; x < width; x++) {
        double along = u.own[x];
        double across = 0.25 * ((v.own[x - 1] + v.own[x]) + (v.north[x - 1] + v.north[x]));
        double advection =
            along * (u.own[x + 1] - u.own[x - 1]) + across * (u.north[x] - u.south[x]);
        double friction = drag * sqrt(along * along + across * across) * along /
                          (depth + 0.5 * (zeta.own[x - 1] + zeta.own[x]));
        double force = coriolis * across - fall * (zeta.own[x] - zeta.own[x - 1]) -
                       half_per_m * advection - friction;
        u.to[x] = old * u.base[x] + own * along + dt * force;
    }

    if (y == 0)
        return;
#pragma omp simd simdlen(VEC_LANES)
    for (long x = 0; x < width; x++) {
        double along = v.own[x];
        double across = 0.25 * ((u.south[x] + u.south[x + 1]) + (u.own[x] + u.own[x + 1]));
        double advection =
            along * (v.north[x] - v.south[x]) + across * (v.own[x + 1] - v.own[x - 1]);
        double friction = drag * sqrt(along * along + across * across) * along /
                          (depth + 0.5 * (zeta.south[x] + zeta.own[x]));
        double force = -coriolis * across - fall * (zeta.own[x] - zeta.south[x]) -
                       half_per_m * advection - friction;
        v.to[x] = old * v.base[x] + own * along + dt * force;
    }
}

const hr_ocean_loops VEC_NAME(hr_ocean) = {ocean_row_advance};
