/* The direct sum. A work-item has LANES targets, and its group shares each TILE of sources in local
 * memory. The sources are cut into slices, so that few targets still fill a large device.
 * POTENTIALS is 0 or 1. */
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
typedef JOIN(real, LANES) lanes;
#define LOAD JOIN(vload, LANES)
#define STORE JOIN(vstore, LANES)

constant real numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* Both blocks have rows of x, y, z and mass. `shared` says that they are the same bodies. */
kernel void direct_sum(global const real *own, global const real *visitor, global real *sums,
                       ulong stride, ulong first, ulong count, ulong sources, ulong slices,
                       real softening2, int softened, int shared)
{
    local real4 tile[TILE];
    ulong slice = get_group_id(0) % slices, tiles = (sources + TILE - 1) / TILE;
    ulong own_at = (get_group_id(0) / slices * GROUP + get_local_id(0)) * LANES;
    ulong i = first + min(own_at, count - LANES);
    lanes x = LOAD(0, own + i), y = LOAD(0, own + stride + i), z = LOAD(0, own + 2 * stride + i);
    lanes sum_x = 0, sum_y = 0, sum_z = 0, sum_potential = 0;
    for (ulong t = tiles * slice / slices; t < tiles * (slice + 1) / slices; t++) {
        for (uint k = get_local_id(0); k < TILE; k += GROUP) {
            ulong j = t * TILE + k;
            tile[k] = j < sources ? (real4)(visitor[j], visitor[stride + j],
                                            visitor[2 * stride + j], visitor[3 * stride + j])
                                  : (real4)(0);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        /* A tile's own sums keep rounding small. */
        lanes ax = 0, ay = 0, az = 0, potential = 0;
        lanes self = shared ? LOAD(0, numbers) + (real)(long)(i - t * TILE) : (lanes)(-1);
#pragma unroll 8
        for (int k = 0; k < TILE; k++) {
            real4 source = tile[k];
            lanes dx = source.x - x, dy = source.y - y, dz = source.z - z;
            lanes inverse = real_rsqrt(dx * dx + (dy * dy + (dz * dz + softening2)));
            lanes pull = source.w * inverse * (inverse * inverse);
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
#if POTENTIALS
            lanes apart = softened ? self - (real)k : dx * dx + dy * dy + dz * dz;
            potential -= apart != (real)0 ? source.w * inverse : (lanes)(0);
#endif
        }
        sum_x += ax;
        sum_y += ay;
        sum_z += az;
        sum_potential += potential;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own_at < count) {
        global real *to = sums + slice * (3 + POTENTIALS) * count + own_at;
        STORE(sum_x, 0, to);
        STORE(sum_y, 0, to + count);
        STORE(sum_z, 0, to + 2 * count);
        if (POTENTIALS)
            STORE(sum_potential, 0, to + 3 * count);
    }
}

/* Adds the other slices' sums to the first's, so that little crosses to the host. */
kernel void slices_add(global real *sums, ulong values, ulong slices)
{
    ulong i = get_global_id(0);
    for (ulong slice = 1; slice < slices && i < values; slice++)
        sums[i] += sums[slice * values + i];
}
