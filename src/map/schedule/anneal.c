/* Local search in sweeps, forwards and backwards by turns.
 *
 * A sweep visits the tasks in a random order that the schedule allows. The longest path up to each
 * visited task is known, and so, from the sweep before, is the longest path on from each of the
 * others. That gives the longest path through a task on any lane without timing the schedule again,
 * so a move costs a few steps and not a pass over the graph. */
#include "base/clock.h"
#include "base/numbers/noise.h"
#include "map/schedule/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double path_s[HR_MAP_SIDES]; /* the longest from that end of the schedule, with its own time */
    double time_s;
    uint32_t lane, next; /* on that lane, in the sweep's direction */
    uint32_t bucket;
    uint32_t visited; /* the number of the last sweep that did */
} task_state;

typedef struct {
    double free_s;  /* the path up to its last visited task */
    double ahead_s; /* the path on from its first task that is not */
    double price;
    uint32_t last, bucket;
} lane_state;

typedef struct {
    const hr_map_problem *problem;
    task_state *tasks; /* with one more, at index `tasks`, that ends each lane */
    lane_state *lanes;
    uint32_t *order, *sorted, *counts;
    uint32_t sweep;
    int side; /* that the sweep comes from */
    uint64_t seed;
    double makespan_s;
    double target_s, noise_s;
    bool has_rare_jolts; /* most of the noise is slight */
} search;

static double uniform(search *self)
{
    return (double)(int64_t)(hr_noise_next(&self->seed) >> 11) * 0x1p-53;
}

/* The longest path to a task on this lane through its neighbours on one side. */
static inline double neighbours_s(const search *self, int side, uint32_t task, uint32_t lane)
{
    double longest_s = 0;
    HR_EACH_EDGE (edge, self->problem, side, task) {
        const task_state *other = &self->tasks[edge->task];
        longest_s =
            hr_larger(longest_s, other->path_s[side] + hr_map_transfer_s(self->problem, other->lane,
                                                                         lane, edge->bytes));
    }
    return longest_s;
}

static double neighbours_least_s(const search *self, int side, uint32_t task)
{
    double longest_s = 0;
    HR_EACH_EDGE (edge, self->problem, side, task)
        longest_s = hr_larger(longest_s, self->tasks[edge->task].path_s[side]);
    return longest_s;
}

/* Turns round, and gives each task a random moment within its slack. A stable counting sort by
 * those keeps every task after all that it waits for. */
static void order_shuffle(search *self)
{
    const hr_map_problem *problem = self->problem;
    uint32_t count = problem->tasks, buckets = 2 * count;
    int side = self->side = !self->side;
    memset(self->counts, 0, (buckets + 2) * sizeof *self->counts);
    for (uint32_t lane = 0; lane < problem->lanes; lane++)
        self->lanes[lane] = (lane_state){.price = self->lanes[lane].price, .last = count};
    double scale = buckets / self->makespan_s;
    for (uint32_t i = count; i-- > 0;) {
        uint32_t task = self->order[i];
        task_state *state = &self->tasks[task];
        lane_state *lane = &self->lanes[state->lane];
        double earliest_s = state->path_s[side] - state->time_s;
        double latest_s = self->makespan_s - state->path_s[!side] + state->time_s;
        double moment_s = earliest_s + (latest_s - earliest_s) * uniform(self);
        uint32_t bucket = (uint32_t)hr_smaller(buckets, hr_larger(lane->bucket, moment_s * scale));
        HR_EACH_EDGE (edge, problem, side, task)
            bucket =
                self->tasks[edge->task].bucket > bucket ? self->tasks[edge->task].bucket : bucket;
        self->counts[1 + (lane->bucket = state->bucket = bucket)]++;
        if (lane->last == count)
            lane->ahead_s = state->path_s[!side];
        self->tasks[lane->last].next = task;
        lane->last = task;
        state->next = count;
    }
    for (uint32_t bucket = 0; bucket < buckets; bucket++)
        self->counts[bucket + 1] += self->counts[bucket];
    for (uint32_t i = count; i-- > 0;)
        self->sorted[self->counts[self->tasks[self->order[i]].bucket]++] = self->order[i];
}

