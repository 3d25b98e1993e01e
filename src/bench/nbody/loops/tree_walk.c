/* The walk goes down the target cells with a list of undecided sources. A source that all groups of
 * a cell would open is opened once, and one that all would take, and that is far for the cell's
 * size, goes into the cell's series. So a group inherits a list of bounded length, and the time is
 * linear in the bodies. Offsets from the target's centre are taken before rounding to `real`. */
#include "bench/nbody/tree_walk.h"
#include "bench/nbody/loops/tree_near.h"

#include <stdlib.h>

/* The largest ratio of a target's radius to the distance of a source in its series, over theta. */
#define SERIES_ANGLE 0.5

/* A body with a neighbour nearer than this part of its group's radius gets an origin of its own. */
#define CLOSE 0x1p-10

typedef HR_ARRAY(uint32_t) list;

typedef struct {
    const hr_tree_job *job;
    const hr_tree *tree;
    hr_bench_part part;
    real softening2;
    list undecided; /* a stack: one list for each cell on the path */
    list wave, opened, far, near_cells, near_bodies;
    void *staged; /* the near lists, as monopoles and then multipoles */
    HR_ARRAY(char) room;
    hr_tree_counts counts;
} walker;

typedef struct {
    double centre[3], radius;
    real half[3];
    vec series[TERMS];
} target;

static size_t vectors_of(size_t count)
{
    return (count + VEC_LANES - 1) / VEC_LANES;
}

/* Fills a last vector with the first item, which is sure to be harmless to compute with. */
static inline void list_pad(list *items)
{
    HR_RESERVE(*items, VEC_LANES);
    uint32_t first = items->items[0], *end = items->items + items->count;
    for (int lane = 0; lane < VEC_LANES; lane++)
        end[lane] = first;
}

/* Appends a node's children or points, by whole blocks, for which there must be room. */
VEC_INLINE void list_add_range(list *to, const hr_tree_node *node, uint32_t block)
{
    uint32_t *end = to->items + to->count, first = node->first, count = node->count, done = 0;
    do {
        for (uint32_t i = 0; i < block; i++)
            end[i] = first + done + i;
        end += block;
    } while ((done += block) < count);
    to->count += count;
}

VEC_INLINE void list_add_lanes(list *to, const uint32_t *from, unsigned lanes)
{
    to->count += vec_indices_keep(to->items + to->count, from, lanes);
}

static const double no_origin[4];

VEC_INLINE void multipoles_gather(const hr_tree *tree, const list *from, size_t v,
                                  const double origin[4], multipoles *to)
{
    const hr_tree_node *nodes = tree->nodes.items;
    const uint32_t *indices = from->items + v * VEC_LANES;
    vec place[4], head[4], tail[4], used = vec_first_lanes(from->count - v * VEC_LANES);
    vec_gather4(nodes->centre, sizeof *nodes, indices, origin, place);
    vec_gather4(&nodes->mass, sizeof *nodes, indices, no_origin, head);
    vec_gather4(&nodes->moment[2], sizeof *nodes, indices, no_origin, tail);
    *to = (multipoles){{place[0], place[1], place[2]},
                       head[0] * used,
                       {head[1] * used, head[2] * used, head[3] * used, tail[1] * used,
                        tail[2] * used, tail[3] * used}};
}

/* Sorts the wave's nodes into far, opened, and the rest. */
VEC_INLINE void wave_sort(walker *walk, const target *to, bool is_group, list *rest)
{
    const hr_tree_node *nodes = walk->tree->nodes.items;
    const double origin[4] = {to->centre[0], to->centre[1], to->centre[2]};
    double theta = walk->tree->theta, far_r = to->radius / (SERIES_ANGLE * theta);
    const vec far_r2 = vec_broadcast((real)(far_r * far_r));
    const real theta2 = (real)(theta * theta * (1 - HR_TREE_MARGIN));
    size_t count = walk->wave.count;
    list_pad(&walk->wave);
    HR_RESERVE(walk->far, count + VEC_LANES);
    HR_RESERVE(*rest, count + VEC_LANES);
    walk->opened.count = 0;
    HR_RESERVE(walk->opened, count + VEC_LANES);
    for (size_t at = 0; at < count; at += VEC_LANES) {
        const uint32_t *indices = walk->wave.items + at;
        vec node[4], r2 = {0}, least2 = {0}, most2 = {0};
        vec_gather4(nodes->centre, sizeof *nodes, indices, origin, node);
        UNROLLED
            for (int k = 0; k < 3; k++) {
                vec gap = vec_larger(node[k], -node[k]);
                vec least = vec_larger(gap - to->half[k], (vec){0}), most = gap + to->half[k];
                r2 = vec_fma(gap, gap, r2);
                least2 = vec_fma(least, least, least2);
                most2 = vec_fma(most, most, most2);
            }
        vec radius2 = node[3] * node[3];
        unsigned used = (1U << (count - at < VEC_LANES ? count - at : VEC_LANES)) - 1;
        unsigned taken = vec_below(radius2, least2 * theta2);
        unsigned far = used & taken & vec_below(far_r2, r2);
        unsigned opened = used & ~(is_group ? taken : vec_below(radius2, most2 * theta2));
        list_add_lanes(&walk->far, indices, far);
        list_add_lanes(&walk->opened, indices, opened);
        list_add_lanes(rest, indices, used & ~far & ~opened);
    }
}

