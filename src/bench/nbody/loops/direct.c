/* A few targets at a time, each in all lanes, meet a tile of sources that stays in L1. */
#include "bench/nbody/direct.h"
#include "machine/kernels/vec.h"

enum { TARGETS = HR_VEC_BYTES == 64 ? 4 : 2, TILE = HR_DIRECT_TILE * 32 / HR_REAL_BITS };

#define UNROLLED _Pragma("GCC unroll 4") for

/* With y the estimate of 1/r and e = 1 - r^2 y^2, 1/r^3 = y^3 (1 + 3/2 e + 15/8 e^2 + 35/16 e^3).
 * inverse_cube() takes the terms that the precision needs, and leaves CUBE_FACTOR to the caller. */
#if VEC_RSQRT_BITS == HR_REAL_BITS
#define CUBE_FLOPS 3
#define CUBE_FACTOR 1.0
VEC_INLINE vec inverse_cube(vec r2)
{
    return 1 / (r2 * vec_sqrt(r2));
}
#elif 2 * VEC_RSQRT_BITS > HR_REAL_BITS - 8
#define CUBE_FLOPS 6
#define CUBE_FACTOR (1 / ((double)(real)(5.0 / 3) - 1))
VEC_INLINE vec inverse_cube(vec r2)
{
    vec y = vec_rsqrt_estimate(r2), y2 = y * y;
    return y2 * y * vec_fma(-r2, y2, vec_broadcast((real)(5.0 / 3)));
}
#else
#define CUBE_FLOPS (HR_REAL_BITS == 64 ? 12 : 10)
#define CUBE_FACTOR 1.0
VEC_INLINE vec inverse_cube(vec r2)
{
    vec y = vec_rsqrt_estimate(r2), y2 = y * y, one = vec_broadcast(1);
    vec e = vec_fma(-r2, y2, one), series = vec_broadcast((real)1.875);
    if (HR_REAL_BITS == 64)
        series = vec_fma(e, vec_broadcast((real)2.1875), series);
    return y2 * y * vec_fma(e, vec_fma(e, series, vec_broadcast((real)1.5)), one);
}
#endif

typedef struct {
    const real *row[HR_DIRECT_ROWS];
    size_t count;
} tile;

VEC_INLINE tile tile_of(hr_direct_range range)
{
    tile made = {.count = range.end - range.first};
    UNROLLED (size_t k = 0; k < HR_DIRECT_ROWS; k++)
        made.row[k] = (const real *)range.rows + k * range.stride + range.first;
    return made;
}

/* From a target to the vector of sources at `j`. Returns the squared distance plus `extra`. */
VEC_INLINE vec separate(tile targets, size_t i, tile sources, size_t j, vec extra, vec d[3])
{
    UNROLLED (int k = 0; k < 3; k++) {
        d[k] = vec_load(sources.row[k] + j) - vec_broadcast(targets.row[k][i]);
        extra = vec_fma(d[k], d[k], extra);
    }
    return extra;
}

/* From positions to a force is a longer chain than a core can overlap by itself, so each trip
 * starts the next one's distances. Subtracting twice costs less than the registers to keep them. */
VEC_INLINE void forces_add(bool mutual, tile targets, size_t i, tile sources, vec softening2,
                           double (*pulls)[HR_DIRECT_TILE], vec (*restrict back)[3])
{
    vec sum[TARGETS][3] = {0}, r2[TARGETS], cube[TARGETS], d[3];
    UNROLLED (size_t t = 0; t < TARGETS; t++)
        r2[t] = separate(targets, i + t, sources, 0, softening2, d);
    for (size_t j = 0; j < sources.count; j += VEC_LANES, back++) {
        size_t next = j + VEC_LANES < sources.count ? j + VEC_LANES : j;
        UNROLLED (size_t t = 0; t < TARGETS; t++)
            cube[t] = vec_opaque(inverse_cube(r2[t]));
        UNROLLED (size_t t = 0; t < TARGETS; t++)
            r2[t] = vec_opaque(separate(targets, i + t, sources, next, softening2, d));
        UNROLLED (size_t t = 0; t < TARGETS; t++) {
            separate(targets, i + t, sources, j, softening2, d);
            vec pull = cube[t] * vec_load(sources.row[3] + j);
            vec push = cube[t] * vec_broadcast(targets.row[3][i + t]);
            UNROLLED (int k = 0; k < 3; k++) {
                sum[t][k] = vec_fma(pull, d[k], sum[t][k]);
                if (mutual)
                    (*back)[k] = vec_fma(push, d[k], (*back)[k]);
            }
        }
    }
    UNROLLED (size_t t = 0; t < TARGETS; t++)
        UNROLLED (int k = 0; k < 3; k++)
            pulls[k][i + t] = CUBE_FACTOR * vec_sum_quickly(sum[t][k]);
}