/* A path beyond the target costs in full, and slack is worth a little. */
static inline double path_cost(const search *self, double path_s)
{
    return hr_larger(path_s, self->target_s) + 0.2 * path_s;
}

static void task_place(search *self, uint32_t task, uint32_t lane, double start_s, uint32_t *placed)
{
    task_state *state = &self->tasks[task];
    state->lane = lane;
    state->time_s = hr_map_times(self->problem, task)[lane];
    state->visited = self->sweep;
    self->lanes[lane].free_s = state->path_s[self->side] = start_s + state->time_s;
    self->makespan_s = hr_larger(self->makespan_s, start_s + state->time_s);
    self->order[(*placed)++] = task;
}

/* Lets the next task on the lane go first, if it is ready and that is better. */
static void overtake_try(search *self, uint32_t task, uint32_t *placed)
{
    int side = self->side;
    task_state *state = &self->tasks[task];
    uint32_t rival = state->next, lane = state->lane;
    if (rival == self->problem->tasks)
        return;
    HR_EACH_EDGE (edge, self->problem, side, rival)
        if (self->tasks[edge->task].visited != self->sweep)
            return;
    uint32_t pair[] = {task, rival};
    double start_s[2], after_s[2], path_s[2];
    double rest_s = self->tasks[self->tasks[rival].next].path_s[!side];
    for (int i = 0; i < 2; i++) {
        start_s[i] = hr_larger(self->lanes[lane].free_s, neighbours_s(self, side, pair[i], lane));
        after_s[i] = neighbours_s(self, !side, pair[i], lane);
    }
    for (int i = 0; i < 2; i++) {
        double end_s = start_s[i] + self->tasks[pair[i]].time_s;
        path_s[i] = hr_larger(end_s + after_s[i], hr_larger(end_s, start_s[!i]) +
                                                      self->tasks[pair[!i]].time_s +
                                                      hr_larger(after_s[!i], rest_s));
    }
    if (path_cost(self, path_s[1]) - path_cost(self, path_s[0]) >
        self->noise_s * (uniform(self) - 0.5) / 2)
        return;
    state->next = self->tasks[rival].next;
    task_place(self, rival, lane, start_s[1], placed);
}

static void task_visit(search *self, uint32_t task, uint32_t *placed)
{
    int side = self->side;
    const double *time_s = hr_map_times(self->problem, task);
    uint32_t home = self->tasks[task].lane, best = home, lanes = self->problem->lanes;
    self->lanes[home].ahead_s = self->tasks[self->tasks[task].next].path_s[!side];
    double before_s = neighbours_least_s(self, side, task);
    double after_s = neighbours_least_s(self, !side, task);
    double best_cost = INFINITY, best_start_s = 0;
    for (uint32_t i = 0, at = home; i < lanes; i++, at = at + 1 < lanes ? at + 1 : 0) {
        const lane_state *lane = &self->lanes[at];
        double cost = lane->price * time_s[at];
        double least_s =
            hr_larger(before_s, lane->free_s) + time_s[at] + hr_larger(after_s, lane->ahead_s);
        if (!(cost + path_cost(self, least_s) < best_cost))
            continue;
        double start_s = hr_larger(lane->free_s, neighbours_s(self, side, task, at));
        double rest_s = hr_larger(lane->ahead_s, neighbours_s(self, !side, task, at));
        double noise = uniform(self);
        noise = self->has_rare_jolts ? noise * noise * noise * noise : noise;
        cost += path_cost(self, start_s + time_s[at] + rest_s) + self->noise_s * noise;
        if (cost < best_cost) {
            best_cost = cost;
            best_start_s = start_s;
            best = at;
        }
    }
    task_place(self, task, best, best_start_s, placed);
}

