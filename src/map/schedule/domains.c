#include "map/schedule/domains.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

static inline void remember(hr_map_domains *self, void *address)
{
    hr_map_change change = {.address = address};
    memcpy(&change.was, address, sizeof change.was);
    HR_PUSH(self->trail, change);
}

static inline void stale_mark(hr_map_domains *self, int side, uint32_t task)
{
    self->tasks[task].is_stale[side] = self->has_changed = true;
}

static void task_fix(hr_map_domains *self, uint32_t task)
{
    uint32_t lane = 0;
    while (self->margin_s[HR_MAP_BEFORE][hr_map_cell(self, task, lane)] == INFINITY)
        lane++;
    self->tasks[task].lane = lane;
    self->tasks[task].previous_fixed = (uint32_t)self->last_fixed[lane];
    remember(self, &self->last_fixed[lane]);
    self->last_fixed[lane] = task;
}

void hr_map_domains_close(hr_map_domains *self, uint32_t task, uint32_t lane)
{
    size_t cell = hr_map_cell(self, task, lane);
    if (self->margin_s[HR_MAP_BEFORE][cell] == INFINITY || self->has_failed)
        return;
    if (self->tasks[task].open_lanes == 1) {
        self->has_failed = true;
        self->failed_task = task;
        return;
    }
    for (int side = 0; side < HR_MAP_SIDES; side++) {
        remember(self, &self->margin_s[side][cell]);
        self->margin_s[side][cell] = INFINITY;
        stale_mark(self, side, task);
    }
    remember(self, &self->tasks[task].open_lanes);
    if (--self->tasks[task].open_lanes == 1)
        task_fix(self, task);
}

static inline void margin_raise(hr_map_domains *self, int side, uint32_t task, uint32_t lane,
                                double to_s)
{
    size_t cell = hr_map_cell(self, task, lane);
    if (to_s <= self->margin_s[side][cell])
        return;
    if (to_s + self->problem->time_s[cell] + self->margin_s[!side][cell] > self->limit_s) {
        hr_map_domains_close(self, task, lane);
        return;
    }
    remember(self, &self->margin_s[side][cell]);
    self->margin_s[side][cell] = to_s;
    stale_mark(self, side, task);
}

void hr_map_domains_order(hr_map_domains *self, uint32_t first, uint32_t second)
{
    uint32_t pair[] = {first, second};
    for (int side = 0; side < HR_MAP_SIDES; side++) {
        uint64_t *head = &self->tasks[pair[side]].orders[side];
        HR_PUSH(self->orders, (hr_map_order){pair[!side], *head});
        remember(self, head);
        *head = self->orders.count - 1;
        stale_mark(self, side, pair[side]);
    }
}

/* Where `other` cannot go on one side of a fixed task, it goes on the other, if it is there. */
static inline void pair_part(hr_map_domains *self, uint32_t fixed, uint32_t other, uint32_t lane)
{
    size_t here = hr_map_cell(self, fixed, lane), there = hr_map_cell(self, other, lane);
    const double *time_s = self->problem->time_s;
    for (int side = 0; side < HR_MAP_SIDES; side++) {
        if (self->margin_s[side][there] == INFINITY ||
            hr_map_pair_s(self, side, there, here) <= self->limit_s)
            continue;
        margin_raise(self, side, other, lane, self->margin_s[side][here] + time_s[here]);
        if (self->tasks[other].open_lanes == 1 && self->tasks[other].lane == lane)
            margin_raise(self, !side, fixed, lane, self->margin_s[!side][there] + time_s[there]);
    }
}

static void rivals_part(hr_map_domains *self, uint32_t task)
{
    const double *before_s = self->margin_s[HR_MAP_BEFORE];
    if (self->tasks[task].open_lanes == 1) {
        uint32_t lane = self->tasks[task].lane;
        self->is_lane_stale[lane] = true;
        self->steps += 3 * self->problem->tasks;
        for (uint32_t other = 0; other < self->problem->tasks; other++)
            if (other != task && before_s[hr_map_cell(self, other, lane)] < INFINITY)
                pair_part(self, task, other, lane);
        return;
    }
    for (uint32_t lane = 0; lane < self->problem->lanes; lane++)
        if (before_s[hr_map_cell(self, task, lane)] < INFINITY)
            HR_EACH_FIXED (fixed, self, lane) {
                self->steps += 4;
                if (fixed != task)
                    pair_part(self, fixed, task, lane);
            }
}

