/* Repeating phases, and the breakdown of their time.
 *
 * Call sites and the stretches between them form a graph. The stretch with the most time anchors a
 * phase, which is all that lies on a cycle through it and is not far rarer than it. */
#include "base/sort.h"
#include "profile/parallel/parts.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PHASES = 8, MOST_ANCHORS = 64, LEAST_REPETITIONS = 3, RARER = 64 };
enum { BACKWARD, FORWARD, WAYS };

static const double least_share = 0.01;

typedef struct {
    const hr_stretch_total *total;
    hr_call_id ends[WAYS];
    bool reached[WAYS], is_taken;
    uint32_t next[WAYS]; /* 1 + the next edge that leaves the same node this way */
} edge;

typedef struct {
    hr_table_key key;
    uint32_t first[WAYS];
    uint32_t visit; /* the search that was last here */
} node;

typedef struct {
    HR_ARRAY(edge) edges; /* by falling time */
    hr_table nodes;
    uint32_t visit;
} graph;

static double edge_ns(const edge *e)
{
    return e->total->sum.compute_ns + e->total->sum.call_ns;
}

static double edge_repetitions(const edge *e)
{
    return e->total->sum.count / e->total->ranks;
}

static graph graph_create(const hr_table *stretches)
{
    graph g = {0};
    HR_EACH_IN_TABLE (hr_stretch_total, total, *stretches)
        HR_PUSH(g.edges, (edge){total, .ends = {(hr_call_id)(total->key.a >> 32),
                                                (hr_call_id)total->key.a}});
    HR_SORT_BY(each, g.edges, hr_sort_falling(edge_ns(each)), each->total->key.a);
    HR_EACH (e, g.edges)
        for (size_t way = 0; way < WAYS; way++) {
            node *from =
                HR_TABLE_AT(node, g.nodes, e->ends[way == FORWARD ? BACKWARD : FORWARD], 0);
            e->next[way] = from->first[way];
            from->first[way] = (uint32_t)(e - g.edges.items) + 1;
        }
    return g;
}

static void reach(graph *g, const edge *anchor, size_t way)
{
    double least = fmax(edge_repetitions(anchor) / RARER, LEAST_REPETITIONS - 1);
    HR_EACH (e, g->edges)
        e->reached[way] = false;
    HR_ARRAY(hr_call_id) pending = {0};
    HR_PUSH(pending, anchor->ends[way]);
    for (g->visit++; pending.count;) {
        node *at = HR_TABLE_AT(node, g->nodes, pending.items[--pending.count], 0);
        for (uint32_t i = at->visit == g->visit ? 0 : at->first[way]; i;) {
            edge *e = &g->edges.items[i - 1];
            e->reached[way] = !e->is_taken && edge_repetitions(e) >= least;
            if (e->reached[way])
                HR_PUSH(pending, e->ends[way]);
            i = e->next[way];
        }
        at->visit = g->visit;
    }
    free(pending.items);
}

/* `share` turns nanoseconds of all ranks into the mean rank's seconds. */
static void breakdown_add(hr_breakdown *all, const edge *e, double share)
{
    const hr_stretch_sum *sum = &e->total->sum;
    hr_mpi_action action = hr_call_id_action(e->ends[FORWARD]);
    double *transfer_s =
        hr_action_is_collective(action) ? &all->collective_s : &all->point_to_point_s;
    if (action >= HR_MPI_FILE)
        transfer_s = &all->serial_s;
    *transfer_s += share * (sum->call_ns - sum->waiting_ns + sum->hidden_ns);
    all->time_s += share * edge_ns(e);
    all->serial_s += share * (sum->compute_ns - sum->parallel_ns);
    all->parallel_s += share * sum->parallel_ns;
    all->overlap_s += share * sum->hidden_ns;
    all->imbalance_s += share * sum->waiting_ns;
}

static hr_phase phase_take(graph *g, const edge *anchor, const hr_recording *recording,
                           double share)
{
    hr_phase phase = {hr_call_site_of(recording, anchor->ends[BACKWARD]),
                      .repetitions = edge_repetitions(anchor), .ranks = anchor->total->ranks,
                      .start_s = INFINITY, .code = hr_stretch_of(recording, anchor->total->key.a)};
    double calls = 0;
    HR_EACH (e, g->edges) {
        if (!e->reached[BACKWARD] || !e->reached[FORWARD])
            continue;
        e->is_taken = true;
        calls += e->total->sum.count;
        phase.ranks = e->total->ranks > phase.ranks ? e->total->ranks : phase.ranks;
        phase.start_s = fmin(phase.start_s, e->total->sum.first_ns / 1e9);
        phase.end_s = fmax(phase.end_s, e->total->sum.last_ns / 1e9);
        breakdown_add(&phase.total, e, share);
    }
    phase.calls = (uint32_t)fmin(round(calls / phase.ranks / phase.repetitions), UINT32_MAX);
    return phase;
}

void hr_parallel_find_phases(hr_parallel *parallel, const hr_parallel_facts *facts)
{
    const hr_mpi_span *span = &facts->replayed->span;
    double share = 1e-9 / (span->count - span->missing);
    graph g = graph_create(&facts->stretches);
    HR_EACH (e, g.edges)
        breakdown_add(&parallel->breakdown, e, share);
    int anchors = 0;
    HR_EACH (anchor, g.edges) {
        if (anchor->is_taken || edge_repetitions(anchor) < LEAST_REPETITIONS)
            continue;
        if (anchors++ == MOST_ANCHORS || parallel->phases.count == MOST_PHASES)
            break;
        reach(&g, anchor, FORWARD);
        if (!anchor->reached[FORWARD])
            continue;
        reach(&g, anchor, BACKWARD);
        hr_phase phase = phase_take(&g, anchor, facts->recording, share);
        if (phase.total.time_s >= least_share * parallel->breakdown.time_s)
            HR_PUSH(parallel->phases, phase);
    }
    HR_SORT_BY(phase, parallel->phases, hr_sort_falling(phase->total.time_s));
    free(g.edges.items);
    free(g.nodes.entries);
}