/* Never timed, so it is plain. `reactions` may be NULL. */
static void potentials_sum(const hr_direct_law *law, hr_direct_range to, hr_direct_range from,
                           double *pulls, double *reactions)
{
    tile targets = tile_of(to), sources = tile_of(from);
    vec back[TILE / VEC_LANES] = {0}, lane;
    real numbers[VEC_LANES];
    for (int k = 0; k < VEC_LANES; k++)
        numbers[k] = (real)k;
    memcpy(&lane, numbers, sizeof lane);
    const int lanes = VEC_LANES;
    for (size_t i = 0; i < targets.count; i++) {
        real self = to.rows == from.rows ? (real)(ptrdiff_t)(to.first + i - from.first) : -1;
        vec sum = {0}, ahead = lane - self;
        for (size_t j = 0; j < sources.count; j += VEC_LANES, ahead += (real)lanes) {
            vec d[3], d2 = separate(targets, i, sources, j, (vec){0}, d);
            vec r2 = d2 + (real)law->softening_squared;
            vec inverse =
                vec_where_positive(law->softened ? ahead * ahead : d2, r2 * inverse_cube(r2));
            sum += inverse * vec_load(sources.row[3] + j);
            back[j / VEC_LANES] += inverse * targets.row[3][i];
        }
        pulls[i] = -CUBE_FACTOR * vec_sum(sum);
    }
    for (size_t j = 0; reactions && j < sources.count; j++)
        reactions[j] = -CUBE_FACTOR * ((const real *)back)[j];
}

/* Another core may have added to these sums last, so they are fetched while the tile is computed.
 */
VEC_INLINE void sums_fetch(hr_direct_range range, size_t i)
{
    if (range.first + i < range.end)
        UNROLLED (size_t k = 0; k < 3; k++)
            __builtin_prefetch(range.sums + k * range.stride + range.first + i, 1);
}

VEC_INLINE void tile_sum(bool mutual, const hr_direct_law *law, hr_direct_range to,
                         hr_direct_range from, double (*pulls)[HR_DIRECT_TILE],
                         double (*reactions)[HR_DIRECT_TILE])
{
    tile targets = tile_of(to), sources = tile_of(from);
    vec back[TILE / VEC_LANES][3], softening2 = vec_broadcast((real)law->softening_squared);
    if (mutual)
        memset(back, 0, sources.count / VEC_LANES * sizeof *back);
    for (size_t i = 0; i < targets.count; i += TARGETS) {
        sums_fetch(to, i);
        if (mutual)
            sums_fetch(from, i);
        forces_add(mutual, targets, i, sources, softening2, pulls, back);
    }
    for (size_t j = 0; mutual && j < sources.count; j += VEC_LANES)
        for (int k = 0; k < 3; k++)
            for (size_t lane = 0; lane < VEC_LANES; lane++)
                reactions[k][j + lane] =
                    -CUBE_FACTOR * ((const real *)&back[j / VEC_LANES][k])[lane];
    if (law->potentials)
        potentials_sum(law, to, from, pulls[3], mutual ? reactions[3] : NULL);
}

static void mutual_sum(const hr_direct_law *law, hr_direct_range to, hr_direct_range from,
                       double (*pulls)[HR_DIRECT_TILE], double (*reactions)[HR_DIRECT_TILE])
{
    tile_sum(true, law, to, from, pulls, reactions);
}

static void one_way_sum(const hr_direct_law *law, hr_direct_range to, hr_direct_range from,
                        double (*pulls)[HR_DIRECT_TILE], double (*reactions)[HR_DIRECT_TILE])
{
    tile_sum(false, law, to, from, pulls, reactions);
}

static void row_fill(void *row, const double *from, size_t count, double origin, double factor)
{
    real *to = row;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] = (real)((from[i] - origin) * factor);
    memset(to + count, 0, -count % HR_DIRECT_GRAIN * sizeof *to);
}

const hr_direct_loops VEC_NAME(hr_direct) = {.real_bytes = sizeof(real),
                                             .tile = TILE,
                                             .pair_flops = 23 + CUBE_FLOPS,
                                             .mutual = mutual_sum,
                                             .one_way = one_way_sum,
                                             .row_fill = row_fill};
