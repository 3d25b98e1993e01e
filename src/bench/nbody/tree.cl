/* The tree's walk. A work-group is a piece of a group of bodies, and all its items take the same
 * path, so they never diverge and each load is a broadcast. A node links to the one that follows
 * its subtree, so the walk needs no stack. The layouts are those of tree_device.c. */

#if REAL_BITS == 32
#define LEAST_R2 0x1p-80f
#else
#define LEAST_R2 0x1p-600
#endif

enum { END = 0, LEAF = 1 };

/* The acceleration, and minus the potential. */
static real4 body_pull(real4 body, real3 at, real softening2)
{
    real3 d = body.xyz - at;
    real r2 = d.x * d.x + d.y * d.y + d.z * d.z + softening2, per_r = real_rsqrt(r2);
    return (real4)(d, r2 - LEAST_R2) * (body.w * per_r * (per_r * per_r));
}

/* `head` is the mass and the moments xx, xy and xz; `tail` is yy, yz and zz. */
static real4 cell_pull(real3 centre, real4 head, real3 tail, real3 at, real softening2)
{
    real3 d = centre - at;
    real per_r = real_rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening2);
    real per_r2 = per_r * per_r, trace = head.y + tail.x + tail.z;
    real3 n = d * per_r;
    real3 qn = head.yzw * n.x + (real3)(head.z, tail.xy) * n.y + (real3)(head.w, tail.yz) * n.z;
    real nqn = qn.x * n.x + qn.y * n.y + qn.z * n.z;
    real along = head.x + (15 * nqn - 3 * trace) * per_r2 / 2;
    return (real4)((along * n - 3 * per_r2 * qn) * per_r2,
                   (head.x + (3 * nqn - trace) * per_r2 / 2) * per_r);
}

/* links: first, count, next, kind. pieces: first body, bodies, own node, first result. */
kernel void tree_walk(global const real4 *nodes, global const uint4 *links,
                      global const real4 *points, global const uint4 *pieces,
                      global const real4 *boxes, global const real *constants,
                      global real4 *results, global uint2 *counts)
{
    size_t group = get_group_id(0);
    uint item = get_local_id(0);
    uint4 piece = pieces[group];
    real3 low = boxes[2 * group].xyz, high = boxes[2 * group + 1].xyz;
    real theta2 = constants[0], softening2 = constants[1] + LEAST_R2;
    uint own = piece.x + min(item, piece.y - 1), index = 0;
    real3 at = points[own].xyz;
    real4 sum = 0;
    uint2 count = 0;
    do {
        global const real4 *node = nodes + 3 * (size_t)index;
        real4 place = node[0];
        uint4 link = links[index];
        real3 gap = fmax(fmax(low - place.xyz, place.xyz - high), (real)0);
        bool taken = place.w * place.w < theta2 * (gap.x * gap.x + gap.y * gap.y + gap.z * gap.z);
        if (taken || !link.y) {
            if (index != piece.z) {
                sum += cell_pull(place.xyz, node[1], node[2].xyz, at, softening2);
                count.y++;
            }
        } else if (link.w == LEAF) {
            for (uint body = link.x; body < link.x + link.y; body++)
                sum += body == own ? (real4)0 : body_pull(points[body], at, softening2);
            count.x += link.y;
        } else {
            link.z = link.x;
        }
        index = link.z;
    } while (index != END);
    if (item < piece.y)
        results[piece.w + item] = sum;
    if (item == 0)
        counts[group] = count;
}
