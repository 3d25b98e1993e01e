/* Shares the time out among the methods. */
#include "base/clock.h"
#include "map/schedule/parts.h"

#include <math.h>
#include <stdlib.h>

const char *const hr_map_method_names[HR_MAP_METHODS] = {"auto", "exact", "local", "heft"};

static const double precision = 1e-9;

typedef struct {
    const hr_map_problem *problem;
    hr_map_bounds bounds;
    hr_mapping result;
    hr_map_tree *tree;
    hr_map_cooling cooling;
    double deadline_s;
} solver;

static bool is_proved(const hr_mapping *result)
{
    return result->lower_bound_s >= result->schedule.makespan_s * (1 - precision);
}

static bool is_over(const solver *self)
{
    return is_proved(&self->result) || hr_clock_s() >= self->deadline_s;
}

/* A machine of several lanes gets HEFT's schedule on them. */
static void single_machine_find(solver *self, const uint32_t *order, hr_schedule *best)
{
    const hr_map_problem *problem = self->problem;
    double *sum_s = hr_allocate(problem->lanes, sizeof *sum_s), least_s = INFINITY;
    for (uint32_t task = 0; task < problem->tasks; task++)
        for (uint32_t lane = 0; lane < problem->lanes; lane++)
            sum_s[lane] += hr_map_times(problem, task)[lane];
    for (uint32_t lane = 0, end = 0; lane < problem->lanes; lane = end) {
        while (end < problem->lanes && problem->machine[end] == problem->machine[lane])
            end++;
        if (!(sum_s[lane] / (end - lane) < least_s))
            continue;
        double time_s =
            end - lane == 1 && sum_s[lane] >= best->makespan_s
                ? sum_s[lane]
                : hr_map_list_try(
                      problem, &self->bounds,
                      (hr_map_list){.order = order, .first_lane = lane, .end_lane = end}, best);
        if (time_s < least_s) {
            self->result.single_machine_s = least_s = time_s;
            self->result.single_machine = problem->machine[lane];
        }
    }
    free(sum_s);
}

static void lists_try(solver *self)
{
    static const struct {
        double lookahead, load_weight;
    } variants[] = {{1, 1}, {0, 16}, {1, 0}, {0, 4}};
    hr_mapping *result = &self->result;
    uint32_t *order = hr_map_list_order(self->problem);
    hr_map_list list = {.order = order, .end_lane = self->problem->lanes};
    result->heft_s = hr_map_list_try(self->problem, &self->bounds, list, &result->schedule);
    hr_schedule unused = {0};
    single_machine_find(self, order, result->method == HR_MAP_HEFT ? &unused : &result->schedule);
    for (size_t i = 0; i < HR_LENGTH(variants) && result->method != HR_MAP_HEFT && !is_over(self);
         i++) {
        list.lookahead = variants[i].lookahead;
        list.load_weight = variants[i].load_weight;
        hr_map_list_try(self->problem, &self->bounds, list, &result->schedule);
    }
    free(order);
}

static hr_map_verdict limit_try(solver *self, double limit_s, hr_map_effort *effort)
{
    if (!self->tree)
        self->tree = hr_map_tree_create(self->problem, &self->bounds);
    hr_map_verdict verdict =
        hr_map_tree_search(self->tree, limit_s, effort, &self->result.schedule);
    if (verdict == HR_MAP_IMPOSSIBLE)
        self->result.lower_bound_s =
            fmax(self->result.lower_bound_s, hr_map_grain_round(&self->bounds, limit_s));
    return verdict;
}

/* Asks for anything shorter than the best, until there is none. */
static void schedule_shorten(solver *self, double steps)
{
    hr_map_effort effort = {steps, self->deadline_s};
    for (hr_map_verdict verdict = HR_MAP_FOUND; verdict == HR_MAP_FOUND && !is_over(self);) {
        double best_s = self->result.schedule.makespan_s;
        double limit_s = fmin(best_s * (1 - precision), best_s - 0.99 * self->bounds.grain_s);
        verdict = limit_try(self, limit_s, &effort);
        if (verdict == HR_MAP_IMPOSSIBLE)
            self->result.lower_bound_s = best_s;
    }
}

