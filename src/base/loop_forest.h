/* The loops of a directed graph, and how they nest.
 *
 * A depth-first search fixes them: the loop of a header is the header and those of its descendants
 * that lead back to it through descendants only. Where the graph is reducible these are its natural
 * loops; elsewhere a loop may have more ways in than its header. Time is near-linear. */
#ifndef HR_BASE_LOOP_FOREST_H
#define HR_BASE_LOOP_FOREST_H

#include "base/array.h"

#include <stdint.h>

#define HR_NO_LOOP UINT32_MAX

typedef struct {
    uint32_t from, to;
    double flow; /* the times that it was taken */
} hr_arc;

typedef struct {
    uint32_t header; /* a node */
    uint32_t parent; /* a later loop, or HR_NO_LOOP */
} hr_cycle;

typedef struct {
    HR_ARRAY(hr_cycle) loops; /* each before the one that holds it */
    uint32_t *node_loop;      /* the innermost loop that holds each node, or HR_NO_LOOP */
    uint32_t *arc_loop;       /* the innermost that holds both ends of each arc */
} hr_loop_forest;

/* The search starts at each of `roots`, which lists every node, that it has not yet reached. */
hr_loop_forest hr_loop_forest_find(const uint32_t *roots, size_t node_count, const hr_arc *arcs,
                                   size_t arc_count);
void hr_loop_forest_free(hr_loop_forest *forest);

#endif
