#include "base/keyed.h"
#include "base/sort.h"
#include "map/schedule/parts.h"

#include <math.h>
#include <stdlib.h>

hr_map_problem hr_map_problem_create(uint32_t tasks, uint32_t lanes)
{
    hr_map_problem problem = {.tasks = tasks,
                              .lanes = lanes,
                              .time_s = hr_allocate((size_t)tasks * lanes, sizeof(double)),
                              .links = hr_allocate((size_t)lanes * lanes, sizeof(hr_map_link)),
                              .machine = hr_allocate(lanes, sizeof(uint32_t))};
    for (uint32_t lane = 0; lane < lanes; lane++)
        problem.machine[lane] = lane;
    return problem;
}

void hr_map_problem_free(hr_map_problem *problem)
{
    free(problem->time_s);
    free(problem->links);
    free(problem->machine);
    free(problem->order);
    for (int side = 0; side < HR_MAP_SIDES; side++) {
        free(problem->first[side]);
        free(problem->edges[side]);
    }
    *problem = (hr_map_problem){0};
}

static void side_index(hr_map_problem *problem, int side, const hr_map_dependency *dependencies,
                       size_t count)
{
    uint32_t *first = problem->first[side] = hr_allocate(problem->tasks + 2, sizeof *first);
    problem->edges[side] = hr_allocate(count, sizeof(hr_map_edge));
    for (size_t i = 0; i < count; i++)
        first[2 + (side == HR_MAP_BEFORE ? dependencies[i].to : dependencies[i].from)]++;
    for (uint32_t task = 0; task < problem->tasks; task++)
        first[task + 2] += first[task + 1];
    for (size_t i = 0; i < count; i++) {
        uint32_t ends[] = {dependencies[i].to, dependencies[i].from};
        problem->edges[side][first[1 + ends[side]]++] =
            (hr_map_edge){ends[!side], dependencies[i].bytes};
    }
}

/* Each task that still waits has a predecessor that does, so a walk back comes to go round. */
static hr_map_tasks cycle_find(const hr_map_problem *problem, const uint32_t *waits)
{
    uint32_t *back = hr_allocate(problem->tasks, sizeof *back), at = 0;
    for (uint32_t task = 0; task < problem->tasks; task++)
        HR_EACH_EDGE (edge, problem, HR_MAP_BEFORE, task)
            if (waits[edge->task])
                at = back[task] = edge->task;
    for (uint32_t step = 0; step < problem->tasks; step++)
        at = back[at];
    uint32_t length = 1, lowest = at;
    for (uint32_t task = back[at]; task != at; task = back[task], length++)
        lowest = task < lowest ? task : lowest;
    hr_map_tasks cycle = {hr_allocate(length, sizeof(uint32_t)), length, length};
    for (at = back[lowest]; length > 0; at = back[at])
        cycle.items[--length] = at;
    free(back);
    return cycle;
}

hr_map_tasks hr_map_problem_connect(hr_map_problem *problem, const hr_map_dependency *dependencies,
                                    size_t count)
{
    for (int side = 0; side < HR_MAP_SIDES; side++)
        side_index(problem, side, dependencies, count);
    uint32_t *order = problem->order = hr_allocate(problem->tasks, sizeof *order), ordered = 0;
    uint32_t *waits = hr_allocate(problem->tasks, sizeof *waits);
    for (uint32_t task = 0; task < problem->tasks; task++) {
        waits[task] = problem->first[HR_MAP_BEFORE][task + 1] - problem->first[HR_MAP_BEFORE][task];
        if (!waits[task])
            order[ordered++] = task;
    }
    for (uint32_t i = 0; i < ordered; i++)
        HR_EACH_EDGE (edge, problem, HR_MAP_AFTER, order[i])
            if (--waits[edge->task] == 0)
                order[ordered++] = edge->task;
    hr_map_tasks cycle = ordered < problem->tasks ? cycle_find(problem, waits) : (hr_map_tasks){0};
    free(waits);
    return cycle;
}

void hr_map_order_sort(uint32_t *order, uint32_t tasks, const double *keys, bool falling)
{
    HR_SORT_ITEMS(task, order, tasks,
                  falling ? hr_sort_falling(keys[*task]) : hr_sort_rising(keys[*task]));
}

uint32_t *hr_schedule_order(const hr_map_problem *problem, const hr_schedule *schedule)
{
    uint32_t *order = hr_allocate(problem->tasks, sizeof *order);
    double *end_s = hr_allocate(problem->tasks, sizeof *end_s);
    for (uint32_t task = 0; task < problem->tasks; task++) {
        order[task] = problem->order[task];
        end_s[task] = hr_schedule_end_s(problem, schedule, task);
    }
    hr_map_order_sort(order, problem->tasks, end_s, false); /* for tasks that take no time */
    hr_map_order_sort(order, problem->tasks, schedule->start_s, false);
    free(end_s);
    return order;
}

hr_schedule hr_schedule_create(const hr_map_problem *problem)
{
    return (hr_schedule){hr_allocate(problem->tasks, sizeof(uint32_t)),
                         hr_allocate(problem->tasks, sizeof(double)), INFINITY};
}

void hr_schedule_free(hr_schedule *schedule)
{
    free(schedule->lane);
    free(schedule->start_s);
}

void hr_schedule_time(const hr_map_problem *problem, const uint32_t *order, hr_schedule *schedule)
{
    double *free_s = hr_allocate(problem->lanes, sizeof *free_s);
    schedule->makespan_s = 0;
    for (uint32_t i = 0; i < problem->tasks; i++) {
        uint32_t task = order[i], lane = schedule->lane[task];
        double start_s = free_s[lane];
        HR_EACH_EDGE (edge, problem, HR_MAP_BEFORE, task)
            start_s = hr_larger(start_s, hr_schedule_end_s(problem, schedule, edge->task) +
                                             hr_map_transfer_s(problem, schedule->lane[edge->task],
                                                               lane, edge->bytes));
        schedule->start_s[task] = start_s;
        free_s[lane] = hr_schedule_end_s(problem, schedule, task);
        schedule->makespan_s = hr_larger(schedule->makespan_s, free_s[lane]);
    }
    free(free_s);
}

bool *hr_schedule_critical(const hr_map_problem *problem, const hr_schedule *schedule)
{
    bool *is_critical = hr_allocate(problem->tasks, sizeof *is_critical);
    uint32_t *order = hr_schedule_order(problem, schedule);
    uint32_t waiter = HR_MAP_NONE, sender = HR_MAP_NONE;
    for (uint32_t i = problem->tasks; i-- > 0;) {
        uint32_t task = order[i];
        double end_s = hr_schedule_end_s(problem, schedule, task);
        bool is_next = waiter == HR_MAP_NONE ? end_s >= schedule->makespan_s
                                             : schedule->lane[task] == schedule->lane[waiter];
        if (sender != HR_MAP_NONE ? task != sender : !is_next)
            continue;
        is_critical[waiter = task] = true;
        sender = HR_MAP_NONE;
        HR_EACH_EDGE (edge, problem, HR_MAP_BEFORE, task)
            if (hr_schedule_end_s(problem, schedule, edge->task) +
                    hr_map_transfer_s(problem, schedule->lane[edge->task], schedule->lane[task],
                                      edge->bytes) >=
                schedule->start_s[task])
                sender = edge->task;
    }
    free(order);
    return is_critical;
}
