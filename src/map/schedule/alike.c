/* Lanes and tasks that could change places in any schedule. To miss some only costs time. */
#include "base/dictionary.h"
#include "map/schedule/parts.h"

#include <stdlib.h>

static bool are_twins(const hr_map_problem *problem, uint32_t a, uint32_t b)
{
    for (uint32_t task = 0; task < problem->tasks; task++)
        if (hr_map_times(problem, task)[a] != hr_map_times(problem, task)[b])
            return false;
    const hr_map_link *from_a = problem->links + (size_t)a * problem->lanes;
    const hr_map_link *from_b = problem->links + (size_t)b * problem->lanes;
    for (uint32_t to = 0; to < problem->lanes; to++)
        if (to != a && to != b &&
            (from_a[to].latency_s != from_b[to].latency_s ||
             from_a[to].s_per_byte != from_b[to].s_per_byte))
            return false;
    return true;
}

uint32_t *hr_map_twin_lanes(const hr_map_problem *problem)
{
    enum { MOST_COMPARED = 64 };
    uint32_t *twin = hr_allocate(problem->lanes, sizeof *twin);
    for (uint32_t lane = 0; lane < problem->lanes; lane++) {
        twin[lane] = lane;
        for (uint32_t back = 1; back <= lane && back <= MOST_COMPARED; back++)
            if (are_twins(problem, lane, lane - back)) {
                twin[lane] = twin[lane - back];
                break;
            }
    }
    return twin;
}

uint32_t *hr_map_alike_tasks(const hr_map_problem *problem)
{
    uint32_t *next = hr_allocate(problem->tasks, sizeof *next);
    hr_dictionary kinds = {0};
    HR_ARRAY(double) traits = {0};
    for (uint32_t task = 0; task < problem->tasks; task++, traits.count = 0) {
        HR_APPEND(traits, hr_map_times(problem, task), problem->lanes);
        for (int side = 0; side < HR_MAP_SIDES; side++)
            HR_EACH_EDGE (edge, problem, side, task)
                HR_APPEND(traits, ((double[]){side, edge->task, edge->bytes}), 3);
        uint32_t first =
            hr_dictionary_index(&kinds, traits.items, traits.count * sizeof(double), task);
        next[task] = task;
        next[task] = next[first];
        next[first] = task;
    }
    free(traits.items);
    hr_dictionary_free(&kinds);
    return next;
}
