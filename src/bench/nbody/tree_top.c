/* The top of the tree, which all ranks grow together, one level at a time. */
#include "bench/nbody/tree.h"

#include <stdlib.h>

enum {
    EXTENT_EXPONENT = 24,     /* of the whole system, in the tree's units */
    LARGEST_EXPONENT = 900,   /* of a coordinate or a factor */
    BRANCHES_A_THREAD = 32,   /* at least, so that work divides evenly */
    LARGEST_BRANCH = 1 << 13, /* bodies; it is sorted within a core's cache */
};

/* The bodies in one octant of a cell that is being split. */
typedef struct {
    hr_tree_box box;
    double bodies, work;
} tally;

static void tally_add(tally *to, const tally *from)
{
    hr_tree_box_add(&to->box, from->box.low, from->box.high);
    to->bodies += from->bodies;
    to->work += from->work;
}

static tally *tallies_create(size_t count)
{
    tally *tallies = hr_allocate(count, sizeof *tallies);
    for (size_t i = 0; i < count; i++)
        tallies[i].box = HR_TREE_NO_BOX;
    return tallies;
}

static void tallies_join(const hr_ranks *ranks, tally *tallies, size_t count)
{
    double *bounds = hr_allocate(8 * count, sizeof *bounds), *sums = bounds + 6 * count;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < 3; k++) {
            bounds[6 * i + k] = -tallies[i].box.low[k];
            bounds[6 * i + 3 + k] = tallies[i].box.high[k];
        }
        sums[2 * i] = tallies[i].bodies;
        sums[2 * i + 1] = tallies[i].work;
    }
    hr_ranks_allreduce(ranks, bounds, 6 * count, HR_MAX);
    hr_ranks_allreduce(ranks, sums, 2 * count, HR_SUM);
    for (size_t i = 0; i < count; i++) {
        const double *own = bounds + 6 * i;
        tallies[i] = (tally){
            {{-own[0], -own[1], -own[2]}, {own[3], own[4], own[5]}}, sums[2 * i], sums[2 * i + 1]};
    }
    free(bounds);
}

static int exponent_of(double value)
{
    return value > 0 ? (int)fmax(ilogb(value) + 1, -LARGEST_EXPONENT) : -LARGEST_EXPONENT;
}

/* Chooses the units, and returns the root. */
static hr_tree_top root_measure(hr_tree *tree, const hr_bodies *bodies)
{
    const hr_ranks *ranks = tree->gravity->bench->ranks;
    tally all = {.box = HR_TREE_NO_BOX};
    double heaviest = 0, extent = tree->gravity->softening, reach = 0;
#pragma omp parallel reduction(max : heaviest)
    {
        hr_bench_part part = hr_bench_part_own(bodies->count, 1);
        tally own = {.box = HR_TREE_NO_BOX, .bodies = (double)part.count};
        for (size_t i = part.first; i < part.first + part.count; i++) {
            double at[] = {bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]};
            hr_tree_box_add(&own.box, at, at);
            heaviest = heaviest > bodies->mass[i] ? heaviest : bodies->mass[i];
            tree->homes.items[i] = 0;
        }
#pragma omp critical
        tally_add(&all, &own);
    }
    tallies_join(ranks, &all, 1);
    for (int k = 0; k < 3; k++) {
        extent = fmax(extent, all.box.high[k] / 2 - all.box.low[k] / 2);
        reach = fmax(reach, fmax(-all.box.low[k], all.box.high[k]));
    }
    tree->mass_exponent = -exponent_of(hr_ranks_reduced(ranks, heaviest, HR_MAX));
    tree->length_exponent = (int)fmin(EXTENT_EXPONENT - exponent_of(extent > 0 ? extent : 1),
                                      LARGEST_EXPONENT - exponent_of(reach));
    tree->softening = ldexp(tree->gravity->softening, tree->length_exponent);
    for (int k = 0; k < 3; k++) {
        all.box.low[k] = ldexp(all.box.low[k], tree->length_exponent);
        all.box.high[k] = ldexp(all.box.high[k], tree->length_exponent);
    }
    double side = ldexp(4, exponent_of(reach) + tree->length_exponent);
    return (hr_tree_top){.box = all.box, .bodies = all.bodies, .cut.side = side};
}

/* The cells from `first` on. Until a level is complete, a body that went into octant o of its cell
 * c has the home `end + 8 c + o`, since it is not yet known which octants are occupied. */
typedef struct {
    uint32_t first, end;
    bool *splits;
    uint32_t *arrivals; /* the cell for each such home that the level before gave */
} level;

