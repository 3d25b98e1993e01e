/* Branch and bound. A node asks whether a task is on a lane, or which of two tasks on a lane comes
 * first. The tasks that have caused most dead ends are decided first, since that keeps the tree
 * small where a few of them settle the makespan. */
#include "base/clock.h"
#include "map/schedule/domains.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CHANGES = 1 << 24 };

typedef struct {
    uint32_t task, lane;
    uint32_t second; /* the task that it goes before; HR_MAP_NONE for a choice of lane */
    size_t changes, orders;
} choice;

struct hr_map_tree {
    hr_map_domains domains;
    HR_ARRAY(choice) path;
    double *activity, increment; /* by task; later failures count for more */
    uint32_t *twin;
    uint32_t *chosen; /* by lane: how many choices on the path put a task there */
    uint32_t *next_alike;
    uint64_t nodes;
    double steps_at_completion;
};

hr_map_tree *hr_map_tree_create(const hr_map_problem *problem, const hr_map_bounds *bounds)
{
    hr_map_tree *tree = hr_allocate(1, sizeof *tree);
    *tree = (hr_map_tree){.domains = hr_map_domains_create(problem, bounds),
                          .activity = hr_allocate(problem->tasks, sizeof(double)),
                          .increment = 1,
                          .next_alike = hr_map_alike_tasks(problem),
                          .twin = hr_map_twin_lanes(problem),
                          .chosen = hr_allocate(problem->lanes, sizeof(uint32_t))};
    return tree;
}

void hr_map_tree_free(hr_map_tree *tree)
{
    hr_map_domains_free(&tree->domains);
    free(tree->path.items);
    free(tree->activity);
    free(tree->twin);
    free(tree->next_alike);
    free(tree->chosen);
    free(tree);
}

uint64_t hr_map_tree_nodes(const hr_map_tree *tree)
{
    return tree->nodes;
}

static void activity_add(hr_map_tree *tree, uint32_t task)
{
    if (task != HR_MAP_NONE)
        tree->activity[task] += tree->increment;
    if (tree->increment < 1e100)
        return;
    for (uint32_t i = 0; i < tree->domains.problem->tasks; i++)
        tree->activity[i] /= tree->increment;
    tree->increment = 1;
}

typedef struct {
    choice what;
    double urgency;
} candidate;

/* `room_s` is the slack summed over the branches. */
static void candidate_weigh(const hr_map_tree *tree, candidate *best, choice what, double activity,
                            double room_s)
{
    double urgency = (activity + 0.1 * tree->increment) / (room_s + 1e-9 * tree->domains.limit_s);
    if (!(urgency <= best->urgency))
        *best = (candidate){what, urgency};
}

/* The lane of the best schedule so far comes first, and then the one with most slack. */
static void lanes_weigh(const hr_map_tree *tree, uint32_t task, const hr_schedule *guide,
                        candidate *best)
{
    const hr_map_domains *domains = &tree->domains;
    choice what = {.task = task, .second = HR_MAP_NONE};
    double least_s = INFINITY, room_s = 0;
    for (uint32_t lane = 0; lane < domains->problem->lanes; lane++) {
        double through_s = hr_map_through_s(domains, hr_map_cell(domains, task, lane));
        if (through_s == INFINITY)
            continue;
        room_s += hr_larger(0, domains->limit_s - through_s) + domains->bounds->typical_s / 2;
        through_s = lane == guide->lane[task] ? -1 : through_s;
        if (through_s < least_s) {
            least_s = through_s;
            what.lane = lane;
        }
    }
    candidate_weigh(tree, best, what, tree->activity[task], room_s);
}

/* Only tasks that overlap at their earliest starts need an order. */
static void orders_weigh(hr_map_tree *tree, uint32_t task, candidate *best)
{
    hr_map_domains *domains = &tree->domains;
    const double *start_s = domains->margin_s[HR_MAP_BEFORE], *time_s = domains->problem->time_s;
    uint32_t lane = domains->tasks[task].lane;
    size_t a = hr_map_cell(domains, task, lane);
    for (uint32_t other = domains->tasks[task].previous_fixed; other != HR_MAP_NONE;
         other = domains->tasks[other].previous_fixed) {
        size_t b = hr_map_cell(domains, other, lane);
        domains->steps += 2;
        if (start_s[a] + time_s[a] <= start_s[b] || start_s[b] + time_s[b] <= start_s[a])
            continue;
        double ahead_s = hr_map_pair_s(domains, HR_MAP_BEFORE, a, b);
        double behind_s = hr_map_pair_s(domains, HR_MAP_BEFORE, b, a);
        choice what = {.task = ahead_s <= behind_s ? task : other,
                       .lane = lane,
                       .second = ahead_s <= behind_s ? other : task};
        candidate_weigh(tree, best, what, hr_smaller(tree->activity[task], tree->activity[other]),
                        hr_larger(0, 2 * domains->limit_s - ahead_s - behind_s) +
                            domains->bounds->typical_s);
    }
}