static void sweep_make(search *self)
{
    order_shuffle(self);
    self->sweep++;
    self->makespan_s = 0;
    for (uint32_t i = 0, placed = 0; i < self->problem->tasks; i++) {
        uint32_t task = self->sorted[i];
        if (self->tasks[task].visited == self->sweep)
            continue;
        overtake_try(self, task, &placed);
        task_visit(self, task, &placed);
    }
}

static search search_create(const hr_map_problem *problem, const hr_schedule *from)
{
    uint32_t count = problem->tasks;
    search self = {.problem = problem,
                   .tasks = hr_allocate(count + 1, sizeof(task_state)),
                   .lanes = hr_allocate(problem->lanes, sizeof(lane_state)),
                   .order = hr_schedule_order(problem, from),
                   .sorted = hr_allocate(count, sizeof(uint32_t)),
                   .counts = hr_allocate(2 * count + 2, sizeof(uint32_t)),
                   .side = HR_MAP_BEFORE,
                   .makespan_s = from->makespan_s};
    for (uint32_t task = 0; task < count; task++)
        self.tasks[task] = (task_state){.path_s = {hr_schedule_end_s(problem, from, task),
                                                   from->makespan_s - from->start_s[task]},
                                        .time_s = hr_map_times(problem, task)[from->lane[task]],
                                        .lane = from->lane[task]};
    return self;
}

static void search_free(search *self)
{
    free(self->tasks);
    free(self->lanes);
    free(self->order);
    free(self->sorted);
    free(self->counts);
}

static void schedule_keep(search *self, hr_schedule *best)
{
    uint32_t count = self->problem->tasks;
    for (uint32_t i = 0; i < count; i++) {
        best->lane[i] = self->tasks[i].lane;
        self->sorted[i] = self->order[self->side == HR_MAP_BEFORE ? i : count - 1 - i];
    }
    hr_schedule_time(self->problem, self->sorted, best);
}

uint64_t hr_map_anneal(const hr_map_problem *problem, const hr_map_bounds *bounds,
                       hr_map_cooling cooling, uint32_t seed, hr_map_effort effort,
                       hr_schedule *best)
{
    /* The fuller the lanes are, the more it matters that each task runs where it is cheap. */
    double crowding = bounds->work_s / bounds->path_s,
           load_weight = fmin(1.5, 0.15 + 0.25 * crowding);
    const struct {
        double load_weight, first_noise, last_noise;
    } coolings[HR_MAP_COOLINGS] = {
        [HR_MAP_WARM] = {load_weight, 0.6 + 1.5 * load_weight, 0.25},
        [HR_MAP_COLD] = {fmin(8, 2 * load_weight + 0.1 * crowding), 0.4, 0.05},
        [HR_MAP_JOLTING] = {load_weight, 2, 0.6}};
    double hot = coolings[cooling].first_noise, cold = coolings[cooling].last_noise;
    search self = search_create(problem, best);
    self.seed = seed;
    self.has_rare_jolts = cooling == HR_MAP_JOLTING;
    for (uint32_t lane = 0; lane < problem->lanes; lane++)
        self.lanes[lane].price =
            coolings[cooling].load_weight * bounds->price[lane] * problem->lanes;
    double sweep_steps = (60.0 + 4 * problem->lanes) * problem->tasks +
                         20.0 * problem->first[HR_MAP_BEFORE][problem->tasks];
    double start_s = hr_clock_s();
    for (double done = 0; done < 1 && best->makespan_s > bounds->makespan_s * (1 + 1e-10);) {
        self.noise_s = bounds->typical_s * (hot + (cold - hot) * done);
        self.target_s = best->makespan_s - 4 * bounds->typical_s;
        sweep_make(&self);
        if (self.makespan_s < best->makespan_s * (1 - 1e-10))
            schedule_keep(&self, best);
        double now_s = hr_clock_s();
        done = now_s >= effort.deadline_s ? 1
                                          : fmax(self.sweep * sweep_steps / effort.steps,
                                                 (now_s - start_s) / (effort.deadline_s - start_s));
    }
    search_free(&self);
    return self.sweep;
}