/* Bodies are mostly in the last step's order, so a run in one octant is summed in registers. */
static void level_tally(hr_tree *tree, const hr_bodies *bodies, const level *now, tally *tallies)
{
    hr_bench_part part = hr_bench_part_own(bodies->count, 1);
    const double *x = bodies->position[0], *y = bodies->position[1], *z = bodies->position[2];
    const double scale = ldexp(1, tree->length_exponent);
    const uint32_t first = now->first, end = now->end;
    uint32_t *homes = tree->homes.items;
    for (size_t i = part.first, stop = i + part.count; i < stop;) {
        uint32_t home = homes[i];
        uint32_t cell = home < first ? home : now->arrivals[home - first];
        if (cell < first || !now->splits[cell - first]) {
            homes[i++] = cell;
            continue;
        }
        const hr_tree_cut cut = tree->top.items[cell].cut;
        unsigned octant =
            hr_tree_octant(&cut, (double[]){x[i] * scale, y[i] * scale, z[i] * scale});
        uint32_t slot = (cell - first) * HR_OCTANTS + octant;
        tally run = tallies[slot];
        for (; i < stop && homes[i] == home; i++) {
            double at[] = {x[i] * scale, y[i] * scale, z[i] * scale};
            if (hr_tree_octant(&cut, at) != octant)
                break;
            hr_tree_box_add(&run.box, at, at);
            run.bodies++;
            run.work += tree->work.items[i];
            homes[i] = end + slot;
        }
        tallies[slot] = run;
    }
}

/* Splits the level's large cells, and makes `now` the level of their children. */
static void level_split(hr_tree *tree, const hr_bodies *bodies, double most_bodies, level *now)
{
    size_t slots = (size_t)(now->end - now->first) * HR_OCTANTS;
    now->splits = hr_allocate(now->end - now->first, sizeof *now->splits);
    for (uint32_t c = now->first; c < now->end; c++) {
        hr_tree_top *cell = &tree->top.items[c];
        now->splits[c - now->first] =
            cell->bodies > most_bodies && !hr_tree_box_is_point(&cell->box);
        if (now->splits[c - now->first])
            cell->cut = hr_tree_cut_find(&cell->box, cell->cut.side);
    }
    tally *all = tallies_create(slots);
#pragma omp parallel
    {
        tally *own = tallies_create(slots);
        level_tally(tree, bodies, now, own);
#pragma omp critical
        for (size_t s = 0; s < slots; s++)
            tally_add(&all[s], &own[s]);
        free(own);
    }
    tallies_join(tree->gravity->bench->ranks, all, slots);
    now->arrivals = hr_reallocate(now->arrivals, slots, sizeof *now->arrivals);
    for (size_t s = 0; s < slots; s++) {
        if (all[s].bodies == 0)
            continue;
        hr_tree_top *parent = &tree->top.items[now->first + s / HR_OCTANTS];
        now->arrivals[s] = (uint32_t)tree->top.count;
        if (!parent->children++)
            parent->first_child = now->arrivals[s];
        hr_tree_top child = {all[s].box, all[s].bodies, all[s].work, .cut = parent->cut};
        HR_PUSH(tree->top, child);
    }
    free(all);
    free(now->splits);
    *now = (level){now->end, (uint32_t)tree->top.count, .arrivals = now->arrivals};
}

static void branches_list(hr_tree *tree, uint32_t index) // NOLINT(misc-no-recursion): by levels
{
    const hr_tree_top *cell = &tree->top.items[index];
    if (!cell->children)
        HR_PUSH(tree->branches, index);
    for (uint32_t c = 0; c < cell->children; c++)
        branches_list(tree, cell->first_child + c);
}

/* Cuts the Morton curve into pieces of equal work. Work is summed as whole numbers, which is exact,
 * so all ranks cut it alike. */
static void owners_choose(hr_tree *tree)
{
    int ranks = tree->gravity->bench->ranks->count;
    double total = 1, before = 0;
    HR_EACH (branch, tree->branches)
        total += tree->top.items[*branch].work;
    HR_EACH (branch, tree->branches) {
        hr_tree_top *cell = &tree->top.items[*branch];
        cell->owner = (int)((before + cell->work / 2) / total * ranks);
        before += cell->work;
    }
}

void hr_tree_top_build(hr_tree *tree, const hr_bodies *bodies)
{
    const hr_bench *bench = tree->gravity->bench;
    size_t known = tree->work.count;
    HR_TREE_RESIZE(tree->work, bodies->count);
    for (size_t i = known; i < bodies->count; i++)
        tree->work.items[i] = 1;
    HR_TREE_RESIZE(tree->homes, bodies->count);

    hr_tree_top root = root_measure(tree, bodies);
    tree->top.count = tree->branches.count = 0;
    HR_PUSH(tree->top, root);
    double share = root.bodies / BRANCHES_A_THREAD / bench->ranks->count / bench->threads;
    double most_bodies = fmax(HR_TREE_GROUP, fmin(share, LARGEST_BRANCH));
    level now = {0, 1, .arrivals = hr_allocate(1, sizeof *now.arrivals)};
    while (now.first < now.end)
        level_split(tree, bodies, most_bodies, &now);
    free(now.arrivals);
    branches_list(tree, 0);
    owners_choose(tree);
}
