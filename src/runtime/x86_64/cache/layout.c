#include "runtime/x86_64/cache/layout.h"

#include "runtime/x86_64/cache/arena.h"
#include "runtime/x86_64/cache/graph.h"
#include "runtime/x86_64/cache/scan.h"

enum { OUTSIDE = HR_MOST_NODES, EDGE_BITS = 16 };

static struct {
    uint64_t ranked[HR_MOST_EDGES]; /* a heap of value << EDGE_BITS | edge */
    size_t ranked_count;
    uint16_t sets[HR_MOST_NODES + 1];
    uint16_t positions[HR_MOST_NODES];
    uint16_t fallen_into[HR_MOST_NODES]; /* by this edge, or HR_NONE */
} plan;

static void rank_add(uint16_t edge, uint64_t value)
{
    uint64_t item = hr_min(value, UINT64_MAX >> EDGE_BITS) << EDGE_BITS | edge;
    size_t at = plan.ranked_count++;
    for (; at && plan.ranked[(at - 1) / 2] < item; at = (at - 1) / 2)
        plan.ranked[at] = plan.ranked[(at - 1) / 2];
    plan.ranked[at] = item;
}

/* The edge of highest value that is left, or NULL. */
static hr_edge *rank_take(void)
{
    if (!plan.ranked_count)
        return NULL;
    uint64_t top = plan.ranked[0], item = plan.ranked[--plan.ranked_count];
    size_t at = 0;
    for (size_t child = 1; child < plan.ranked_count; at = child, child = 2 * at + 1) {
        child += child + 1 < plan.ranked_count && plan.ranked[child + 1] > plan.ranked[child];
        if (plan.ranked[child] <= item)
            break;
        plan.ranked[at] = plan.ranked[child];
    }
    plan.ranked[at] = item;
    return &hr_graph.edges[(uint16_t)top];
}

static void sets_clear(void)
{
    for (uint16_t i = 0; i < hr_graph.node_count; i++)
        plan.sets[i] = i;
    plan.sets[OUTSIDE] = OUTSIDE;
}

static uint16_t set_of(uint16_t node)
{
    node = node == HR_NONE ? OUTSIDE : node;
    while (plan.sets[node] != node)
        node = plan.sets[node] = plan.sets[plan.sets[node]];
    return node;
}

/* False if the edge's ends were joined already. */
static bool sets_join(const hr_edge *edge)
{
    uint16_t from = set_of(edge->from), to = set_of(edge->to);
    plan.sets[from] = to;
    return from != to;
}

static bool leaves_branch(const hr_edge *edge)
{
    return edge->from != HR_NONE && hr_flow_is_branch(hr_graph.nodes[edge->from].last.flow);
}

static bool is_stepped(const hr_edge *edge)
{
    return edge->to == edge->from && hr_graph.nodes[edge->to].induction.step;
}

/* What falling through is worth. It favours the compiler's own order, so that the code keeps the
 * speed it has natively and loops keep their shape. */
static uint64_t fall_value(const hr_edge *edge)
{
    if (edge->kind == HR_EDGE_ENTRY)
        return edge->weight;
    const hr_node *from = &hr_graph.nodes[edge->from];
    bool jumps = edge->kind == HR_EDGE_TAKEN && from->last.flow != HR_FLOW_CALL;
    if (!jumps || edge->joins_copies)
        return 2 * edge->weight + 2;
    if (edge->target <= from->pc)
        return leaves_branch(edge) ? 0 : edge->weight / 2;
    return edge->weight + 1;
}

/* Joins nodes into chains along the most valuable edges. */
static void chains_form(void)
{
    sets_clear();
    for (uint16_t i = 0; i < hr_graph.node_count; i++)
        plan.fallen_into[i] = HR_NONE;
    for (uint16_t i = 0; i < hr_graph.edge_count; i++)
        if (hr_graph.edges[i].to != HR_NONE && fall_value(&hr_graph.edges[i]))
            rank_add(i, fall_value(&hr_graph.edges[i]));
    for (const hr_edge *edge; (edge = rank_take());) {
        hr_node *to = &hr_graph.nodes[edge->to];
        uint16_t index = (uint16_t)(edge - hr_graph.edges);
        if (plan.fallen_into[edge->to] != HR_NONE || to->lead_in != HR_NONE)
            continue;
        if (edge->kind == HR_EDGE_ENTRY) {
            to->lead_in = index;
        } else if (hr_graph.nodes[edge->from].follower == HR_NONE && sets_join(edge)) {
            hr_graph.nodes[edge->from].follower = edge->to;
            plan.fallen_into[edge->to] = index;
        }
    }
}