/* Makes the next wave of the opened nodes' children. `own` is the target's node. */
VEC_INLINE void wave_open(walker *walk, uint32_t own, bool is_group, list *rest)
{
    size_t count = walk->opened.count;
    walk->wave.count = 0;
    HR_RESERVE(walk->wave, count * HR_OCTANTS);
    HR_RESERVE(*rest, count);
    HR_RESERVE(walk->near_bodies, count * HR_TREE_GROUP);
    for (size_t i = 0; i < count; i++) {
        uint32_t index = walk->opened.items[i];
        const hr_tree_node *node = &walk->tree->nodes.items[index];
        if (node->count && !node->is_leaf)
            list_add_range(&walk->wave, node, HR_OCTANTS);
        else if (node->count && is_group)
            list_add_range(&walk->near_bodies, node, HR_TREE_LEAF);
        else if (index != own || !is_group)
            rest->items[rest->count++] = index;
    }
}

static void far_add(walker *walk, target *to)
{
    const double origin[4] = {to->centre[0], to->centre[1], to->centre[2]};
    list_pad(&walk->far);
    for (size_t v = 0; v < vectors_of(walk->far.count); v++) {
        multipoles cells;
        multipoles_gather(walk->tree, &walk->far, v, origin, &cells);
        series_add(to->series, &cells, (real)to->radius, walk->softening2);
    }
    walk->counts.expansions += (double)walk->far.count;
}

static void near_stage(walker *walk, const double centre[3])
{
    const double origin[4] = {centre[0], centre[1], centre[2]};
    const hr_tree_point *points = walk->tree->points.items;
    size_t bodies = vectors_of(walk->near_bodies.count), cells = vectors_of(walk->near_cells.count);
    size_t bytes = bodies * sizeof(monopoles) + cells * sizeof(multipoles);
    walk->room.count = 0;
    HR_RESERVE(walk->room, bytes + sizeof(vec));
    walk->staged = walk->room.items + -(uintptr_t)walk->room.items % sizeof(vec);
    monopoles *staged = walk->staged;
    list_pad(&walk->near_bodies);
    list_pad(&walk->near_cells);
    for (size_t v = 0; v < bodies; v++) {
        vec point[4];
        vec_gather4(points->at, sizeof *points, walk->near_bodies.items + v * VEC_LANES, origin,
                    point);
        vec used = vec_first_lanes(walk->near_bodies.count - v * VEC_LANES);
        /* Spare lanes lie far away, so that they are nobody's close neighbour. */
        staged[v] = (monopoles){{point[0] + (1 - used) * (real)0x1p30, point[1], point[2]},
                                point[3] * used};
    }
    for (size_t v = 0; v < cells; v++)
        multipoles_gather(walk->tree, &walk->near_cells, v, origin,
                          (multipoles *)(staged + bodies) + v);
}

VEC_INLINE pull staged_pull(const walker *walk, const vec at[3], real cap, bool potentials)
{
    const monopoles *body = walk->staged, *last = body + vectors_of(walk->near_bodies.count);
    const multipoles *cell = (const void *)last, *end = cell + vectors_of(walk->near_cells.count);
    vec softening2 = vec_broadcast(walk->softening2);
    pull sum = {0};
    for (; body < last; body++)
        monopoles_pull(&sum, body, at, softening2, vec_broadcast(cap), potentials);
    for (; cell < end; cell++)
        multipoles_pull(&sum, cell, at, softening2, potentials);
    return sum;
}

