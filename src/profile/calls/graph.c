#include "profile/calls/graph.h"

#include "base/dictionary.h"
#include "base/sort.h"
#include "profile/calls/routines.h"

#include <math.h>
#include <stdlib.h>

/* Evidence that some of an indirect call's unexplained count went to a callee. */
typedef struct {
    uint32_t site, arc; /* the transfer that holds that count */
    double time_s, calls;
} link;

/* The unexplained calls that a site made or a callee took, and what they are linked with. */
typedef struct {
    double unexplained;
    double linked_unexplained, given; /* its partners' in all; and the calls on its links */
    uint32_t links;
    bool shares, has_unsampled; /* a partner has other partners; a link has no time */
} link_end;

typedef struct {
    const hr_call_tree *tree;
    hr_call_graph graph;
    hr_dictionary arc_index, link_index;
    HR_ARRAY(link) links;
    link_end *sites, *callees;
} builder;

static uint32_t arc_find(builder *b, uint32_t caller, uint32_t callee)
{
    const uint32_t key[] = {caller, callee};
    uint32_t index = hr_dictionary_index(&b->arc_index, key, sizeof key, b->graph.arcs.count);
    if (index == b->graph.arcs.count)
        HR_PUSH(b->graph.arcs, (hr_call_arc){caller, callee, .exact = true});
    return index;
}

static link *link_find(builder *b, const hr_call_transfer *site, uint32_t arc)
{
    const uint32_t key[] = {(uint32_t)(site - b->tree->transfers.items), arc};
    uint32_t index = hr_dictionary_index(&b->link_index, key, sizeof key, b->links.count);
    if (index == b->links.count)
        HR_PUSH(b->links, (link){.site = key[0], .arc = arc});
    return &b->links.items[index];
}

static const hr_call_transfer *last_of_site(const hr_call_tree *tree, const hr_call_transfer *row)
{
    while (row + 1 < tree->transfers.items + tree->transfers.count &&
           row[1].from_end == row->from_end && row[1].module == row->module)
        row++;
    return row;
}

/* The counts of several targets can add up to look like one target's. The callee then has fewer
 * calls than the sites give it, and their counts show only that they reached it. */
static void counts_add(builder *b)
{
    const hr_call_tree *tree = b->tree;
    const hr_routine *routines = tree->routines.items;
    double *claimed = hr_transfers_claimed(tree);
    HR_EACH (t, tree->transfers) {
        const hr_call_transfer *last = last_of_site(tree, t);
        link_end *site = &b->sites[last - tree->transfers.items];
        if (t->callee == HR_NO_INDEX) {
            site->unexplained += t->count;
            continue;
        }
        if (routines[t->caller].is_wrapper || (t->is_indirect && routines[t->callee].is_wrapper))
            continue;
        bool refuted = t->is_indirect && claimed[t->callee] > b->graph.calls[t->callee];
        uint32_t arc = arc_find(b, t->caller, t->callee);
        if (refuted) {
            site->unexplained += t->count;
        } else {
            b->graph.arcs.items[arc].calls += t->count;
            b->callees[t->callee].unexplained -= t->count;
        }
        if (refuted || last->callee == HR_NO_INDEX)
            link_find(b, last, arc);
    }
    free(claimed);
}

/* The arc by which a step's function was reached, or HR_NO_INDEX. A stub stands for its callee. */
static uint32_t step_arc(builder *b, const hr_step *step, double time_s)
{
    const hr_routine *routine = &b->tree->routines.items[step->routine];
    const hr_step *from = hr_step_of_function(b->tree, step->parent);
    if (routine->inlined || !from || time_s == 0)
        return HR_NO_INDEX;
    uint32_t callee = routine->leads_to == HR_NO_INDEX ? step->routine : routine->leads_to;
    uint32_t arc = arc_find(b, from->routine, callee);
    size_t count;
    const hr_call_transfer *rows = hr_transfers_at(
        b->tree, b->tree->routines.items[from->routine].module, from->address, &count);
    if (count && b->sites[rows + count - 1 - b->tree->transfers.items].unexplained > 0)
        link_find(b, rows + count - 1, arc)->time_s += time_s;
    return arc;
}

