/* How control flowed inside one function. A call is an arc to the block after it. */
#ifndef HR_PROFILE_LOOPS_FLOW_GRAPH_H
#define HR_PROFILE_LOOPS_FLOW_GRAPH_H

#include "base/loop_forest.h"
#include "profile/profile.h"

typedef struct {
    const hr_block *block;
    hr_block_shape shape;
    double count;
    double arrivals; /* by no arc: calls, exceptions, longjmp */
    bool starts_symbol;
} hr_flow_node;

typedef struct {
    /* The blocks by address. After them come hubs, which stand for indirect jumps whose targets
     * cannot be told apart; a hub does no work, and borrows the block of one such jump. */
    HR_ARRAY(hr_flow_node) nodes;
    size_t block_count;
    HR_ARRAY(hr_arc) arcs;
} hr_flow_graph;

hr_flow_graph hr_flow_graph_create(const hr_profile *profile, const hr_function *function);
void hr_flow_graph_free(hr_flow_graph *graph);

/* The node whose block holds this address, or NULL. */
const hr_flow_node *hr_flow_graph_node_at(const hr_flow_graph *graph, uint64_t address);

hr_loop_forest hr_flow_graph_loops(const hr_flow_graph *graph);

#endif