/* Strings the chains together, the most used first, so that hot code is dense. */
static void chains_order(void)
{
    for (uint16_t i = 0; i < hr_graph.node_count; i++) {
        if (plan.fallen_into[i] != HR_NONE)
            continue;
        uint64_t weight = 0;
        for (uint16_t at = i; at != HR_NONE; at = hr_graph.nodes[at].follower)
            weight = hr_max(weight, hr_graph.nodes[at].weight);
        rank_add(hr_graph.nodes[i].edges[0], weight);
    }
    uint16_t *link = &hr_graph.first, position = 0;
    for (const hr_edge *edge; (edge = rank_take());)
        for (*link = edge->from; *link != HR_NONE; link = &hr_graph.nodes[*link].follower)
            plan.positions[*link] = position++;
    for (uint16_t i = 0; i < hr_graph.edge_count; i++) {
        const hr_edge *edge = &hr_graph.edges[i];
        if (edge->from != HR_NONE && edge->to != HR_NONE &&
            hr_graph.nodes[edge->from].follower == edge->to) {
            plan.fallen_into[edge->to] = i;
            hr_graph.nodes[edge->to].lead_in = HR_NONE;
        }
    }
}

/* A node that nothing falls into has room before it for the counter of its busiest branch. A loop's
 * head is aligned. */
static void approaches_plan(void)
{
    for (uint16_t i = 0; i < hr_graph.edge_count; i++) {
        const hr_edge *edge = &hr_graph.edges[i];
        if (edge->to == HR_NONE || edge->from == HR_NONE || is_stepped(edge))
            continue;
        hr_node *to = &hr_graph.nodes[edge->to];
        if (plan.fallen_into[edge->to] == HR_NONE && leaves_branch(edge) &&
            !hr_graph.nodes[edge->from].induction.step &&
            (to->lead_in == HR_NONE || hr_graph.edges[to->lead_in].weight < edge->weight))
            to->lead_in = i;
        uint64_t others = hr_excess(to->weight, edge->weight);
        if (plan.positions[edge->to] <= plan.positions[edge->from] && edge->weight > 4 * others)
            to->alignment = edge->weight > 16 * others ? 64 : 32;
    }
}

/* Roughly in instructions, with a taken jump as three. */
static uint64_t counter_cost(hr_edge *edge)
{
    if (edge->kind == HR_EDGE_INDIRECT)
        return 3;
    const hr_module *module = hr_module_within((hr_range){edge->target, edge->target + 1});
    edge->flags_dead = module && !module->native &&
                       hr_scan_flags_dead_as_bound(module, edge->target, HR_FLAGS_OF_INC);
    uint16_t index = (uint16_t)(edge - hr_graph.edges);
    bool in_line = !leaves_branch(edge) ||
                   (edge->to != HR_NONE && (plan.fallen_into[edge->to] == index ||
                                            hr_graph.nodes[edge->to].lead_in == index));
    return (edge->flags_dead ? 2U : 7U) + (in_line ? 0U : 3U);
}

/* The dearest edges form a spanning tree, and the rest are counted. */
static void counters_place(void)
{
    sets_clear();
    for (uint16_t i = 0; i < hr_graph.edge_count; i++)
        rank_add(i, (hr_graph.edges[i].weight + 1) * counter_cost(&hr_graph.edges[i]));
    for (hr_edge *edge; (edge = rank_take());)
        if (!sets_join(edge))
            edge->counter = hr_graph.counter_count++;
    for (hr_node *node = hr_graph.nodes; node < hr_graph.nodes + hr_graph.node_count; node++) {
        const hr_edge *lead_in = node->lead_in == HR_NONE ? NULL : &hr_graph.edges[node->lead_in];
        if (lead_in && lead_in->kind != HR_EDGE_ENTRY && lead_in->counter == HR_NONE)
            node->lead_in = HR_NONE;
        if (hr_node_slot_count(node))
            node->slots = hr_graph.counter_count++;
    }
}

/* The code goes near the module whose data it uses most. */
static void home_choose(void)
{
    uint64_t here = 0, elsewhere = 0, most = 0;
    hr_module *other = NULL;
    for (const hr_node *n = hr_graph.nodes; n < hr_graph.nodes + hr_graph.node_count; n++) {
        uint64_t uses = n->weight * n->rip_operands;
        bool near = hr_within_reach(n->pc, hr_graph.home->code.start);
        *(near ? &here : &elsewhere) += uses;
        if (!near && uses > most) {
            most = uses;
            other = n->module;
        }
    }
    if (elsewhere > here)
        hr_graph.home = other;
}

void hr_layout_plan(void)
{
    chains_form();
    chains_order();
    approaches_plan();
    counters_place();
    home_choose();
}
