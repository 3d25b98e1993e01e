/* What the methods of hr_map_solve() share. */
#ifndef HR_MAP_SCHEDULE_PARTS_H
#define HR_MAP_SCHEDULE_PARTS_H

#include "map/schedule/map.h"

/* Without fmax()'s care for NAN, these are one instruction. */
static inline double hr_larger(double a, double b)
{
    return a > b ? a : b;
}

static inline double hr_smaller(double a, double b)
{
    return a < b ? a : b;
}

/* With a makespan of INFINITY. */
hr_schedule hr_schedule_create(const hr_map_problem *problem);
void hr_schedule_free(hr_schedule *schedule);

/* Starts each task on its lane as early as that order allows. */
void hr_schedule_time(const hr_map_problem *problem, const uint32_t *order, hr_schedule *schedule);

/* A stable sort by keys, which go by task and are not negative. */
void hr_map_order_sort(uint32_t *order, uint32_t tasks, const double *keys, bool falling);

/* What holds for every schedule. */
typedef struct {
    /* [task * lanes + lane]: the least time before it starts there, and after it ends. */
    double *margin_s[HR_MAP_SIDES];
    double *price;         /* of each lane's time; they sum to 1 */
    hr_map_link cheapest;  /* no link between two lanes beats either figure */
    bool has_one_link;     /* all are like it */
    double typical_s;      /* the mean over tasks of their least time */
    double path_s, work_s; /* lower bounds, from chains of tasks and from the lanes' load */
    double makespan_s;     /* the best of all the lower bounds */
    double grain_s;        /* the best makespan is a multiple of it, unless it is 0 */
} hr_map_bounds;

hr_map_bounds hr_map_bounds_find(const hr_map_problem *problem);
void hr_map_bounds_free(hr_map_bounds *bounds);

/* Given each task's least time. For free(). */
double *hr_map_prices_find(const hr_map_problem *problem, const double *least_s);

/* The greatest whole number of seconds that divides every time and transfer, or 0. */
double hr_map_grain_s(const hr_map_problem *problem, const hr_map_bounds *bounds);

/* Rounds a lower bound up to the grain. */
double hr_map_grain_round(const hr_map_bounds *bounds, double bound_s);

/* Raises a lower bound, given each task's least time. */
double hr_map_counting_bound(const hr_map_problem *problem, const hr_map_bounds *bounds,
                             const double *least_s, double bound_s);

/* For each lane, the earliest that `bytes` are there from a task with these margins. */
void hr_map_arrivals(const hr_map_problem *problem, const hr_map_bounds *bounds, uint32_t task,
                     const double *margin_s, double bytes, double *arrival_s);

typedef struct {
    double margin_s[HR_MAP_SIDES], work_s;
} hr_map_piece;

/* The least time for one lane to do these pieces, if it may interrupt them. Spoils them. */
double hr_map_pieces_bound(hr_map_piece *pieces, uint32_t count);

/* The piece of a task on the pool of all lanes, each weighted by its price. */
hr_map_piece hr_map_pooled_piece(const hr_map_problem *problem, const double *price,
                                 double *const margin_s[HR_MAP_SIDES], uint32_t task);

/* List scheduling. Each task in turn takes the lane, and the first gap there, with the least
 * end + lookahead x margin after + load_weight x priced time. HEFT has neither. */
typedef struct {
    const uint32_t *order;
    uint32_t first_lane, end_lane;
    double lookahead, load_weight;
} hr_map_list;

/* HEFT's order: by falling mean time to the end. For free(). */
uint32_t *hr_map_list_order(const hr_map_problem *problem);

/* Replaces `best` if the result is shorter. Returns the result's makespan. */
double hr_map_list_try(const hr_map_problem *problem, const hr_map_bounds *bounds, hr_map_list list,
                       hr_schedule *best);

/* Effort is counted in steps of about a nanosecond, so that a search repeats. */
typedef struct {
    double steps, deadline_s;
} hr_map_effort;

typedef enum { HR_MAP_WARM, HR_MAP_COLD, HR_MAP_JOLTING, HR_MAP_COOLINGS } hr_map_cooling;

/* Local search from `best`, which it replaces by anything shorter. Returns the sweeps made. */
uint64_t hr_map_anneal(const hr_map_problem *problem, const hr_map_bounds *bounds,
                       hr_map_cooling cooling, uint32_t seed, hr_map_effort effort,
                       hr_schedule *best);

/* For free(). By lane, the first that cannot be told from it; by task, the next in a ring of those
 * that cannot be told apart. */
uint32_t *hr_map_twin_lanes(const hr_map_problem *problem);
uint32_t *hr_map_alike_tasks(const hr_map_problem *problem);

/* Branch and bound. What it learns of the hard tasks lasts from one call to the next. */
typedef struct hr_map_tree hr_map_tree;
typedef enum { HR_MAP_FOUND, HR_MAP_IMPOSSIBLE, HR_MAP_UNDECIDED } hr_map_verdict;

hr_map_tree *hr_map_tree_create(const hr_map_problem *problem, const hr_map_bounds *bounds);
void hr_map_tree_free(hr_map_tree *tree);
uint64_t hr_map_tree_nodes(const hr_map_tree *tree);

/* Does a schedule end by `limit_s`? One that does replaces `best`. Takes its steps off `effort`. */
hr_map_verdict hr_map_tree_search(hr_map_tree *tree, double limit_s, hr_map_effort *effort,
                                  hr_schedule *best);

#endif
