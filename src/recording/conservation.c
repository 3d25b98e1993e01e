#include "recording/conservation.h"

static void edge_apply(const hr_live_edge *edge, uint64_t count, hr_balance *vertices)
{
    if (edge->from != HR_LIVE_NONE)
        vertices[edge->from].surplus -= (int64_t)count;
    if (edge->to != HR_LIVE_NONE)
        vertices[edge->to].surplus += (int64_t)count;
}

static void edge_toggle(const hr_live_edge *edges, uint32_t index, int change, hr_balance *vertices)
{
    const uint16_t ends[] = {edges[index].from, edges[index].to};
    for (int i = 0; i < 2; i++) {
        if (ends[i] != HR_LIVE_NONE) {
            vertices[ends[i]].open_count += (uint32_t)change;
            vertices[ends[i]].open_edges ^= index;
        }
    }
}

void hr_conservation_solve(const hr_live_edge *edges, size_t edge_count, hr_balance *vertices,
                           size_t node_count, uint64_t *counts)
{
    for (uint32_t i = 0; i < edge_count; i++) {
        if (edges[i].counter == HR_LIVE_NONE) {
            counts[i] = 0;
            edge_toggle(edges, i, 1, vertices);
        } else {
            edge_apply(&edges[i], counts[i], vertices);
        }
    }
    /* A node with one unknown edge settles it, which may leave its neighbour with one. */
    for (size_t start = 0; start < node_count; start++) {
        for (size_t node = start; node != HR_LIVE_NONE && vertices[node].open_count == 1;) {
            uint32_t index = vertices[node].open_edges;
            const hr_live_edge *edge = &edges[index];
            int64_t count = edge->from == node ? vertices[node].surplus : -vertices[node].surplus;
            counts[index] = count > 0 ? (uint64_t)count : 0;
            edge_apply(edge, counts[index], vertices);
            edge_toggle(edges, index, -1, vertices);
            node = edge->from == node ? edge->to : edge->from;
        }
    }
}
