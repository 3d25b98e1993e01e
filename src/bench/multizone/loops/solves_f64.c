/* Each solve is Thomas's algorithm, on neighbouring lines at once. */
#include "bench/multizone/loops.h"
#include "machine/kernels/vec.h"

enum { LAYERS = HR_ZONE_LAYERS };

static const double rate = HR_ZONE_RATE;

/* 1 where a cell has such a neighbour in its column. */
static const double has_lower[LAYERS] = {0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
static const double has_upper[LAYERS] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0};
static const double neighbours[LAYERS] = {5, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 5};

VEC_INLINE void explicit_change(double *restrict change, const double *u, long width, long stride)
{
    for (long x = 0; x < width; x += LAYERS)
#pragma GCC unroll 8
        for (long z = 0; z < LAYERS; z += VEC_LANES) {
            const double *at = u + x + z;
            vec around = (vec_load(at - LAYERS) + vec_load(at + LAYERS)) +
                         (vec_load(at - stride) + vec_load(at + stride)) +
                         (vec_load(has_lower + z) * vec_load(at - 1) +
                          vec_load(has_upper + z) * vec_load(at + 1));
            *(vec *)(change + x + z) = rate * (around - vec_load(neighbours + z) * vec_load(at));
        }
}

VEC_INLINE void z_solve(double *restrict change, long width, const double *restrict pivots)
{
#pragma omp simd simdlen(VEC_LANES)
    for (long column = 0; column < width / LAYERS; column++) {
        double *line = change + column * LAYERS, carried = 0;
#pragma GCC unroll 16
        for (int z = 0; z < LAYERS; z++)
            line[z] = carried = (line[z] + rate * carried) * pivots[z];
#pragma GCC unroll 16
        for (int z = LAYERS - 2; z >= 0; z--)
            line[z] = carried = line[z] + rate * pivots[z] * carried;
    }
}

VEC_INLINE void x_solve(double *change, long width, hr_zone_pivots pivots)
{
    enum { VECTORS = LAYERS / VEC_LANES };
    vec(*columns)[VECTORS] = (vec(*)[VECTORS])change, carried[VECTORS] = {0};
    for (long x = 0; x < width / LAYERS; x++)
#pragma GCC unroll 16
        for (int k = 0; k < VECTORS; k++)
            columns[x][k] = carried[k] = (columns[x][k] + rate * carried[k]) * pivots[x];
    for (long x = width / LAYERS - 2; x >= 0; x--)
#pragma GCC unroll 16
        for (int k = 0; k < VECTORS; k++)
            columns[x][k] = carried[k] = columns[x][k] + rate * pivots[x] * carried[k];
}

static void zone_row_solve(const hr_field *change, const hr_field *heat, long y,
                           hr_zone_pivots along_z, hr_zone_pivots along_x)
{
    double *row = hr_field_row(change, y);
    explicit_change(row, hr_field_row(heat, y), heat->box.width, heat->stride);
    z_solve(row, heat->box.width, along_z);
    x_solve(row, heat->box.width, along_x);
}

/* The ghost rows of `change` stay zero, which ends the lines. */
static void zone_columns_solve(const hr_field *change, const hr_field *heat, long first, long count,
                               hr_zone_pivots along_y)
{
    hr_grid_box box = heat->box;
    long stride = change->stride / VEC_LANES, vectors = count / VEC_LANES;
    for (long y = 0; y < box.height; y++) {
        vec *row = (vec *)(hr_field_row(change, box.y + y) + first);
        double pivot = along_y[y];
        for (long x = 0; x < vectors; x++)
            row[x] = (row[x] + rate * row[x - stride]) * pivot;
    }
    for (long y = box.height - 1; y >= 0; y--) {
        vec *row = (vec *)(hr_field_row(change, box.y + y) + first);
        vec *u = (vec *)(hr_field_row(heat, box.y + y) + first);
        double weight = rate * along_y[y];
        for (long x = 0; x < vectors; x++) {
            row[x] += weight * row[x + stride];
            u[x] += row[x];
        }
    }
}

const hr_zone_loops VEC_NAME(hr_zone) = {zone_row_solve, zone_columns_solve};