static void margin_pass(hr_map_domains *self, int side, uint32_t task)
{
    const hr_map_problem *problem = self->problem;
    const double *margin_s = self->margin_s[side] + hr_map_cell(self, task, 0);
    const hr_map_task_domain *domain = &self->tasks[task];
    HR_EACH_EDGE (edge, problem, !side, task) {
        hr_map_arrivals(problem, self->bounds, task, margin_s, edge->bytes, self->arrival_s);
        for (uint32_t lane = 0; lane < problem->lanes; lane++)
            margin_raise(self, side, edge->task, lane, self->arrival_s[lane]);
        self->steps +=
            10 +
            problem->lanes * (self->bounds->has_one_link ? 3.0 : 3.0 + (double)domain->open_lanes);
    }
    for (uint64_t at = domain->orders[side]; at; at = self->orders.items[at].next)
        margin_raise(self, side, self->orders.items[at].task, domain->lane,
                     margin_s[domain->lane] + hr_map_times(problem, task)[domain->lane]);
    rivals_part(self, task);
}

/* The fixed tasks must fit their lane, and so must any other task together with them. */
static void lane_check(hr_map_domains *self, uint32_t lane)
{
    double *const *margin_s = self->margin_s;
    hr_map_piece all = {{INFINITY, INFINITY}, 0};
    uint32_t count = 0;
    HR_EACH_FIXED (task, self, lane) {
        size_t cell = hr_map_cell(self, task, lane);
        self->pieces[count++] =
            (hr_map_piece){{margin_s[0][cell], margin_s[1][cell]}, self->problem->time_s[cell]};
        all.work_s += self->problem->time_s[cell];
        for (int side = 0; side < HR_MAP_SIDES; side++)
            all.margin_s[side] = hr_smaller(all.margin_s[side], margin_s[side][cell]);
    }
    if (count < 2)
        return;
    self->steps += 50 * count + 2 * self->problem->tasks;
    self->has_failed |= count > 2 && hr_map_pieces_bound(self->pieces, count) > self->limit_s;
    for (uint32_t task = 0; task < self->problem->tasks; task++) {
        size_t cell = hr_map_cell(self, task, lane);
        double busy_s = all.work_s + self->problem->time_s[cell];
        if (self->tasks[task].open_lanes > 1 &&
            hr_smaller(all.margin_s[0], margin_s[0][cell]) + busy_s +
                    hr_smaller(all.margin_s[1], margin_s[1][cell]) >
                self->limit_s)
            hr_map_domains_close(self, task, lane);
    }
}

/* All the work must fit all the lanes, which also rules out lanes that would waste too much. */
static void pool_check(hr_map_domains *self)
{
    const hr_map_problem *problem = self->problem;
    const double *price = self->bounds->price;
    double spare_s = self->limit_s;
    for (uint32_t task = 0; task < problem->tasks; task++) {
        self->pieces[task] = hr_map_pooled_piece(problem, price, self->margin_s, task);
        spare_s -= self->pieces[task].work_s;
    }
    for (uint32_t task = 0; task < problem->tasks; task++)
        for (uint32_t lane = 0; self->tasks[task].open_lanes > 1 && lane < problem->lanes; lane++)
            if (price[lane] * hr_map_times(problem, task)[lane] - self->pieces[task].work_s >
                spare_s)
                hr_map_domains_close(self, task, lane);
    self->has_failed |= hr_map_pieces_bound(self->pieces, problem->tasks) > self->limit_s;
    self->steps += problem->tasks * (80.0 + 3 * problem->lanes);
}

static bool is_late(hr_map_domains *self)
{
    if (self->steps < self->steps_at_clock + 1e6)
        return false;
    self->steps_at_clock = self->steps;
    return hr_clock_s() >= self->deadline_s;
}