/* False if nothing is left to choose. */
static bool branch_enter(hr_map_tree *tree, const hr_schedule *guide)
{
    hr_map_domains *domains = &tree->domains;
    candidate best = {.urgency = -1};
    for (uint32_t task = 0; task < domains->problem->tasks; task++)
        if (domains->tasks[task].open_lanes > 1)
            lanes_weigh(tree, task, guide, &best);
        else
            orders_weigh(tree, task, &best);
    domains->steps += 2.0 * domains->problem->tasks * domains->problem->lanes;
    if (best.urgency < 0)
        return false;
    choice what = best.what;
    what.changes = domains->trail.count;
    what.orders = domains->orders.count;
    HR_PUSH(tree->path, what);
    if (what.second != HR_MAP_NONE) {
        hr_map_domains_order(domains, what.task, what.second);
        return true;
    }
    tree->chosen[what.lane]++;
    for (uint32_t lane = 0; lane < domains->problem->lanes; lane++)
        if (lane != what.lane)
            hr_map_domains_close(domains, what.task, lane);
    return true;
}

/* Takes the last choice back, and makes the opposite one. What fails on a lane that no choice has
 * used fails on its unused twins too, and what fails for a task fails for its like. */
static void branch_refute(hr_map_tree *tree)
{
    hr_map_domains *domains = &tree->domains;
    choice what = tree->path.items[--tree->path.count];
    activity_add(tree, domains->failed_task);
    activity_add(tree, what.task);
    activity_add(tree, what.second);
    tree->increment *= 1.005;
    hr_map_domains_undo(domains, what.changes, what.orders);
    if (what.second != HR_MAP_NONE) {
        hr_map_domains_order(domains, what.second, what.task);
        return;
    }
    bool is_unused = --tree->chosen[what.lane] == 0;
    uint32_t task = what.task;
    do {
        bool is_open = domains->tasks[task].open_lanes > 1;
        for (uint32_t lane = 0; is_open && lane < domains->problem->lanes; lane++)
            if (lane == what.lane ||
                (is_unused && !tree->chosen[lane] && tree->twin[lane] == tree->twin[what.lane]))
                hr_map_domains_close(domains, task, lane);
    } while ((task = tree->next_alike[task]) != what.task);
}

static void leaf_take(const hr_map_domains *domains, hr_schedule *best)
{
    const hr_map_problem *problem = domains->problem;
    for (uint32_t task = 0; task < problem->tasks; task++) {
        best->lane[task] = domains->tasks[task].lane;
        best->start_s[task] =
            domains->margin_s[HR_MAP_BEFORE][hr_map_cell(domains, task, best->lane[task])];
    }
    uint32_t *order = hr_schedule_order(problem, best);
    hr_schedule_time(problem, order, best);
    free(order);
}

/* Once the tight tasks are decided, list scheduling within the node's margins often does the rest,
 * at a fraction of the cost of descending. */
static bool node_complete(hr_map_tree *tree, hr_schedule *best)
{
    hr_map_domains *domains = &tree->domains;
    const hr_map_problem *problem = domains->problem;
    double steps = (300.0 + 10 * problem->lanes) * problem->tasks;
    if (domains->steps < tree->steps_at_completion + 8 * steps)
        return false;
    tree->steps_at_completion = domains->steps += steps;
    hr_map_bounds narrowed = *domains->bounds;
    narrowed.margin_s[HR_MAP_AFTER] = domains->margin_s[HR_MAP_AFTER];
    uint32_t *order = hr_allocate(problem->tasks, sizeof *order);
    double *rest_s = hr_allocate(problem->tasks, sizeof *rest_s);
    for (uint32_t task = 0; task < problem->tasks; task++) {
        order[task] = problem->order[task];
        rest_s[task] = INFINITY;
        for (size_t at = hr_map_cell(domains, task, 0), end = at + problem->lanes; at < end; at++)
            rest_s[task] =
                hr_smaller(rest_s[task], narrowed.margin_s[HR_MAP_AFTER][at] + problem->time_s[at]);
    }
    hr_map_order_sort(order, problem->tasks, rest_s, true);
    double makespan_s = hr_map_list_try(
        problem, &narrowed,
        (hr_map_list){
            .order = order, .end_lane = problem->lanes, .lookahead = 1, .load_weight = 0.1},
        best);
    free(order);
    free(rest_s);
    return makespan_s <= domains->limit_s;
}

static hr_map_verdict node_visit(hr_map_tree *tree, hr_schedule *best)
{
    tree->nodes++;
    if (!hr_map_domains_settle(&tree->domains)) {
        if (!tree->path.count)
            return HR_MAP_IMPOSSIBLE;
        branch_refute(tree);
        return HR_MAP_UNDECIDED;
    }
    if (tree->domains.has_changed)
        return HR_MAP_UNDECIDED;
    if (node_complete(tree, best))
        return HR_MAP_FOUND;
    if (branch_enter(tree, best))
        return HR_MAP_UNDECIDED;
    leaf_take(&tree->domains, best);
    return HR_MAP_FOUND;
}

hr_map_verdict hr_map_tree_search(hr_map_tree *tree, double limit_s, hr_map_effort *effort,
                                  hr_schedule *best)
{
    hr_map_domains *domains = &tree->domains;
    hr_map_verdict verdict = HR_MAP_UNDECIDED;
    tree->path.count = 0;
    tree->steps_at_completion = 0;
    memset(tree->chosen, 0, domains->problem->lanes * sizeof *tree->chosen);
    hr_map_domains_reset(domains, limit_s);
    domains->deadline_s = effort->deadline_s;
    while (verdict == HR_MAP_UNDECIDED && domains->steps < effort->steps &&
           domains->trail.count < MOST_CHANGES && hr_clock_s() < effort->deadline_s)
        verdict = node_visit(tree, best);
    effort->steps -= domains->steps;
    return verdict;
}
