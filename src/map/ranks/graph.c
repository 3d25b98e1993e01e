#include "base/keyed.h"
#include "base/table.h"
#include "map/ranks/map.h"

#include <stdlib.h>

typedef struct {
    hr_table_key key; /* the lower rank, and the higher */
    double bytes;
} pair;

static void pairs_add(hr_table *pairs, const hr_trace_process *process, uint32_t ranks)
{
    HR_EACH (thread, process->threads)
        for (size_t i = 0; i < thread->tally_count; i++) {
            const hr_event_tally *tally = &thread->tallies[i];
            uint64_t from = process->rank, to = tally->detail >> 8;
            if (tally->kind == HR_TALLY_MESSAGES && to < ranks && to != from)
                HR_TABLE_AT(pair, *pairs, from < to ? from : to, from < to ? to : from)->bytes +=
                    (double)tally->sums[HR_SUM_SENT_BYTES];
        }
}

hr_rank_graph hr_rank_graph_create(const hr_recording *recording)
{
    hr_rank_graph graph = {.ranks = recording->trace.ranks};
    hr_table pairs = {0};
    HR_EACH (process, recording->trace.processes)
        if (process->rank < graph.ranks)
            pairs_add(&pairs, process, graph.ranks);
    hr_keyed_array arcs = {0};
    HR_EACH_IN_TABLE (pair, entry, pairs) {
        uint64_t index = (uint64_t)(entry - (pair *)pairs.entries);
        HR_PUSH(arcs, (hr_keyed){entry->key.a << 32 | entry->key.b, index});
        HR_PUSH(arcs, (hr_keyed){entry->key.b << 32 | entry->key.a, index});
        graph.bytes += entry->bytes;
    }
    hr_keyed_sort(&arcs);
    graph.first = hr_allocate((size_t)graph.ranks + 1, sizeof *graph.first);
    graph.edges = hr_allocate(arcs.count, sizeof *graph.edges);
    for (size_t i = 0; pairs.entries && i < arcs.count; i++) {
        graph.first[(arcs.items[i].key >> 32) + 1]++;
        graph.edges[i] = (hr_rank_edge){(uint32_t)arcs.items[i].key,
                                        ((pair *)pairs.entries)[arcs.items[i].value].bytes};
    }
    for (uint32_t rank = 0; rank < graph.ranks; rank++)
        graph.first[rank + 1] += graph.first[rank];
    free(arcs.items);
    free(pairs.entries);
    return graph;
}

void hr_rank_graph_free(hr_rank_graph *graph)
{
    free(graph->first);
    free(graph->edges);
}

hr_seat *hr_seats_fill(hr_rank_hosts hosts, hr_host_cores cores, uint32_t ranks)
{
    hr_seat *seats = hr_allocate(ranks, sizeof *seats);
    for (uint32_t host = 0, filled = 0; filled < ranks; host++) {
        uint64_t slots = hosts.items[host].slots;
        uint64_t count = cores.count ? cores.count : slots * cores.per_slot;
        for (uint64_t slot = 0; slot < slots && filled < ranks; slot++) {
            uint32_t first = (uint32_t)(slot * count / slots);
            hr_seat *seat = &seats[filled++];
            *seat = cores.places ? cores.places[first] : (hr_seat){0};
            seat->within[HR_DOMAIN_HOST] = host;
            seat->first_core = first;
            seat->cores = count > slots ? (uint32_t)(count / slots) : 1;
        }
    }
    return seats;
}

void hr_ranks_traffic(const hr_rank_graph *graph, const hr_seat *seats, const uint32_t *seat_of,
                      double bytes[HR_DOMAINS])
{
    for (int domain = 0; domain < HR_DOMAINS; domain++)
        bytes[domain] = 0;
    for (uint32_t rank = 0; rank < graph->ranks; rank++)
        for (uint32_t at = graph->first[rank]; at < graph->first[rank + 1]; at++) {
            const hr_seat *here = &seats[seat_of[rank]],
                          *there = &seats[seat_of[graph->edges[at].peer]];
            int domain = 0;
            while (domain < HR_DOMAINS && here->within[domain] == there->within[domain])
                domain++;
            for (; domain < HR_DOMAINS && rank < graph->edges[at].peer; domain++)
                bytes[domain] += graph->edges[at].bytes;
        }
}