bool hr_map_domains_settle(hr_map_domains *self)
{
    const hr_map_problem *problem = self->problem;
    bool is_crowded = self->bounds->work_s > 0.8 * self->bounds->path_s;
    while (self->has_changed && !self->has_failed) {
        self->has_changed = false;
        self->steps += 2 * problem->tasks;
        for (int side = 0; side < HR_MAP_SIDES; side++)
            for (uint32_t i = 0; i < problem->tasks && !self->has_failed; i++) {
                uint32_t task = problem->order[side == HR_MAP_BEFORE ? i : problem->tasks - 1 - i];
                if (self->tasks[task].is_stale[side]) {
                    self->tasks[task].is_stale[side] = false;
                    margin_pass(self, side, task);
                    if (!self->has_failed && is_late(self))
                        return self->has_changed = true;
                }
            }
        for (uint32_t lane = 0; lane < problem->lanes && !self->has_changed; lane++)
            if (self->is_lane_stale[lane] && !self->has_failed) {
                self->is_lane_stale[lane] = false;
                lane_check(self, lane);
            }
        if (is_crowded && !self->has_changed && !self->has_failed)
            pool_check(self);
    }
    return !self->has_failed;
}

void hr_map_domains_undo(hr_map_domains *self, size_t changes, size_t orders)
{
    while (self->trail.count > changes) {
        const hr_map_change *change = &self->trail.items[--self->trail.count];
        memcpy(change->address, &change->was, sizeof change->was);
    }
    self->orders.count = orders;
    for (uint32_t task = 0; task < self->problem->tasks; task++)
        memset(self->tasks[task].is_stale, 0, sizeof self->tasks[task].is_stale);
    self->has_failed = self->has_changed = false;
    self->failed_task = HR_MAP_NONE;
}

void hr_map_domains_reset(hr_map_domains *self, double limit_s)
{
    const hr_map_problem *problem = self->problem;
    hr_map_domains_undo(self, self->trail.count, 1);
    self->limit_s = limit_s;
    for (uint32_t lane = 0; lane < problem->lanes; lane++)
        self->last_fixed[lane] = HR_MAP_NONE;
    for (uint32_t task = 0; task < problem->tasks; task++) {
        hr_map_task_domain *domain = &self->tasks[task];
        *domain = (hr_map_task_domain){.is_stale = {true, true}};
        for (size_t at = hr_map_cell(self, task, 0), end = at + problem->lanes; at < end; at++) {
            for (int side = 0; side < HR_MAP_SIDES; side++)
                self->margin_s[side][at] = self->bounds->margin_s[side][at];
            if (hr_map_through_s(self, at) <= limit_s)
                domain->open_lanes++;
            else
                self->margin_s[HR_MAP_BEFORE][at] = self->margin_s[HR_MAP_AFTER][at] = INFINITY;
        }
        self->has_failed |= domain->open_lanes == 0;
        if (domain->open_lanes == 1)
            task_fix(self, task);
    }
    self->trail.count = 0;
    self->has_changed = true;
    self->steps = self->steps_at_clock = 3.0 * problem->tasks * problem->lanes;
}

hr_map_domains hr_map_domains_create(const hr_map_problem *problem, const hr_map_bounds *bounds)
{
    size_t cells = (size_t)problem->tasks * problem->lanes;
    hr_map_domains self = {
        .problem = problem,
        .bounds = bounds,
        .margin_s = {hr_allocate(cells, sizeof(double)), hr_allocate(cells, sizeof(double))},
        .tasks = hr_allocate(problem->tasks, sizeof *self.tasks),
        .last_fixed = hr_allocate(problem->lanes, sizeof *self.last_fixed),
        .is_lane_stale = hr_allocate(problem->lanes, sizeof *self.is_lane_stale),
        .arrival_s = hr_allocate(problem->lanes, sizeof *self.arrival_s),
        .pieces = hr_allocate(problem->tasks, sizeof *self.pieces)};
    HR_PUSH(self.orders, (hr_map_order){0});
    return self;
}

void hr_map_domains_free(hr_map_domains *self)
{
    free(self->margin_s[HR_MAP_BEFORE]);
    free(self->margin_s[HR_MAP_AFTER]);
    free(self->tasks);
    free(self->last_fixed);
    free(self->is_lane_stale);
    free(self->arrival_s);
    free(self->pieces);
    free(self->orders.items);
    free(self->trail.items);
}
