#include "profile/loops/body.h"

#include "profile/figures.h"
#include "profile/loops/flow_graph.h"

#include <math.h>
#include <stdlib.h>

/* A core looks some hundreds of instructions ahead, and so overlaps chains shorter than this. */
static const double window_instructions = 300;

typedef struct {
    const hr_recording *recording;
    hr_flow_graph graph;
    hr_loop_forest forest;
    const hr_arc **likeliest; /* of each node, the arc that it takes most within its loop */
    hr_body *bodies;
} survey;

/* The forest has inner loops first, and the scopes have them last. */
static size_t scope_of(const survey *s, uint32_t loop)
{
    return loop == HR_NO_LOOP ? 0 : s->forest.loops.count - loop;
}

static hr_machine_code code_of(const survey *s, const hr_block *block)
{
    return (hr_machine_code){s->recording->code.items + block->code, block->length, block->address};
}

static void range_widen(hr_body *body, uint64_t start, uint64_t end)
{
    if (end && (!body->end || start < body->start))
        body->start = start;
    if (end > body->end)
        body->end = end;
}

static void blocks_survey(const survey *s)
{
    for (size_t i = 0; i < s->graph.block_count; i++) {
        const hr_flow_node *node = &s->graph.nodes.items[i];
        hr_body *body = &s->bodies[scope_of(s, s->forest.node_loop[i])];
        hr_machine_code code = code_of(s, node->block);
        hr_habits_add(body->habits, code.code, code.size, node->count);
        range_widen(body, code.address, code.address + code.size);
        body->instructions += node->count * node->shape.instructions;
        if (node->shape.flow == HR_FLOW_CALL || node->shape.flow == HR_FLOW_CALL_INDIRECT)
            body->calls += node->count;
    }
}

static void arcs_survey(const survey *s)
{
    for (size_t i = 0; i < s->graph.arcs.count; i++) {
        const hr_arc *arc = &s->graph.arcs.items[i], *other = s->likeliest[arc->from];
        uint32_t loop = s->forest.node_loop[arc->from];
        if (s->forest.arc_loop[i] != loop)
            continue;
        if (other)
            s->bodies[scope_of(s, loop)].doubtful_branches += fmin(arc->flow, other->flow);
        if (!other || arc->flow > other->flow)
            s->likeliest[arc->from] = arc;
    }
}

/* Follows the likeliest way round an innermost loop, as often as its rarest block ran. A chain of
 * one cycle is only the loop's counter. */
static void chain_follow(const survey *s, uint32_t header, hr_body *body)
{
    HR_ARRAY(hr_machine_code) trip = {0};
    double count = INFINITY;
    uint32_t node = header;
    do {
        if (node < s->graph.block_count)
            HR_PUSH(trip, code_of(s, s->graph.nodes.items[node].block));
        count = fmin(count, s->graph.nodes.items[node].count);
        node = s->likeliest[node] ? s->likeliest[node]->to : UINT32_MAX;
    } while (node != header && node < s->graph.block_count &&
             trip.count < HR_CHAIN_MOST_INSTRUCTIONS);
    if (node == header) {
        body->chain = hr_chain_find(trip.items, trip.count);
        body->chain_cycles = body->chain.cycles > 1.5 ? count * body->chain.cycles : 0;
    }
    free(trip.items);
}

static void innermost_survey(const survey *s, uint32_t loop, const hr_scope *scope)
{
    hr_body *body = &s->bodies[scope_of(s, loop)];
    body->inner_trips = scope->iterations;
    if (scope->iterations < HR_SHORT_TRIPS * scope->entries) {
        body->short_instructions = body->instructions;
        body->short_entries = scope->entries;
        body->short_trips = scope->iterations;
    }
    if (body->instructions >= window_instructions * scope->entries &&
        hr_user_part(scope->own.hits) > 0)
        chain_follow(s, s->forest.loops.items[loop].header, body);
}

hr_body *hr_bodies_find(const hr_profile *profile, const hr_function *function, hr_scopes scopes)
{
    survey s = {profile->recording, .bodies = hr_allocate(scopes.count, sizeof *s.bodies)};
    if (hr_counted_part(scopes.items->all.hits) < HR_RATE_MIN_HITS)
        return s.bodies;
    s.graph = hr_flow_graph_create(profile, function);
    s.forest = hr_flow_graph_loops(&s.graph);
    s.likeliest = hr_allocate(s.graph.nodes.count, sizeof(const hr_arc *));
    blocks_survey(&s);
    arcs_survey(&s);
    for (uint32_t loop = 0; loop < s.forest.loops.count; loop++) {
        const hr_scope *scope = &scopes.items[scope_of(&s, loop)];
        s.bodies[scope_of(&s, loop)].depth = scope->depth;
        if (scope->own.instructions == scope->all.instructions)
            innermost_survey(&s, loop, scope);
    }
    free(s.likeliest);
    hr_loop_forest_free(&s.forest);
    hr_flow_graph_free(&s.graph);
    return s.bodies;
}

void hr_body_add(hr_body *sum, const hr_body *part)
{
    if (part->instructions > sum->instructions)
        sum->depth = part->depth;
    if (part->chain_cycles > sum->chain_cycles)
        sum->chain = part->chain;
    range_widen(sum, part->start, part->end);
    sum->chain_cycles += part->chain_cycles;
    sum->instructions += part->instructions;
    for (hr_habit habit = 0; habit < HR_HABITS; habit++)
        sum->habits[habit] += part->habits[habit];
    sum->calls += part->calls;
    sum->inner_trips += part->inner_trips;
    sum->doubtful_branches += part->doubtful_branches;
    sum->short_instructions += part->short_instructions;
    sum->short_entries += part->short_entries;
    sum->short_trips += part->short_trips;
}
