#include "profile/callee_times.h"

#include "base/bisect.h"
#include "base/sort.h"
#include "recording/source.h"

#include <math.h>

/* A core looks some 500 instructions ahead, which take about this long. */
static const double lookahead_s = 40e-9;

enum { MOST_CALLERS = 4 };

/* A function that is on the path twice, as in a recursion, gets the time once; the leaf's never. */
static void leaf_add(hr_callee_times *times, const hr_recording *recording,
                     const hr_path_node *leaf)
{
    const hr_symbol *seen[MOST_CALLERS + 1] = {
        hr_symbol_at(recording, leaf->module, leaf->address)};
    const hr_path_node *node = leaf;
    for (size_t depth = 1; depth <= MOST_CALLERS && node->parent != HR_NO_PATH; depth++) {
        node = &recording->paths.items[node->parent];
        seen[depth] = hr_symbol_at(recording, node->module, node->address);
        size_t first = 0;
        while (seen[first] != seen[depth])
            first++;
        if (first == depth)
            HR_PUSH(*times,
                    (hr_callee_time){node->module, node->address, (double)leaf->time_ns / 1e9});
    }
}

static void time_add(hr_callee_time *sum, const hr_callee_time *part)
{
    sum->time_s += part->time_s;
}

hr_callee_times hr_callee_times_find(const hr_recording *recording)
{
    hr_callee_times times = {0};
    HR_EACH (node, recording->paths)
        if (node->kind <= HR_TIME_NATIVE)
            leaf_add(&times, recording, node);
    HR_SORT_SUM(call, times, time_add, call->module, call->address);
    return times;
}

double hr_callee_overlap_s(const hr_callee_times *times, const hr_block *block)
{
    const hr_callee_time *calls = times->items;
    size_t at = HR_BISECT(i, times->count,
                          calls[i].module < block->module || (calls[i].module == block->module &&
                                                              calls[i].address < block->address));
    double overlap_s = 0;
    for (; at < times->count && calls[at].module == block->module &&
           calls[at].address < block->address + block->length;
         at++)
        overlap_s += fmin(calls[at].time_s, (double)block->count * lookahead_s);
    return overlap_s;
}
