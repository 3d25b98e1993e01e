/* Lower bounds on the makespan. */
#include "base/sort.h"
#include "map/schedule/parts.h"

#include <math.h>
#include <stdlib.h>

void hr_map_arrivals(const hr_map_problem *problem, const hr_map_bounds *bounds, uint32_t task,
                     const double *margin_s, double bytes, double *arrival_s)
{
    const double *time_s = hr_map_times(problem, task);
    uint32_t lanes = problem->lanes;
    double soonest_s = INFINITY;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        arrival_s[lane] = margin_s[lane] + time_s[lane];
        soonest_s = hr_smaller(soonest_s, arrival_s[lane]);
    }
    if (bounds->has_one_link) {
        soonest_s += bounds->cheapest.latency_s + bytes * bounds->cheapest.s_per_byte;
        for (uint32_t lane = 0; lane < lanes; lane++)
            arrival_s[lane] = hr_smaller(arrival_s[lane], soonest_s);
        return;
    }
    for (uint32_t from = 0; from < lanes; from++) {
        double end_s = margin_s[from] + time_s[from];
        for (uint32_t to = 0; end_s < INFINITY && to < lanes; to++)
            arrival_s[to] =
                hr_smaller(arrival_s[to], end_s + hr_map_transfer_s(problem, from, to, bytes));
    }
}

static void links_survey(const hr_map_problem *problem, hr_map_bounds *bounds)
{
    size_t lanes = problem->lanes;
    hr_map_link least = problem->links[lanes > 1 ? 1 : 0], most = least;
    for (size_t from = 0; from < lanes; from++)
        for (size_t to = 0; to < from; to++) {
            hr_map_link link = problem->links[from * lanes + to];
            least = (hr_map_link){hr_smaller(least.latency_s, link.latency_s),
                                  hr_smaller(least.s_per_byte, link.s_per_byte)};
            most = (hr_map_link){hr_larger(most.latency_s, link.latency_s),
                                 hr_larger(most.s_per_byte, link.s_per_byte)};
        }
    bounds->cheapest = least;
    bounds->has_one_link = least.latency_s == most.latency_s && least.s_per_byte == most.s_per_byte;
}

/* The least time for all the lanes to do a task's neighbours on one side. `seen` is by task. */
static double neighbours_bound(const hr_map_problem *problem, const double *price, double *margin_s,
                               int side, uint32_t task, uint32_t *seen)
{
    uint32_t edges = problem->first[side][task + 1] - problem->first[side][task], count = 0;
    if (edges <= problem->lanes)
        return 0;
    hr_map_piece *pieces = hr_allocate(edges, sizeof *pieces);
    HR_EACH_EDGE (edge, problem, side, task)
        if (seen[edge->task] != task + 1) {
            seen[edge->task] = task + 1;
            pieces[count] =
                hr_map_pooled_piece(problem, price, (double *[]){margin_s, margin_s}, edge->task);
            pieces[count++].margin_s[HR_MAP_AFTER] = 0;
        }
    double bound_s = hr_map_pieces_bound(pieces, count);
    free(pieces);
    return bound_s;
}

/* As if each neighbour could run on whichever lane suits the task best. */
static double *margins_find(const hr_map_problem *problem, const hr_map_bounds *bounds, int side)
{
    size_t lanes = problem->lanes;
    double *margin_s = hr_allocate(problem->tasks * lanes, sizeof *margin_s);
    double *arrival_s = hr_allocate(lanes, sizeof *arrival_s);
    uint32_t *seen = hr_allocate(problem->tasks, sizeof *seen);
    for (uint32_t i = 0; i < problem->tasks; i++) {
        uint32_t task = problem->order[side == HR_MAP_BEFORE ? i : problem->tasks - 1 - i];
        double *own_s = margin_s + task * lanes;
        double least_s = neighbours_bound(problem, bounds->price, margin_s, side, task, seen);
        for (size_t lane = 0; lane < lanes; lane++)
            own_s[lane] = hr_map_times(problem, task)[lane] < INFINITY ? least_s : INFINITY;
        HR_EACH_EDGE (edge, problem, side, task) {
            hr_map_arrivals(problem, bounds, edge->task, margin_s + edge->task * lanes, edge->bytes,
                            arrival_s);
            for (size_t lane = 0; lane < lanes; lane++)
                own_s[lane] = hr_larger(own_s[lane], arrival_s[lane]);
        }
    }
    free(arrival_s);
    free(seen);
    return margin_s;
}

