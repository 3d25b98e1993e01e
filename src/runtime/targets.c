#include "runtime/targets.h"

#include "runtime/graph.h"
#include "runtime/live.h"

static bool tells_target(const hr_edge *edge)
{
    if (edge->kind != HR_EDGE_PREDICTED && edge->kind != HR_EDGE_INDIRECT)
        return false;
    const hr_node *from = &hr_graph.nodes[edge->from];
    return from->last.flow != HR_FLOW_RETURN &&
           (edge->kind == HR_EDGE_PREDICTED || from->slots != HR_NONE);
}

void hr_targets_log(void)
{
    size_t bytes = 0;
    for (uint16_t i = 0; i < hr_graph.edge_count; i++)
        bytes += tells_target(&hr_graph.edges[i]) ? sizeof(hr_live_target) : 0;
    hr_live_target *next = bytes ? hr_live_reserve(bytes) : NULL;
    if (!next)
        return;
    for (uint16_t i = 0; i < hr_graph.edge_count; i++) {
        const hr_edge *edge = &hr_graph.edges[i];
        if (tells_target(edge))
            *next++ = (hr_live_target){edge->kind == HR_EDGE_PREDICTED ? edge->target : 0, i,
                                       hr_graph.nodes[edge->from].slots};
    }
    hr_live_publish(HR_LIVE_TARGETS, bytes);
}
