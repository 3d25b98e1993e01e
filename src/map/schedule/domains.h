/* What is still open at a node of branch and bound, and what follows from a limit on the makespan.
 * A lane closes to a task when the margins on both sides leave no room for its time. */
#ifndef HR_MAP_SCHEDULE_DOMAINS_H
#define HR_MAP_SCHEDULE_DOMAINS_H

#include "map/schedule/parts.h"

#include <math.h>

typedef struct {
    void *address; /* of eight bytes */
    uint64_t was;
} hr_map_change;

/* A choice of order between two tasks on one lane, as one of them sees it. */
typedef struct {
    uint32_t task;
    uint64_t next; /* in `orders`, or 0 */
} hr_map_order;

typedef struct {
    uint64_t open_lanes;
    uint32_t lane,
        previous_fixed; /* with one lane open: that, and the task fixed there before this one */
    uint64_t orders[HR_MAP_SIDES]; /* the tasks that its margin on that side passes to */
    bool is_stale[HR_MAP_SIDES];   /* that margin has not been passed on */
} hr_map_task_domain;

typedef struct {
    const hr_map_problem *problem;
    const hr_map_bounds *bounds;
    double limit_s;
    double *margin_s[HR_MAP_SIDES]; /* as in the bounds; INFINITY on a closed lane */
    hr_map_task_domain *tasks;
    uint64_t *last_fixed; /* by lane: a task, or HR_MAP_NONE */
    bool *is_lane_stale;
    HR_ARRAY(hr_map_order) orders;
    HR_ARRAY(hr_map_change) trail;
    bool has_failed, has_changed;
    uint32_t failed_task; /* the task that was left with no lane, or HR_MAP_NONE */
    double steps, steps_at_clock, deadline_s;
    double *arrival_s;
    hr_map_piece *pieces;
} hr_map_domains;

hr_map_domains hr_map_domains_create(const hr_map_problem *problem, const hr_map_bounds *bounds);
void hr_map_domains_free(hr_map_domains *self);

/* Forgets every choice. */
void hr_map_domains_reset(hr_map_domains *self, double limit_s);

void hr_map_domains_close(hr_map_domains *self, uint32_t task, uint32_t lane);

/* For two tasks that are fixed on one lane. */
void hr_map_domains_order(hr_map_domains *self, uint32_t first, uint32_t second);

/* Draws conclusions until none is left. False if no schedule is. Past the deadline it may stop
 * short, with `has_changed` still set. */
bool hr_map_domains_settle(hr_map_domains *self);

/* Goes back to a settled state, given the lengths that the trail and the orders had. */
void hr_map_domains_undo(hr_map_domains *self, size_t changes, size_t orders);

static inline size_t hr_map_cell(const hr_map_domains *domains, uint32_t task, uint32_t lane)
{
    return (size_t)task * domains->problem->lanes + lane;
}

/* The least makespan with a task on a lane. */
static inline double hr_map_through_s(const hr_map_domains *domains, size_t cell)
{
    return domains->margin_s[HR_MAP_BEFORE][cell] + domains->problem->time_s[cell] +
           domains->margin_s[HR_MAP_AFTER][cell];
}

/* The same with two tasks on one lane, `near` being the nearer to that side. */
static inline double hr_map_pair_s(const hr_map_domains *domains, int side, size_t near, size_t far)
{
    return domains->margin_s[side][near] + domains->problem->time_s[near] +
           domains->problem->time_s[far] + domains->margin_s[!side][far];
}

// NOLINTBEGIN(bugprone-macro-parentheses): a declarator
#define HR_EACH_FIXED(task, domains, lane)                                                         \
    for (uint32_t task = (uint32_t)(domains)->last_fixed[lane]; task != HR_MAP_NONE;               \
         task = (domains)->tasks[task].previous_fixed)
// NOLINTEND(bugprone-macro-parentheses)

#endif
