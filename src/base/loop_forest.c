#include "base/loop_forest.h"

#include <stdbool.h>
#include <stdlib.h>

#define NONE UINT32_MAX

/* An arc moves through these lists, in one at a time: its source's `untried`; then its target's
 * `back`, or the `waiting` of its ends' nearest common ancestor and later its target's `in`. Since
 * it is followed backwards only once that ancestor is finished, no walk leaves the header's
 * descendants, and no arc is followed twice. */
typedef struct {
    uint32_t untried, back, waiting, in;
    uint32_t tree_parent;
    uint32_t heads; /* its own loop, if it is a header */
    bool reached;
} node;

typedef struct {
    const hr_arc *arcs;
    uint32_t *next_arc;
    node *nodes;
    /* Two union-find forests: towards the nearest unfinished ancestor, and towards the header of
     * the outermost loop found so far. */
    uint32_t *unfinished, *outermost;
    hr_loop_forest forest;
} search;

static uint32_t set_find(uint32_t *link, uint32_t item)
{
    uint32_t root = item;
    while (link[root] != NONE)
        root = link[root];
    while (item != root) {
        uint32_t next = link[item];
        link[item] = root;
        item = next;
    }
    return root;
}

static void list_push(search *s, uint32_t *list, uint32_t arc)
{
    s->next_arc[arc] = *list;
    *list = arc;
}

static uint32_t list_pop(search *s, uint32_t *list)
{
    uint32_t arc = *list;
    if (arc != NONE)
        *list = s->next_arc[arc];
    return arc;
}

/* Walks backwards from the arcs that return to `header`, taking in nodes and whole inner loops. */
static void loop_collect(search *s, uint32_t header)
{
    uint32_t loop = (uint32_t)s->forest.loops.count, *pending = &s->nodes[header].back;
    HR_PUSH(s->forest.loops, (hr_cycle){header, HR_NO_LOOP});
    s->nodes[header].heads = s->forest.node_loop[header] = loop;
    for (uint32_t arc; (arc = list_pop(s, pending)) != NONE;) {
        s->forest.arc_loop[arc] = loop;
        uint32_t member = set_find(s->outermost, s->arcs[arc].from);
        if (member == header)
            continue;
        s->outermost[member] = header;
        if (s->nodes[member].heads == NONE)
            s->forest.node_loop[member] = loop;
        else
            s->forest.loops.items[s->nodes[member].heads].parent = loop;
        for (uint32_t in; (in = list_pop(s, &s->nodes[member].in)) != NONE;)
            list_push(s, pending, in);
    }
}

static void node_finish(search *s, uint32_t at)
{
    for (uint32_t arc; (arc = list_pop(s, &s->nodes[at].waiting)) != NONE;)
        list_push(s, &s->nodes[set_find(s->outermost, s->arcs[arc].to)].in, arc);
    if (s->nodes[at].back != NONE)
        loop_collect(s, at);
    s->unfinished[at] = s->nodes[at].tree_parent;
}

/* `top` stands above all the roots, and is never finished. */
static void tree_search(search *s, uint32_t root, uint32_t top)
{
    s->nodes[root].reached = true;
    s->nodes[root].tree_parent = top;
    for (uint32_t at = root; at != top;) {
        uint32_t arc = list_pop(s, &s->nodes[at].untried);
        if (arc == NONE) {
            node_finish(s, at);
            at = s->nodes[at].tree_parent;
            continue;
        }
        uint32_t to = s->arcs[arc].to;
        if (!s->nodes[to].reached) {
            list_push(s, &s->nodes[at].waiting, arc);
            s->nodes[to].reached = true;
            s->nodes[to].tree_parent = at;
            at = to;
        } else {
            uint32_t ancestor = set_find(s->unfinished, to);
            list_push(s, ancestor == to ? &s->nodes[to].back : &s->nodes[ancestor].waiting, arc);
        }
    }
}

hr_loop_forest hr_loop_forest_find(const uint32_t *roots, size_t node_count, const hr_arc *arcs,
                                   size_t arc_count)
{
    search s = {
        .arcs = arcs,
        .next_arc = hr_allocate_ones(arc_count, sizeof(uint32_t)),
        .nodes = hr_allocate_ones(node_count + 1, sizeof(node)),
        .unfinished = hr_allocate_ones(node_count + 1, sizeof(uint32_t)),
        .outermost = hr_allocate_ones(node_count, sizeof(uint32_t)),
        .forest = {.node_loop = hr_allocate_ones(node_count, sizeof(uint32_t)),
                   .arc_loop = hr_allocate_ones(arc_count, sizeof(uint32_t))},
    };
    for (size_t i = 0; i <= node_count; i++)
        s.nodes[i].reached = false;
    for (uint32_t arc = (uint32_t)arc_count; arc-- > 0;)
        list_push(&s, &s.nodes[arcs[arc].from].untried, arc);
    for (size_t i = 0; i < node_count; i++)
        if (!s.nodes[roots[i]].reached)
            tree_search(&s, roots[i], (uint32_t)node_count);
    free(s.next_arc);
    free(s.nodes);
    free(s.unfinished);
    free(s.outermost);
    return s.forest;
}

void hr_loop_forest_free(hr_loop_forest *forest)
{
    free(forest->loops.items);
    free(forest->node_loop);
    free(forest->arc_loop);
    *forest = (hr_loop_forest){0};
}