hr_map_piece hr_map_pooled_piece(const hr_map_problem *problem, const double *price,
                                 double *const margin_s[HR_MAP_SIDES], uint32_t task)
{
    hr_map_piece piece = {{INFINITY, INFINITY}, INFINITY};
    for (size_t lane = 0, at = (size_t)task * problem->lanes; lane < problem->lanes; lane++, at++) {
        if (margin_s[HR_MAP_BEFORE][at] == INFINITY)
            continue;
        piece.work_s = hr_smaller(piece.work_s, price[lane] * problem->time_s[at]);
        for (int side = 0; side < HR_MAP_SIDES; side++)
            piece.margin_s[side] = hr_smaller(piece.margin_s[side], margin_s[side][at]);
    }
    return piece;
}

static int piece_compare(const void *left, const void *right)
{
    double a = ((const hr_map_piece *)left)->margin_s[HR_MAP_BEFORE];
    double b = ((const hr_map_piece *)right)->margin_s[HR_MAP_BEFORE];
    return HR_ORDER(a, b);
}

/* The heap has the longest margin after at its top. `piece` fills the hole at `at`. */
static void heap_put(hr_map_piece *heap, uint32_t count, uint32_t at, hr_map_piece piece)
{
    for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
        bool takes_right = child + 1 < count && heap[child + 1].margin_s[HR_MAP_AFTER] >
                                                    heap[child].margin_s[HR_MAP_AFTER];
        child += takes_right ? 1 : 0;
        heap[at] = heap[child];
    }
    for (; at && heap[(at - 1) / 2].margin_s[HR_MAP_AFTER] < piece.margin_s[HR_MAP_AFTER];
         at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = piece;
}

/* Jackson's rule: always work on the piece that has most to follow it. The heap of those that are
 * ready grows over the part of the array that has been read. */
double hr_map_pieces_bound(hr_map_piece *pieces, uint32_t count)
{
    qsort(pieces, count, sizeof *pieces, piece_compare);
    double now_s = 0, bound_s = 0;
    for (uint32_t next = 0, ready = 0; next < count || ready;) {
        double next_s = next < count ? pieces[next].margin_s[HR_MAP_BEFORE] : INFINITY;
        if (ready && now_s + pieces[0].work_s <= next_s) {
            now_s += pieces[0].work_s;
            bound_s = hr_larger(bound_s, now_s + pieces[0].margin_s[HR_MAP_AFTER]);
            ready--;
            heap_put(pieces, ready, 0, pieces[ready]);
            continue;
        }
        if (ready)
            pieces[0].work_s = hr_larger(0, pieces[0].work_s - (next_s - now_s));
        now_s = next_s;
        heap_put(pieces, ready + 1, ready, pieces[next++]);
        ready++;
    }
    return bound_s;
}

hr_map_bounds hr_map_bounds_find(const hr_map_problem *problem)
{
    hr_map_bounds bounds = {0};
    double *least_s = hr_allocate(problem->tasks, sizeof *least_s);
    for (uint32_t task = 0; task < problem->tasks; task++) {
        least_s[task] = INFINITY;
        for (uint32_t lane = 0; lane < problem->lanes; lane++)
            least_s[task] = hr_smaller(least_s[task], hr_map_times(problem, task)[lane]);
        bounds.typical_s += least_s[task] / problem->tasks;
    }
    bounds.price = hr_map_prices_find(problem, least_s);
    links_survey(problem, &bounds);
    /* With too many pairs of lanes to try for each edge, the cheapest link stands for all. */
    hr_map_bounds rough = bounds;
    rough.has_one_link |= pow(problem->lanes, 2) * problem->first[0][problem->tasks] > 1e8;
    for (int side = 0; side < HR_MAP_SIDES; side++)
        bounds.margin_s[side] = margins_find(problem, &rough, side);
    hr_map_piece *pieces = hr_allocate(problem->tasks, sizeof *pieces);
    for (uint32_t task = 0; task < problem->tasks; task++) {
        double through_s = INFINITY;
        for (size_t at = (size_t)task * problem->lanes, end = at + problem->lanes; at < end; at++)
            through_s =
                hr_smaller(through_s, bounds.margin_s[HR_MAP_BEFORE][at] + problem->time_s[at] +
                                          bounds.margin_s[HR_MAP_AFTER][at]);
        bounds.path_s = hr_larger(bounds.path_s, through_s);
        pieces[task] = hr_map_pooled_piece(problem, bounds.price, bounds.margin_s, task);
    }
    bounds.work_s = hr_map_pieces_bound(pieces, problem->tasks);
    bounds.grain_s = hr_map_grain_s(problem, &bounds);
    bounds.makespan_s =
        hr_map_grain_round(&bounds, hr_map_counting_bound(problem, &bounds, least_s,
                                                          fmax(bounds.path_s, bounds.work_s)));
    free(pieces);
    free(least_s);
    return bounds;
}

void hr_map_bounds_free(hr_map_bounds *bounds)
{
    free(bounds->margin_s[HR_MAP_BEFORE]);
    free(bounds->margin_s[HR_MAP_AFTER]);
    free(bounds->price);
}