static void times_add(builder *b)
{
    const hr_call_tree *tree = b->tree;
    double *times_s = hr_step_times(tree);
    uint32_t *arcs = hr_allocate(tree->steps.count, sizeof *arcs);
    for (size_t i = 0; i < tree->steps.count; i++)
        arcs[i] = step_arc(b, &tree->steps.items[i], times_s[i]);
    size_t *latest_end = hr_allocate(b->graph.arcs.count, sizeof *latest_end), serial = 0;
    HR_EACH (end, tree->ends) {
        serial++;
        for (uint32_t i = end->step; i != HR_NO_INDEX; i = tree->steps.items[i].parent) {
            if (arcs[i] == HR_NO_INDEX || latest_end[arcs[i]] == serial)
                continue;
            b->graph.arcs.items[arcs[i]].time_s += hr_call_cost_s(&end->cost);
            latest_end[arcs[i]] = serial;
        }
    }
    free(latest_end);
    free(arcs);
    free(times_s);
}

static link_end *callee_of(const builder *b, const link *l)
{
    return &b->callees[b->graph.arcs.items[l->arc].callee];
}

static void links_tally(builder *b)
{
    size_t kept = 0;
    HR_EACH (l, b->links) {
        link_end *site = &b->sites[l->site], *callee = callee_of(b, l);
        if (!(callee->unexplained > 0 && site->unexplained > 0))
            continue;
        site->links++;
        site->linked_unexplained += callee->unexplained;
        callee->links++;
        callee->linked_unexplained += site->unexplained;
        callee->has_unsampled |= l->time_s == 0;
        b->links.items[kept++] = *l;
    }
    b->links.count = kept;
    HR_EACH (l, b->links) {
        b->sites[l->site].shares |= callee_of(b, l)->links > 1;
        callee_of(b, l)->shares |= b->sites[l->site].links > 1;
    }
}

/* Its partners have no others, and their unexplained calls add up to just its own. */
static bool is_balanced(const link_end *p)
{
    return !p->shares && p->linked_unexplained == p->unexplained;
}

static link_end *end_of(const builder *b, const link *l, bool is_site)
{
    return is_site ? &b->sites[l->site] : callee_of(b, l);
}

/* Scales the links so that each callee gets all its unexplained calls, or each site gives no more
 * than it has. */
static void links_fit(builder *b, bool to_sites)
{
    HR_EACH (l, b->links)
        end_of(b, l, to_sites)->given = 0;
    HR_EACH (l, b->links)
        end_of(b, l, to_sites)->given += l->calls;
    HR_EACH (l, b->links) {
        const link_end *p = end_of(b, l, to_sites);
        l->calls *= to_sites ? fmin(1, p->unexplained / p->given) : p->unexplained / p->given;
    }
}

/* Proportional fitting, from the sampled times where a callee has them for all its links. */
static void links_solve(builder *b)
{
    enum { ROUNDS = 20 };
    links_tally(b);
    HR_EACH (l, b->links)
        l->calls = callee_of(b, l)->has_unsampled ? b->sites[l->site].unexplained : l->time_s;
    for (int half = 0; half < 2 * ROUNDS; half++)
        links_fit(b, half % 2 == 1);
    HR_EACH (l, b->links) {
        const link_end *site = &b->sites[l->site], *callee = callee_of(b, l);
        hr_call_arc *arc = &b->graph.arcs.items[l->arc];
        bool exact = is_balanced(site) || is_balanced(callee);
        arc->calls +=
            exact ? fmin(site->unexplained, callee->unexplained) : fmax(1, round(l->calls));
        arc->exact &= exact;
    }
}

