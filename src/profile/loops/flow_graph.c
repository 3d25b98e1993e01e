#include "profile/loops/flow_graph.h"

#include "base/bisect.h"
#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

/* With more indirect jumps than this, a function is taken for a threaded interpreter, in which
 * any of them may lead to any target. */
enum { MAX_JUMP_TABLES = 8 };

const hr_flow_node *hr_flow_graph_node_at(const hr_flow_graph *graph, uint64_t address)
{
    size_t low = HR_BISECT(i, graph->block_count, graph->nodes.items[i].block->address <= address);
    const hr_flow_node *node = low ? &graph->nodes.items[low - 1] : NULL;
    return node && address - node->block->address < node->block->length ? node : NULL;
}

static int edge_compare(const void *key, const void *item)
{
    const hr_recorded_edge *a = key, *b = item;
    if (a->module != b->module)
        return a->module > b->module ? 1 : -1;
    return HR_ORDER(a->from_end, b->from_end);
}

/* The taken side of the direct branch or jump that ends a node, or NULL. */
static const hr_recorded_edge *edge_of(const hr_recording *recording, const hr_flow_node *node)
{
    hr_flow flow = node->shape.flow;
    if ((flow != HR_FLOW_BRANCH && flow != HR_FLOW_BRANCH_RCX && flow != HR_FLOW_JUMP) ||
        !recording->edges.count)
        return NULL;
    hr_recorded_edge key = {.module = node->block->module,
                            .from_end = node->block->address + node->block->length};
    return bsearch(&key, recording->edges.items, recording->edges.count, sizeof key, edge_compare);
}

static void arc_add(hr_flow_graph *graph, size_t from, size_t to, double flow)
{
    HR_PUSH(graph->arcs, (hr_arc){(uint32_t)from, (uint32_t)to, flow});
    graph->nodes.items[to].arrivals -= flow;
}

/* The index of the node that starts at this address, or SIZE_MAX. */
static size_t node_starting(const hr_flow_graph *graph, uint64_t address)
{
    const hr_flow_node *node = hr_flow_graph_node_at(graph, address);
    return node && node->block->address == address ? (size_t)(node - graph->nodes.items) : SIZE_MAX;
}

static size_t node_following(const hr_flow_graph *graph, size_t from)
{
    const hr_block *block = graph->nodes.items[from].block;
    size_t to = node_starting(graph, block->address + block->length);
    return to != SIZE_MAX && graph->nodes.items[to].starts_symbol ? SIZE_MAX : to;
}

static bool may_not_return(hr_flow flow)
{
    return flow == HR_FLOW_CALL || flow == HR_FLOW_CALL_INDIRECT || flow == HR_FLOW_SYSCALL ||
           flow == HR_FLOW_TRAP;
}

static void direct_arcs_add(hr_flow_graph *graph, const hr_recording *recording)
{
    for (size_t from = 0; from < graph->block_count; from++) {
        const hr_flow_node *node = &graph->nodes.items[from];
        const hr_recorded_edge *edge = edge_of(recording, node);
        double taken = edge ? fmin((double)edge->count, node->count) : 0;
        size_t to = taken > 0 ? node_starting(graph, edge->to) : SIZE_MAX;
        if (to != SIZE_MAX)
            arc_add(graph, from, to, taken);
        hr_flow flow = node->shape.flow;
        if (flow == HR_FLOW_JUMP || flow == HR_FLOW_JUMP_INDIRECT || flow == HR_FLOW_RETURN ||
            may_not_return(flow) || taken == node->count)
            continue;
        if ((to = node_following(graph, from)) != SIZE_MAX)
            arc_add(graph, from, to, node->count - taken);
    }
    /* A call came back as often as the block after it is not otherwise explained. */
    for (size_t from = 0; from < graph->block_count; from++) {
        const hr_flow_node *node = &graph->nodes.items[from];
        size_t to = may_not_return(node->shape.flow) ? node_following(graph, from) : SIZE_MAX;
        if (to != SIZE_MAX && graph->nodes.items[to].arrivals > 0)
            arc_add(graph, from, to, fmin(node->count, graph->nodes.items[to].arrivals));
    }
}

/* A thread that is killed, or leaves through a signal handler, stops between two counters. */
static void stray_counts_drop(hr_flow_graph *graph, const hr_recording *recording)
{
    double slack = 2 + (double)recording->threads.count;
    HR_EACH (node, graph->nodes) {
        bool has_arc = node->arrivals < node->count;
        if (node->arrivals < 0 || (has_arc && node->arrivals <= slack && !node->starts_symbol))
            node->arrivals = 0;
    }
}

