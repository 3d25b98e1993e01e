/* Cuts the ranks' graph among the hosts, then each part among its packages, and so on down. */
#include "map/ranks/map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const hr_rank_graph *graph;
    const hr_seat *seats;
    hr_graph_cutter *cut;
    uint32_t *seat_of, *rank_at;
    int trials;
} placer;

/* The ranks in a run of seats. A vertex is a seat, counted from the first. */
typedef struct {
    hr_cut_request request;
    HR_ARRAY(int32_t) first, peers, weights, sizes;
    HR_ARRAY(double) bytes; /* beside the weights, which are rounded */
} subgraph;

static void edges_collect(const placer *self, uint32_t from, uint32_t to, subgraph *sub)
{
    const hr_rank_graph *graph = self->graph;
    double sum = 1;
    HR_PUSH(sub->first, 0);
    for (uint32_t seat = from; seat < to; seat++) {
        uint32_t rank = self->rank_at[seat];
        for (uint32_t at = graph->first[rank]; at < graph->first[rank + 1]; at++) {
            uint32_t peer = self->seat_of[graph->edges[at].peer];
            if (peer < from || peer >= to)
                continue;
            HR_PUSH(sub->peers, (int32_t)(peer - from));
            HR_PUSH(sub->bytes, graph->edges[at].bytes);
            sum += graph->edges[at].bytes;
        }
        HR_PUSH(sub->first, (int32_t)sub->peers.count);
    }
    HR_EACH (bytes, sub->bytes) /* sums of weights must fit 31 bits, with room to spare */
        HR_PUSH(sub->weights, 1 + (int32_t)(*bytes / sum * 0x1p27));
    sub->request = (hr_cut_request){.vertices = (int32_t)(to - from),
                                    .parts = (int32_t)sub->sizes.count,
                                    .first = sub->first.items,
                                    .peers = sub->peers.items,
                                    .weights = sub->weights.items,
                                    .sizes = sub->sizes.items};
}

static double cut_bytes(const subgraph *sub, const int32_t *part)
{
    double bytes = 0;
    for (int32_t vertex = 0; vertex < sub->request.vertices; vertex++)
        for (int32_t at = sub->first.items[vertex]; at < sub->first.items[vertex + 1]; at++)
            bytes += part[vertex] != part[sub->peers.items[at]] ? sub->bytes.items[at] : 0;
    return bytes;
}

typedef struct {
    int32_t vertex, part;
    double gain;
} move;

/* Offers the vertex to each neighbouring part with room, and to `spare`. `pull` is zero between
 * calls. */
static void moves_weigh(const subgraph *sub, const int32_t *part, const int32_t *room, double *pull,
                        move spare, move *best)
{
    int32_t vertex = spare.vertex, from = sub->first.items[vertex],
            to = sub->first.items[vertex + 1];
    for (int32_t at = from; at < to; at++)
        pull[part[sub->peers.items[at]]] += sub->bytes.items[at];
    for (int32_t at = from; at <= to; at++) {
        int32_t target = at < to ? part[sub->peers.items[at]] : spare.part;
        double gain = pull[target] - pull[part[vertex]];
        if (room[target] > 0 && gain > best->gain)
            *best = (move){vertex, target, gain};
    }
    for (int32_t at = from; at < to; at++)
        pull[part[sub->peers.items[at]]] = 0;
}

/* A cutter's sizes are near, and a host's slots are exact. */
static void sizes_correct(const subgraph *sub, int32_t *part)
{
    int32_t vertices = sub->request.vertices;
    int32_t *room = hr_allocate(sub->sizes.count, sizeof *room);
    double *pull = hr_allocate(sub->sizes.count, sizeof *pull);
    memcpy(room, sub->sizes.items, sub->sizes.count * sizeof *room);
    for (int32_t vertex = 0; vertex < vertices; vertex++)
        room[part[vertex]]--;
    for (int32_t spare = 0; spare < sub->request.parts; spare++)
        while (room[spare] > 0) {
            move best = {.gain = -INFINITY};
            for (int32_t vertex = 0; vertex < vertices; vertex++)
                if (room[part[vertex]] < 0)
                    moves_weigh(sub, part, room, pull, (move){vertex, spare, 0}, &best);
            room[part[best.vertex]]++;
            room[part[best.vertex] = best.part]--;
        }
    free(room);
    free(pull);
}

static void ranks_reseat(placer *self, uint32_t from, const subgraph *sub, const int32_t *part)
{
    uint32_t count = (uint32_t)sub->request.vertices;
    uint32_t *next = hr_allocate(sub->sizes.count, sizeof *next),
             *ranks = hr_allocate(count, sizeof *ranks);
    for (size_t i = 1; i < sub->sizes.count; i++)
        next[i] = next[i - 1] + (uint32_t)sub->sizes.items[i - 1];
    memcpy(ranks, self->rank_at + from, count * sizeof *ranks);
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        uint32_t seat = self->seat_of[ranks[vertex]] = from + next[part[vertex]]++;
        self->rank_at[seat] = ranks[vertex];
    }
    free(next);
    free(ranks);
}

/* Shares the ranks of these seats among the domains of one level, if that beats how they sit. */
static void level_place(placer *self, uint32_t from, uint32_t to, hr_domain domain)
{
    subgraph sub = {0};
    int32_t *best = hr_allocate(to - from, sizeof *best),
            *part = hr_allocate(to - from, sizeof *part);
    for (uint32_t seat = from; seat < to; seat++) {
        if (seat == from ||
            self->seats[seat].within[domain] != self->seats[seat - 1].within[domain])
            HR_PUSH(sub.sizes, 0);
        sub.sizes.items[best[seat - from] = (int32_t)sub.sizes.count - 1]++;
    }
    edges_collect(self, from, to, &sub);
    double least = cut_bytes(&sub, best);
    int trials = domain == HR_DOMAIN_HOST ? self->trials : 1;
    if (sub.sizes.count == to - from) /* each has one rank, so there is no choice */
        trials = 0;
    for (int trial = 0; trial < trials && least > 0 && self->cut(&sub.request, trial, part);
         trial++) {
        sizes_correct(&sub, part);
        double bytes = cut_bytes(&sub, part);
        if (bytes < least) {
            least = bytes;
            memcpy(best, part, (to - from) * sizeof *best);
        }
    }
    ranks_reseat(self, from, &sub, best);
    for (size_t i = 0; i < sub.sizes.count && domain + 1 < HR_DOMAINS; i++) {
        level_place(self, from, from + (uint32_t)sub.sizes.items[i], domain + 1);
        from += (uint32_t)sub.sizes.items[i];
    }
    void *arrays[] = {sub.first.items,
                      sub.peers.items,
                      sub.weights.items,
                      sub.sizes.items,
                      sub.bytes.items,
                      best,
                      part};
    for (size_t i = 0; i < HR_LENGTH(arrays); i++)
        free(arrays[i]);
}

void hr_ranks_place(const hr_rank_graph *graph, const hr_seat *seats, hr_graph_cutter *cut,
                    uint32_t *seat_of)
{
    placer self = {.graph = graph,
                   .seats = seats,
                   .cut = cut,
                   .seat_of = seat_of,
                   .rank_at = hr_allocate(graph->ranks, sizeof(uint32_t)),
                   .trials = (int)fmin(16, 2 + 1e6 / (graph->ranks + graph->first[graph->ranks]))};
    for (uint32_t rank = 0; rank < graph->ranks; rank++)
        self.rank_at[seat_of[rank]] = rank;
    level_place(&self, 0, graph->ranks, HR_DOMAIN_HOST);
    free(self.rank_at);
}
