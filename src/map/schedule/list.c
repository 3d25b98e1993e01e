/* Greedy list scheduling, of which HEFT (Topcuoglu, Hariri and Wu) is the plain form. */
#include "base/numbers/noise.h"
#include "map/schedule/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A lane's idle times form a treap in order of time, so that the first to fit a task is found in
 * logarithmic time. Gap 0 stands for none. */
typedef struct {
    double from_s, to_s;
    double longest_s; /* here and below */
    uint32_t child[2];
} gap;

typedef struct {
    double free_s; /* after its last task */
    uint32_t root;
} lane_state;

typedef struct {
    gap *gaps;
    uint32_t gap_count;
    lane_state *lanes;
} calendar;

static void gap_refresh(gap *gaps, uint32_t at)
{
    gaps[at].longest_s =
        hr_larger(gaps[at].to_s - gaps[at].from_s,
                  hr_larger(gaps[gaps[at].child[0]].longest_s, gaps[gaps[at].child[1]].longest_s));
}

/* Returns the new root. It refreshes every gap on its way, and so the one just before `added`. */
static uint32_t gap_insert(gap *gaps, uint32_t root, uint32_t added)
{
    if (!root) {
        gap_refresh(gaps, added);
        return added;
    }
    int side = gaps[added].from_s >= gaps[root].from_s;
    uint32_t child = gaps[root].child[side] = gap_insert(gaps, gaps[root].child[side], added);
    if (hr_noise(0, child) > hr_noise(0, root)) {
        gaps[root].child[side] = gaps[child].child[!side];
        gaps[child].child[!side] = root;
        gap_refresh(gaps, root);
        root = child;
    }
    gap_refresh(gaps, root);
    return root;
}

static uint32_t gap_find(const gap *gaps, uint32_t at, double ready_s, double time_s)
{
    for (; at && gaps[at].longest_s >= time_s; at = gaps[at].child[1]) {
        if (gaps[at].to_s < ready_s + time_s)
            continue;
        uint32_t earlier = gap_find(gaps, gaps[at].child[0], ready_s, time_s);
        if (earlier)
            return earlier;
        if (gaps[at].from_s + time_s <= gaps[at].to_s)
            return at;
    }
    return 0;
}

typedef struct {
    uint32_t lane, gap;
    double start_s, end_s, cost;
} placement;

static void placement_take(calendar *self, placement taken)
{
    lane_state *lane = &self->lanes[taken.lane];
    gap rest = {.from_s = lane->free_s, .to_s = taken.start_s};
    if (taken.gap) {
        rest = (gap){.from_s = taken.end_s, .to_s = self->gaps[taken.gap].to_s};
        self->gaps[taken.gap].to_s = taken.start_s;
    } else {
        lane->free_s = taken.end_s;
        if (rest.from_s == rest.to_s)
            return;
    }
    self->gaps[++self->gap_count] = rest;
    lane->root = gap_insert(self->gaps, lane->root, self->gap_count);
}

static placement placement_best(const hr_map_problem *problem, const hr_map_bounds *bounds,
                                const hr_map_list *list, const calendar *self, uint32_t task,
                                const double *ready_s)
{
    const double *time_s = hr_map_times(problem, task);
    const double *after_s = bounds->margin_s[HR_MAP_AFTER] + (size_t)task * problem->lanes;
    placement best = {.cost = INFINITY};
    for (uint32_t lane = list->first_lane; lane < list->end_lane; lane++) {
        double extra = list->lookahead * after_s[lane] +
                       list->load_weight * problem->lanes * bounds->price[lane] * time_s[lane];
        if (!(ready_s[lane] + time_s[lane] + extra < best.cost))
            continue;
        uint32_t found = gap_find(self->gaps, self->lanes[lane].root, ready_s[lane], time_s[lane]);
        double start_s =
            hr_larger(ready_s[lane], found ? self->gaps[found].from_s : self->lanes[lane].free_s);
        double end_s = start_s + time_s[lane];
        if (end_s + extra < best.cost)
            best = (placement){.lane = lane,
                               .gap = found,
                               .start_s = start_s,
                               .end_s = end_s,
                               .cost = end_s + extra};
    }
    return best;
}

double hr_map_list_try(const hr_map_problem *problem, const hr_map_bounds *bounds, hr_map_list list,
                       hr_schedule *best)
{
    calendar self = {.gaps = hr_allocate(problem->tasks + 1, sizeof(gap)),
                     .lanes = hr_allocate(problem->lanes, sizeof(lane_state))};
    double *ready_s = hr_allocate(problem->lanes, sizeof *ready_s), makespan_s = 0;
    double *end_s = hr_allocate(problem->tasks, sizeof *end_s);
    hr_schedule made = hr_schedule_create(problem);
    for (uint32_t i = 0; i < problem->tasks; i++) {
        uint32_t task = list.order[i];
        memset(ready_s + list.first_lane, 0, (list.end_lane - list.first_lane) * sizeof *ready_s);
        HR_EACH_EDGE (edge, problem, HR_MAP_BEFORE, task)
            for (uint32_t lane = list.first_lane; lane < list.end_lane; lane++)
                ready_s[lane] =
                    hr_larger(ready_s[lane],
                              end_s[edge->task] + hr_map_transfer_s(problem, made.lane[edge->task],
                                                                    lane, edge->bytes));
        placement taken = placement_best(problem, bounds, &list, &self, task, ready_s);
        placement_take(&self, taken);
        made.lane[task] = taken.lane;
        made.start_s[task] = taken.start_s;
        end_s[task] = taken.end_s;
        makespan_s = hr_larger(makespan_s, taken.end_s);
    }
    made.makespan_s = makespan_s;
    hr_schedule_free(makespan_s < best->makespan_s ? best : &made);
    if (makespan_s < best->makespan_s)
        *best = made;
    free(end_s);
    free(ready_s);
    free(self.gaps);
    free(self.lanes);
    return makespan_s;
}

static hr_map_link link_mean(const hr_map_problem *problem)
{
    size_t lanes = problem->lanes;
    hr_map_link sum = {0};
    for (size_t i = 0; i < lanes * lanes; i++) {
        sum.latency_s += problem->links[i].latency_s;
        sum.s_per_byte += problem->links[i].s_per_byte;
    }
    double pairs = fmax(1, (double)(lanes * (lanes - 1)));
    return (hr_map_link){sum.latency_s / pairs, sum.s_per_byte / pairs};
}

uint32_t *hr_map_list_order(const hr_map_problem *problem)
{
    hr_map_link link = link_mean(problem);
    double *rank_s = hr_allocate(problem->tasks, sizeof *rank_s);
    uint32_t *order = hr_allocate(problem->tasks, sizeof *order);
    for (uint32_t i = problem->tasks; i-- > 0;) {
        uint32_t task = order[i] = problem->order[i];
        const double *time_s = hr_map_times(problem, task);
        double sum_s = 0, able = 0;
        for (uint32_t lane = 0; lane < problem->lanes; lane++) {
            if (time_s[lane] < INFINITY) {
                sum_s += time_s[lane];
                able++;
            }
        }
        HR_EACH_EDGE (edge, problem, HR_MAP_AFTER, task)
            rank_s[task] = hr_larger(rank_s[task], rank_s[edge->task] + link.latency_s +
                                                       edge->bytes * link.s_per_byte);
        rank_s[task] += sum_s / able;
    }
    hr_map_order_sort(order, problem->tasks, rank_s, true);
    free(rank_s);
    return order;
}
