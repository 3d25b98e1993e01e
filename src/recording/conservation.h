/* The counts of a translated fragment's edges and nodes, from the few that have a counter. */
#ifndef HR_RECORDING_CONSERVATION_H
#define HR_RECORDING_CONSERVATION_H

#include "wire/live.h"

#include <stdbool.h>

typedef struct {
    int64_t surplus;                 /* what has come in, less what has gone out */
    uint32_t open_count, open_edges; /* its edges not yet known: how many, and their xor */
} hr_balance;

/* Fills in `counts` for the edges without a counter, which must form a forest. On entry `vertices`,
 * one for each node, are zeroed but for a surplus of minus the times that a thread left the node by
 * no edge. A thread that is still inside can make a count wrong by one; none is made negative. */
void hr_conservation_solve(const hr_live_edge *edges, size_t edge_count, hr_balance *vertices,
                           size_t node_count, uint64_t *counts);

#endif
