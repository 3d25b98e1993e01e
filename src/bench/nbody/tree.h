/* The octree. Its cubes lie on a grid of powers of two, and a cube with one occupied octant is
 * skipped, so the tree depends on the bodies alone: not on their order, the threads or the ranks.
 *
 * All ranks hold the top of the tree. Its ends are the branches, each of which has one owner. The
 * nodes are, in this order: the top, the rest of the own branches, and what other ranks sent. A
 * parent comes before its children, which are neighbours in Morton order. */
#ifndef HR_BENCH_NBODY_TREE_H
#define HR_BENCH_NBODY_TREE_H

#include "bench/nbody/nbody.h"

#include <math.h>

enum {
    HR_TREE_LEAF = 16,  /* a cell with more bodies is split, unless all are at one place */
    HR_TREE_GROUP = 64, /* bodies that share one walk; more at one place are a pile */
    HR_OCTANTS = 8,
};

/* A walk widens a box by this part of its radius, which covers single precision's rounding. */
#define HR_TREE_MARGIN 0x1p-10

typedef struct {
    double at[3], mass;
} hr_tree_point;

typedef struct {
    double low[3], high[3];
} hr_tree_box;

/* A cell as a source of gravity. */
typedef struct {
    double centre[3], radius; /* of mass; and no body is farther from it */
    double mass, moment[6];   /* second moments: xx, xy, xz, yy, yz, zz */
    uint32_t first;           /* child, or point of a leaf */
    uint16_t count;           /* 0 if it cannot be opened: a pile, or the end of what was sent */
    bool is_leaf;
} hr_tree_node;

/* The same cell as a target. */
typedef struct {
    hr_tree_box box;       /* of the bodies on all ranks */
    uint32_t first, count; /* this rank's bodies */
    bool is_group;
} hr_tree_cell;

/* Where a cube is cut, and the side of its octants. */
typedef struct {
    double at[3], side;
} hr_tree_cut;

typedef struct {
    hr_tree_box box;
    double bodies, work; /* on all ranks */
    hr_tree_cut cut;
    uint32_t first_child, children;
    int owner; /* of a branch */
} hr_tree_top;

typedef struct {
    const hr_gravity *gravity;
    double theta;

    /* Nodes and points are in units that keep single precision in range. */
    int length_exponent, mass_exponent;
    double softening;

    HR_ARRAY(hr_tree_top) top;
    HR_ARRAY(uint32_t) branches; /* in Morton order */

    /* For each own body. */
    HR_ARRAY(float) work;     /* what it cost in the last walk */
    HR_ARRAY(uint32_t) homes; /* its branch */
    HR_ARRAY(uint32_t) order;

    HR_ARRAY(hr_tree_point) points; /* the own bodies, then other ranks' */
    HR_ARRAY(hr_tree_node) nodes;
    HR_ARRAY(hr_tree_cell) cells; /* one for each node that was not sent */
} hr_tree;

/* Sets the count of an array of the tree other than `top` and `branches`, and keeps its items. */
#define HR_TREE_RESIZE(array, new_count)                                                           \
    ((array).items = hr_tree_room((array).items, (array).count, &(array).capacity, new_count,      \
                                  sizeof *(array).items),                                          \
     (array).count = (new_count))
void *hr_tree_room(void *items, size_t count, size_t *capacity, size_t needed, size_t item_bytes);

/* The steps of a build, in order. All ranks call them together. */
void hr_tree_top_build(hr_tree *tree, const hr_bodies *bodies); /* units, top, owners, homes */
void hr_tree_migrate(hr_tree *tree, hr_bodies *bodies);         /* bodies go to their owners */
void hr_tree_branches_build(hr_tree *tree, hr_bodies *bodies);  /* sorts the bodies too */
void hr_tree_complete(hr_tree *tree); /* other ranks' essential nodes, and the top's moments */

/* The first cut finer than `side` that parts the bodies in a box, which must not be a point. */
hr_tree_cut hr_tree_cut_find(const hr_tree_box *box, double side);

/* Fill in a node's mass, centre, radius and moments from its points or its children. */
void hr_tree_leaf_sum(hr_tree_node *node, const hr_tree_box *box, const hr_tree_point *points,
                      size_t count);
void hr_tree_parent_sum(hr_tree_node *node, const hr_tree_box *box, const hr_tree_node *nodes);

#define HR_TREE_NO_BOX                                                                             \
    ((hr_tree_box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline void hr_tree_box_add(hr_tree_box *box, const double low[3], const double high[3])
{
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        box->low[k] = box->low[k] < low[k] ? box->low[k] : low[k];
        box->high[k] = box->high[k] > high[k] ? box->high[k] : high[k];
    }
}

static inline bool hr_tree_box_is_point(const hr_tree_box *box)
{
    return box->low[0] == box->high[0] && box->low[1] == box->high[1] &&
           box->low[2] == box->high[2];
}

static inline double hr_tree_box_radius(const hr_tree_box *box)
{
    double x = box->high[0] - box->low[0], y = box->high[1] - box->low[1];
    double z = box->high[2] - box->low[2];
    return sqrt(x * x + y * y + z * z) / 2;
}

static inline unsigned hr_tree_octant(const hr_tree_cut *cut, const double at[3])
{
    return (unsigned)(at[0] >= cut->at[0]) << 2 | (unsigned)(at[1] >= cut->at[1]) << 1 |
           (unsigned)(at[2] >= cut->at[2]);
}

#endif