/* A site's unexplained calls may also have gone, unseen, to a neighbour that it calls directly. */
static void inexact_mark(builder *b)
{
    bool *makes_unexplained = hr_allocate(b->tree->routines.count, sizeof(bool));
    double *settled = hr_allocate(b->tree->transfers.count, sizeof *settled);
    HR_EACH (l, b->links)
        if (is_balanced(&b->sites[l->site]) || is_balanced(callee_of(b, l)))
            settled[l->site] = b->sites[l->site].unexplained;
    for (size_t i = 0; i < b->tree->transfers.count; i++)
        makes_unexplained[b->tree->transfers.items[i].caller] |=
            b->sites[i].unexplained > settled[i];
    size_t kept = 0;
    HR_EACH (arc, b->graph.arcs) {
        const link_end *callee = &b->callees[arc->callee];
        if (makes_unexplained[arc->caller] && callee->unexplained > 0 && !callee->links &&
            b->tree->routines.items[arc->caller].module ==
                b->tree->routines.items[arc->callee].module)
            arc->exact = false;
        if (arc->calls > 0)
            b->graph.arcs.items[kept++] = *arc;
        else if (arc->time_s > 0)
            b->graph.arcs.items[kept++] =
                (hr_call_arc){arc->caller, arc->callee, .calls = NAN, .time_s = arc->time_s};
    }
    b->graph.arcs.count = kept;
    free(settled);
    free(makes_unexplained);
}

hr_call_graph hr_call_graph_create(const hr_call_tree *tree)
{
    builder b = {.tree = tree,
                 .graph.calls = hr_allocate(tree->routines.count, sizeof(double)),
                 .sites = hr_allocate(tree->transfers.count, sizeof(link_end)),
                 .callees = hr_allocate(tree->routines.count, sizeof(link_end))};
    for (size_t i = 0; i < tree->routines.count; i++)
        b.callees[i].unexplained = b.graph.calls[i] =
            i < tree->profile->functions.count ? tree->entries[i] : NAN;
    counts_add(&b);
    times_add(&b);
    links_solve(&b);
    inexact_mark(&b);
    HR_SORT_BY(arc, b.graph.arcs, (uint64_t)arc->caller << 32 | arc->callee);
    b.graph.first_arcs = hr_allocate(tree->routines.count + 1, sizeof(size_t));
    HR_EACH (arc, b.graph.arcs)
        b.graph.first_arcs[arc->caller + 1]++;
    for (size_t i = 0; i < tree->routines.count; i++)
        b.graph.first_arcs[i + 1] += b.graph.first_arcs[i];
    hr_dictionary_free(&b.arc_index);
    hr_dictionary_free(&b.link_index);
    free(b.links.items);
    free(b.sites);
    free(b.callees);
    return b.graph;
}

void hr_call_graph_free(hr_call_graph *graph)
{
    free(graph->arcs.items);
    free(graph->calls);
    free(graph->first_arcs);
    *graph = (hr_call_graph){0};
}

static uint64_t falling(double value)
{
    return ~(uint64_t)fmin(fmax(value, 0), 1e19);
}

hr_routine_list hr_call_graph_functions(const hr_call_graph *graph, const hr_call_tree *tree)
{
    hr_routine_list list = {0};
    for (uint32_t i = 0; i < tree->routines.count; i++) {
        const hr_routine *routine = &tree->routines.items[i];
        double time_s = hr_call_cost_s(&routine->inclusive);
        bool calls = graph->first_arcs[i + 1] > graph->first_arcs[i];
        if (!routine->inlined && routine->leads_to == HR_NO_INDEX &&
            (time_s > 0 || calls || graph->calls[i] > 0))
            HR_PUSH(list, i);
    }
    HR_SORT_BY(i, list, falling(graph->calls[*i]));
    HR_SORT_BY(i, list, falling(hr_call_cost_s(&tree->routines.items[*i].inclusive) * 1e9));
    return list;
}