static bool is_table_jump(const hr_flow_node *node)
{
    return node->shape.flow == HR_FLOW_JUMP_INDIRECT &&
           !(node->shape.traits & HR_INSN_RIP_RELATIVE);
}

static bool is_table_target(const hr_flow_node *node)
{
    return node->arrivals > 0 && !node->starts_symbol;
}

/* Gives a jump the nearest targets after it that its count can explain. Returns what is left. */
static double table_claim(hr_flow_graph *graph, size_t jump, size_t first, size_t end)
{
    double left = graph->nodes.items[jump].count;
    for (size_t step = 1; step <= end - first && left > 0; step++) {
        size_t to = first + (jump - first + step) % (end - first);
        const hr_flow_node *target = &graph->nodes.items[to];
        if (is_table_target(target) && target->arrivals <= left) {
            left -= target->arrivals;
            arc_add(graph, jump, to, target->arrivals);
        }
    }
    return left;
}

/* The tables themselves are not recorded, so within one symbol's nodes the indirect jumps are
 * matched by count with the blocks that nothing else explains. */
static void indirect_arcs_add(hr_flow_graph *graph, size_t first, size_t end)
{
    size_t jumps = 0, hub = graph->nodes.count;
    for (size_t i = first; i < end; i++)
        if (is_table_jump(&graph->nodes.items[i]))
            jumps++;
    for (size_t i = first; jumps && i < end; i++) {
        hr_flow_node jump = graph->nodes.items[i];
        if (!is_table_jump(&jump))
            continue;
        double left = jumps > MAX_JUMP_TABLES ? jump.count : table_claim(graph, i, first, end);
        if (left == 0)
            continue;
        if (graph->nodes.count == hub)
            HR_PUSH(graph->nodes, (hr_flow_node){.block = jump.block});
        graph->nodes.items[hub].count += left;
        graph->nodes.items[hub].arrivals += left;
        arc_add(graph, i, hub, left);
    }
    for (size_t i = first; graph->nodes.count > hub && i < end; i++)
        if (is_table_target(&graph->nodes.items[i]))
            arc_add(graph, hub, i, graph->nodes.items[i].arrivals);
}

hr_flow_graph hr_flow_graph_create(const hr_profile *profile, const hr_function *function)
{
    const hr_recording *recording = profile->recording;
    hr_flow_graph graph = {0};
    HR_EACH_PIECE (piece, profile, function) {
        for (size_t i = piece->first_block; i < piece->end_block; i++) {
            const hr_block *block = &recording->blocks.items[i];
            hr_flow_node node = {
                .block = block,
                .shape = hr_tally_add_block(NULL, profile->decoder, recording, block),
                .count = (double)block->count,
                .arrivals = (double)block->count,
                .starts_symbol = piece->symbol && piece->symbol->start == block->address,
            };
            HR_PUSH(graph.nodes, node);
        }
    }
    graph.block_count = graph.nodes.count;
    if (!graph.block_count)
        return graph;
    direct_arcs_add(&graph, recording);
    stray_counts_drop(&graph, recording);
    size_t first = 0;
    HR_EACH_PIECE (piece, profile, function) {
        size_t end = first + piece->end_block - piece->first_block;
        indirect_arcs_add(&graph, first, end);
        first = end;
    }
    return graph;
}

void hr_flow_graph_free(hr_flow_graph *graph)
{
    free(graph->nodes.items);
    free(graph->arcs.items);
    *graph = (hr_flow_graph){0};
}

/* The search starts where calls arrive, so that a header is the block by which a loop is entered.
 */
static int root_rank(const hr_flow_node *node)
{
    if (node->arrivals == 0)
        return 2;
    return node->starts_symbol ? 0 : 1;
}

hr_loop_forest hr_flow_graph_loops(const hr_flow_graph *graph)
{
    uint32_t *roots = hr_allocate(graph->nodes.count, sizeof *roots), *next = roots;
    for (int rank = 0; rank <= 2; rank++)
        for (uint32_t i = 0; i < graph->nodes.count; i++)
            if (root_rank(&graph->nodes.items[i]) == rank)
                *next++ = i;
    hr_loop_forest forest =
        hr_loop_forest_find(roots, graph->nodes.count, graph->arcs.items, graph->arcs.count);
    free(roots);
    return forest;
}