/* A body adds nothing to its own acceleration, but would to its potential. */
static pull staged_pull_without(const walker *walk, size_t body, const vec at[3], real cap)
{
    size_t slot = 0;
    while (slot < walk->near_bodies.count && walk->near_bodies.items[slot] != body)
        slot++;
    real absent = 0, *mass = &absent;
    if (slot < walk->near_bodies.count)
        mass = (real *)&((monopoles *)walk->staged)[slot / VEC_LANES].mass + slot % VEC_LANES;
    real kept = *mass;
    *mass = 0;
    pull sum = staged_pull(walk, at, cap, true);
    *mass = kept;
    return sum;
}

VEC_INLINE pull body_pull(const walker *walk, size_t body, const double origin[3], real cap)
{
    vec at[3];
    UNROLLED
        for (int k = 0; k < 3; k++)
            at[k] = vec_broadcast((real)(walk->tree->points.items[body].at[k] - origin[k]));
    return walk->job->potentials ? staged_pull_without(walk, body, at, cap)
                                 : staged_pull(walk, at, cap, false);
}

/* Lane l of the result is the sum of the lanes of rows[l]. The rows are spoilt. */
VEC_INLINE vec rows_sum(vec rows[VEC_LANES])
{
#if VEC_LANES > 1
    UNROLLED
        for (size_t step = 2; step <= VEC_LANES; step *= 2)
            UNROLLED
                for (size_t i = 0; i < VEC_LANES / step; i++)
                    rows[i] = vec_pair_sums(rows[2 * i], rows[2 * i + 1]);
#endif
    return rows[0];
}

/* The near pull on at most a vector of bodies: the acceleration, and minus the potential. */
static void block_pull(walker *walk, const target *to, hr_bench_part block, vec sums[4])
{
    vec rows[5][VEC_LANES];
    real cap = (real)(1 / (to->radius * CLOSE * to->radius * CLOSE));
    for (size_t i = 0; i < VEC_LANES; i++) {
        pull sum = i < block.count ? body_pull(walk, block.first + i, to->centre, cap) : (pull){0};
        UNROLLED
            for (int k = 0; k < 3; k++)
                rows[k][i] = sum.acceleration[k];
        rows[3][i] = sum.potential;
        rows[4][i] = sum.closeness;
    }
    unsigned close = vec_below(vec_broadcast((real)1.5 * cap), rows_sum(rows[4]));
    for (size_t i = 0; close >> i; i++) {
        if (!(close >> i & 1))
            continue;
        const double *own = walk->tree->points.items[block.first + i].at;
        near_stage(walk, own);
        pull sum = body_pull(walk, block.first + i, own, cap);
        for (int k = 0; k < 3; k++)
            rows[k][i] = sum.acceleration[k];
        rows[3][i] = sum.potential;
    }
    if (close)
        near_stage(walk, to->centre);
    for (int k = 0; k < 4; k++)
        sums[k] = rows_sum(rows[k]);
}

/* Adds the series, whose lanes are all the same, and stores the results. */
static void block_finish(const walker *walk, const target *to, hr_bench_part block, vec sums[4])
{
    const hr_tree_job *job = walk->job;
    const hr_tree_point *points = walk->tree->points.items + block.first;
    const double origin[4] = {to->centre[0], to->centre[1], to->centre[2]};
    uint32_t indices[VEC_LANES];
    for (uint32_t i = 0; i < VEC_LANES; i++)
        indices[i] = i < block.count ? i : 0;
    vec at[4], monomials[TERMS];
    vec_gather4(points->at, sizeof *points, indices, origin, at);
    UNROLLED
        for (int k = 0; k < 3; k++)
            at[k] *= (real)(1 / to->radius);
    monomials_of(at, monomials);
    UNROLLED
        for (int k = 0; k < 3; k++)
            sums[k] += series_derivative(to->series, monomials, 1 + k);
    sums[3] += series_derivative(to->series, monomials, 0) * (real)to->radius;

    real lanes[4][VEC_LANES];
    memcpy(lanes, sums, sizeof lanes);
    float work = hr_tree_work((double)walk->near_bodies.count, (double)walk->near_cells.count);
    for (size_t i = 0; i < block.count; i++) {
        UNROLLED
            for (int k = 0; k < 3; k++)
                job->bodies->acceleration[k][block.first + i] = lanes[k][i] * job->acceleration;
        if (job->potentials)
            job->bodies->potential[block.first + i] = -lanes[3][i] * job->potential;
        walk->tree->work.items[block.first + i] = work;
    }
}

