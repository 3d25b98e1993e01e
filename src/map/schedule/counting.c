/* Lower bounds from things being whole: 9 tasks of a second on 4 lanes take 3 s, not 2.25. They
 * prove the schedule of a sweep of like jobs, and of times that were typed as round numbers. */
#include "map/schedule/parts.h"

#include <math.h>
#include <stdlib.h>

/* `least` has, for each lane, the least margins and time of any of the tasks. */
static bool can_fit(const hr_map_piece *least, uint32_t lanes, uint32_t tasks, double limit_s)
{
    double room = 0;
    for (const hr_map_piece *lane = least; lane < least + lanes && room < tasks; lane++) {
        double window_s = limit_s - lane->margin_s[HR_MAP_BEFORE] - lane->margin_s[HR_MAP_AFTER];
        if (window_s >= 0)
            room += lane->work_s > 0 ? floor(window_s / lane->work_s + 1e-11) : tasks;
    }
    return room >= tasks;
}

/* Takes the tasks from the longest down, and starts a new set where they have shrunk too far. */
static double sets_bound(const hr_map_problem *problem, const hr_map_bounds *bounds,
                         const uint32_t *order, const double *least_s, double shrinkage,
                         double bound_s)
{
    uint32_t lanes = problem->lanes;
    hr_map_piece *least = hr_allocate(lanes, sizeof *least);
    for (uint32_t i = 0, first = 0; i < problem->tasks; i++) {
        first = least_s[order[i]] < shrinkage * least_s[order[first]] ? i : first;
        for (size_t lane = 0, at = (size_t)order[i] * lanes; lane < lanes; lane++, at++) {
            if (first == i)
                least[lane] = (hr_map_piece){{INFINITY, INFINITY}, INFINITY};
            least[lane].work_s = hr_smaller(least[lane].work_s, problem->time_s[at]);
            for (int side = 0; side < HR_MAP_SIDES; side++)
                least[lane].margin_s[side] =
                    hr_smaller(least[lane].margin_s[side], bounds->margin_s[side][at]);
        }
        if (bound_s == 0 || can_fit(least, lanes, i + 1 - first, bound_s))
            continue;
        for (double step_s = bound_s; step_s > 1e-13 * bound_s;)
            if (can_fit(least, lanes, i + 1 - first, bound_s + step_s))
                step_s /= 2;
            else
                bound_s += step_s;
    }
    free(least);
    return bound_s;
}

double hr_map_counting_bound(const hr_map_problem *problem, const hr_map_bounds *bounds,
                             const double *least_s, double bound_s)
{
    uint32_t *order = hr_allocate(problem->tasks, sizeof *order);
    for (uint32_t task = 0; task < problem->tasks; task++)
        order[task] = task;
    hr_map_order_sort(order, problem->tasks, least_s, true);
    bound_s = sets_bound(problem, bounds, order, least_s, 0, bound_s);
    bound_s = sets_bound(problem, bounds, order, least_s, 0.95, bound_s);
    free(order);
    return bound_s;
}

/* Euclid's; NAN for a time that is not whole. */
static double common_divisor(double grain_s, double time_s)
{
    if (time_s == INFINITY || (grain_s == 1 && time_s == floor(time_s)))
        return grain_s;
    if (time_s != floor(time_s) || time_s > 1e9)
        return NAN;
    while (time_s > 0) {
        double rest_s = fmod(grain_s, time_s);
        grain_s = time_s;
        time_s = rest_s;
    }
    return grain_s;
}

double hr_map_grain_s(const hr_map_problem *problem, const hr_map_bounds *bounds)
{
    uint32_t edges = problem->first[HR_MAP_BEFORE][problem->tasks];
    double grain_s = edges && !bounds->has_one_link ? NAN : 0;
    for (size_t at = 0; at < (size_t)problem->tasks * problem->lanes && !isnan(grain_s); at++)
        grain_s = common_divisor(grain_s, problem->time_s[at]);
    for (uint32_t at = 0; at < edges && problem->lanes > 1 && !isnan(grain_s); at++)
        grain_s = common_divisor(
            grain_s, hr_map_transfer_s(problem, 0, 1, problem->edges[HR_MAP_BEFORE][at].bytes));
    return isnan(grain_s) ? 0 : grain_s;
}

double hr_map_grain_round(const hr_map_bounds *bounds, double bound_s)
{
    return bounds->grain_s > 0 ? bounds->grain_s * ceil(bound_s * (1 - 1e-10) / bounds->grain_s)
                               : bound_s;
}
