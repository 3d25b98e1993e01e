/* Which task goes where, and when: the shortest schedule of a graph of tasks on unlike machines.
 * A lane runs one task at a time, to its end. A machine is one lane, or several alike.
 *
 * solve.c shares the time among list.c, which gives a first schedule; anneal.c, which shortens it;
 * and tree.c, which proves it the best against the lower limits of bounds.c. */
#ifndef HR_MAP_SCHEDULE_MAP_H
#define HR_MAP_SCHEDULE_MAP_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

#define HR_MAP_NONE UINT32_MAX

/* A schedule run backwards is a schedule of the reversed graph, so most steps take either side. */
enum { HR_MAP_BEFORE, HR_MAP_AFTER, HR_MAP_SIDES };

typedef struct {
    uint32_t from, to;
    double bytes;
} hr_map_dependency;

typedef struct {
    uint32_t task;
    double bytes;
} hr_map_edge;

typedef struct {
    double latency_s, s_per_byte;
} hr_map_link;

/* It owns its arrays. */
typedef struct {
    uint32_t tasks, lanes; /* one of each at least */
    double *time_s;        /* [task * lanes + lane]; INFINITY where it cannot run, but not on all */
    hr_map_link *links;    /* [lane * lanes + lane]; symmetric, and zero within a machine */
    uint32_t *machine;     /* by lane; a machine's lanes are adjacent */

    /* Set by hr_map_problem_connect(). */
    uint32_t *first[HR_MAP_SIDES]; /* by task and one more, into edges */
    hr_map_edge *edges[HR_MAP_SIDES];
    uint32_t *order; /* each task after its predecessors */
} hr_map_problem;

// NOLINTBEGIN(bugprone-macro-parentheses): a declarator
#define HR_EACH_EDGE(edge, problem, side, of)                                                      \
    for (const hr_map_edge *                                                                       \
             edge = (problem)->edges[side] + (problem)->first[side][of],                           \
            *edge##_end = (problem)->edges[side] + (problem)->first[side][(of) + 1];               \
         edge < edge##_end; edge++)
// NOLINTEND(bugprone-macro-parentheses)

typedef HR_ARRAY(uint32_t) hr_map_tasks;

/* With times and links of zero, and a machine for each lane. */
hr_map_problem hr_map_problem_create(uint32_t tasks, uint32_t lanes);
void hr_map_problem_free(hr_map_problem *problem);

/* Returns the tasks of a cycle, each before the next, for free(); none if there is no cycle. */
hr_map_tasks hr_map_problem_connect(hr_map_problem *problem, const hr_map_dependency *dependencies,
                                    size_t count);

static inline double *hr_map_times(const hr_map_problem *problem, uint32_t task)
{
    return problem->time_s + (size_t)task * problem->lanes;
}

static inline double hr_map_transfer_s(const hr_map_problem *problem, uint32_t from_lane,
                                       uint32_t to_lane, double bytes)
{
    const hr_map_link *link = &problem->links[(size_t)from_lane * problem->lanes + to_lane];
    return link->latency_s + bytes * link->s_per_byte;
}

typedef struct {
    uint32_t *lane; /* by task */
    double *start_s;
    double makespan_s;
} hr_schedule;

static inline double hr_schedule_end_s(const hr_map_problem *problem, const hr_schedule *schedule,
                                       uint32_t task)
{
    return schedule->start_s[task] + hr_map_times(problem, task)[schedule->lane[task]];
}

/* The tasks by rising start, each after all that it waits for. For free(). */
uint32_t *hr_schedule_order(const hr_map_problem *problem, const hr_schedule *schedule);

/* By task, whether it is on one chain of waits that spans the schedule. For free(). */
bool *hr_schedule_critical(const hr_map_problem *problem, const hr_schedule *schedule);

typedef enum { HR_MAP_AUTO, HR_MAP_EXACT, HR_MAP_LOCAL, HR_MAP_HEFT, HR_MAP_METHODS } hr_map_method;
extern const char *const hr_map_method_names[HR_MAP_METHODS];

typedef struct {
    hr_schedule schedule;
    hr_map_method method;
    bool optimal;         /* no schedule is shorter by a part in 10^9 */
    double lower_bound_s; /* no schedule is shorter; the makespan if that is optimal */
    double heft_s;
    uint32_t single_machine; /* the best at running everything; HR_MAP_NONE if none can */
    double single_machine_s; /* else NAN */
    uint64_t nodes, sweeps;  /* of branch and bound, and of local search */
    double search_s;
} hr_mapping;

/* Stops at a proof or at the limit, but always finishes HEFT and the first bound. A search that
 * ends in a proof well before the limit gives the same schedule each time. */
hr_mapping hr_map_solve(const hr_map_problem *problem, hr_map_method method, double limit_s);
void hr_mapping_free(hr_mapping *mapping);

#endif