static void series_join_lanes(vec series[TERMS])
{
    for (int first = 0; first < TERMS; first += VEC_LANES) {
        vec rows[VEC_LANES];
        UNROLLED
            for (int i = 0; i < VEC_LANES; i++)
                rows[i] = series[first + i < TERMS ? first + i : 0];
        vec sums = rows_sum(rows);
        real lanes[VEC_LANES];
        memcpy(lanes, &sums, sizeof sums);
        for (int i = 0; i < VEC_LANES && first + i < TERMS; i++)
            series[first + i] = vec_broadcast(lanes[i]);
    }
}

static void group_evaluate(walker *walk, target *to, const hr_tree_cell *cell)
{
    series_join_lanes(to->series);
    near_stage(walk, to->centre);
    for (size_t done = 0; done < cell->count; done += VEC_LANES) {
        size_t left = cell->count - done;
        hr_bench_part block = {cell->first + done, left < VEC_LANES ? left : VEC_LANES};
        vec sums[4];
        block_pull(walk, to, block, sums);
        block_finish(walk, to, block, sums);
    }
    walk->counts.bodies += (double)walk->near_bodies.count * cell->count;
    walk->counts.cells += (double)walk->near_cells.count * cell->count;
}

static void target_place(target *to, const hr_tree_box *box, const target *parent)
{
    double radius = hr_tree_box_radius(box);
    to->radius = radius + sqrt((double)LEAST_R2);
    for (int k = 0; k < 3; k++) {
        double half = (box->high[k] - box->low[k]) / 2;
        to->centre[k] = box->low[k] + half;
        to->half[k] = (real)(half + radius * HR_TREE_MARGIN);
    }
    if (!parent) {
        memset(to->series, 0, sizeof to->series);
        return;
    }
    vec offset[3];
    for (int k = 0; k < 3; k++)
        offset[k] = vec_broadcast((real)((to->centre[k] - parent->centre[k]) / parent->radius));
    series_shift(parent->series, offset, (real)(to->radius / parent->radius), to->series);
}

/* Decides what can be decided of the inherited sources, which are in the wave. */
static __attribute__((noinline)) void cell_interact(walker *walk, uint32_t index, target *to)
{
    const hr_tree_cell *cell = &walk->tree->cells.items[index];
    walk->far.count = walk->near_cells.count = walk->near_bodies.count = 0;
    while (walk->wave.count && cell->is_group) {
        wave_sort(walk, to, true, &walk->near_cells);
        wave_open(walk, index, true, &walk->near_cells);
    }
    while (walk->wave.count) {
        wave_sort(walk, to, false, &walk->undecided);
        wave_open(walk, index, false, &walk->undecided);
    }
    far_add(walk, to);
    if (cell->is_group)
        group_evaluate(walk, to, cell);
}

/* The cell inherits the undecided sources from `first` on. */
// NOLINTNEXTLINE(misc-no-recursion): each level halves a double
static void cell_walk(walker *walk, uint32_t index, const target *parent, size_t first)
{
    const hr_tree_cell *cell = &walk->tree->cells.items[index];
    size_t last_start = cell->first + (cell->is_group ? 0 : cell->count - 1);
    if (!cell->count || last_start < walk->part.first ||
        cell->first >= walk->part.first + walk->part.count)
        return;
    target own;
    target_place(&own, &cell->box, parent);
    size_t end = walk->undecided.count;
    HR_APPEND(walk->wave, walk->undecided.items + first, end - first);
    cell_interact(walk, index, &own);
    const hr_tree_node *node = &walk->tree->nodes.items[index];
    for (uint32_t c = 0; !cell->is_group && c < node->count; c++)
        cell_walk(walk, node->first + c, &own, end);
    walk->undecided.count = end;
}

static hr_tree_counts part_walk(const hr_tree_job *job, hr_bench_part part)
{
    double softening = job->tree->softening;
    walker walk = {job, job->tree, part, .softening2 = (real)(softening * softening) + LEAST_R2};
    HR_PUSH(walk.undecided, 0);
    cell_walk(&walk, 0, NULL, 0);
    list *lists[] = {&walk.undecided, &walk.wave,       &walk.opened,
                     &walk.far,       &walk.near_cells, &walk.near_bodies};
    for (size_t i = 0; i < HR_LENGTH(lists); i++)
        free(lists[i]->items);
    free(walk.room.items);
    return walk.counts;
}

const hr_tree_loops VEC_NAME(hr_tree) = {part_walk};