/* Bisects for the longest limit that can be refuted with this effort. */
static void bound_raise(solver *self, double steps)
{
    enum { TRIALS = 4 };
    double hard_s = self->result.schedule.makespan_s;
    for (int trial = 0; trial < TRIALS && !is_over(self); trial++) {
        hard_s = fmin(hard_s, self->result.schedule.makespan_s);
        double limit_s = self->result.lower_bound_s + 0.3 * (hard_s - self->result.lower_bound_s);
        hr_map_effort effort = {steps / TRIALS, self->deadline_s};
        if (limit_try(self, limit_s, &effort) == HR_MAP_UNDECIDED)
            hard_s = limit_s;
    }
}

/* A cooling schedule is kept for as long as it shortens the schedule. */
static void schedule_anneal(solver *self, uint32_t round, double steps)
{
    hr_mapping *result = &self->result;
    for (uint32_t turn = 0; turn < 2 && !is_over(self); turn++) {
        double was_s = result->schedule.makespan_s;
        result->sweeps +=
            hr_map_anneal(self->problem, &self->bounds, self->cooling, 2 * round + turn,
                          (hr_map_effort){steps / 2, self->deadline_s}, &result->schedule);
        if (result->schedule.makespan_s == was_s)
            self->cooling = (self->cooling + 1) % HR_MAP_COOLINGS;
    }
}

/* Rounds of doubling effort, so that an easy case ends early and a hard one loses little. The tree
 * does best where chains of tasks set the makespan, and local search where the lanes are full. */
static void rounds_run(solver *self)
{
    enum { SMALL_TASKS = 64, MOST_TREE_TASKS = 5000 };
    const hr_map_problem *problem = self->problem;
    double crowding = self->bounds.work_s / self->bounds.path_s;
    double tree_share = crowding < 1 || problem->tasks <= SMALL_TASKS ? 1 : 0.1;
    if (self->result.method == HR_MAP_EXACT)
        tree_share = 1;
    else if (self->result.method == HR_MAP_LOCAL || problem->tasks > MOST_TREE_TASKS)
        tree_share = 0;
    double steps = (2000.0 + 100 * problem->lanes) * problem->tasks;
    for (uint32_t round = 0; !is_over(self); round++, steps *= 2) {
        if (self->result.method != HR_MAP_EXACT)
            schedule_anneal(self, round, crowding < 0.5 ? steps / 8 : steps);
        if (tree_share > 0) {
            schedule_shorten(self, tree_share * steps);
            bound_raise(self, tree_share * steps / 2);
        }
    }
}

hr_mapping hr_map_solve(const hr_map_problem *problem, hr_map_method method, double limit_s)
{
    double start_s = hr_clock_s();
    solver self = {.problem = problem,
                   .bounds = hr_map_bounds_find(problem),
                   .result = {.schedule = hr_schedule_create(problem),
                              .method = method,
                              .single_machine = HR_MAP_NONE,
                              .single_machine_s = NAN},
                   .deadline_s = start_s + limit_s};
    hr_mapping *result = &self.result;
    result->lower_bound_s = self.bounds.makespan_s;
    lists_try(&self);
    if (method != HR_MAP_HEFT)
        rounds_run(&self);
    result->optimal = is_proved(result);
    if (result->optimal)
        result->lower_bound_s = result->schedule.makespan_s;
    if (self.tree) {
        result->nodes = hr_map_tree_nodes(self.tree);
        hr_map_tree_free(self.tree);
    }
    hr_map_bounds_free(&self.bounds);
    result->search_s = hr_clock_s() - start_s;
    return *result;
}

void hr_mapping_free(hr_mapping *mapping)
{
    hr_schedule_free(&mapping->schedule);
}
