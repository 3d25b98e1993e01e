/* The geometry and the moments of one cell. */
#include "bench/nbody/tree.h"

#include <string.h>

void *hr_tree_room(void *items, size_t count, size_t *capacity, size_t needed, size_t item_bytes)
{
    if (items && needed <= *capacity)
        return items;
    /* Room that is never touched costs no memory, and spares a copy when other ranks' parts come.
     */
    *capacity = needed + needed / 2 + 64;
    void *larger = hr_bench_array_untouched(*capacity, item_bytes);
    if (items)
        memcpy(larger, items, count * item_bytes);
    hr_bench_array_free(items);
    return larger;
}

hr_tree_cut hr_tree_cut_find(const hr_tree_box *box, double side)
{
    hr_tree_cut cut = {.side = side};
    for (bool parts = false; !parts;) {
        cut.side /= 2;
        for (int k = 0; k < 3; k++) {
            double low = box->low[k], high = box->high[k];
            cut.at[k] = low == high ? low : floor(high / cut.side) * cut.side;
            parts |= low < cut.at[k] && cut.at[k] <= high;
        }
    }
    return cut;
}

/* `weighted` is the sum of mass times the offset from the box's low corner. */
static void centre_set(hr_tree_node *node, const hr_tree_box *box, double mass,
                       const double weighted[3])
{
    node->mass = mass;
    for (int k = 0; k < 3; k++)
        node->centre[k] =
            box->low[k] + (mass > 0 ? weighted[k] / mass : (box->high[k] - box->low[k]) / 2);
}

/* Returns the square of the distance. */
static inline double moments_add(double moment[6], const double centre[3], const double at[3],
                                 double mass)
{
    double x = at[0] - centre[0], y = at[1] - centre[1], z = at[2] - centre[2];
    moment[0] += mass * x * x;
    moment[1] += mass * x * y;
    moment[2] += mass * x * z;
    moment[3] += mass * y * y;
    moment[4] += mass * y * z;
    moment[5] += mass * z * z;
    return x * x + y * y + z * z;
}

static inline void weighted_add(double weighted[3], const hr_tree_box *box, const double at[3],
                                double mass)
{
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        weighted[k] += mass * (at[k] - box->low[k]);
}

static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

void hr_tree_leaf_sum(hr_tree_node *node, const hr_tree_box *box, const hr_tree_point *points,
                      size_t count)
{
    double mass = 0, weighted[3] = {0}, moment[6] = {0}, radius2 = 0;
    for (size_t i = 0; i < count; i++) {
        mass += points[i].mass;
        weighted_add(weighted, box, points[i].at, points[i].mass);
    }
    centre_set(node, box, mass, weighted);
    for (size_t i = 0; i < count; i++)
        radius2 = larger(radius2, moments_add(moment, node->centre, points[i].at, points[i].mass));
    node->radius = sqrt(radius2);
    memcpy(node->moment, moment, sizeof moment);
}

void hr_tree_parent_sum(hr_tree_node *node, const hr_tree_box *box, const hr_tree_node *nodes)
{
    const hr_tree_node *first = nodes + node->first, *end = first + node->count;
    double mass = 0, weighted[3] = {0}, moment[6] = {0}, radius = 0, corner2 = 0;
    for (const hr_tree_node *child = first; child < end; child++) {
        mass += child->mass;
        weighted_add(weighted, box, child->centre, child->mass);
    }
    centre_set(node, box, mass, weighted);
    for (const hr_tree_node *child = first; child < end; child++) {
        double distance2 = moments_add(moment, node->centre, child->centre, child->mass);
        radius = larger(radius, sqrt(distance2) + child->radius);
        for (int k = 0; k < 6; k++)
            moment[k] += child->moment[k];
    }
    for (int k = 0; k < 3; k++) {
        double reach = larger(node->centre[k] - box->low[k], box->high[k] - node->centre[k]);
        corner2 += reach * reach;
    }
    node->radius = radius * radius < corner2 ? radius : sqrt(corner2);
    memcpy(node->moment, moment, sizeof moment);
}
