#include "profile/parallel/windows.h"

#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double slot_ns, start_ns, end_ns;
} gap;

typedef HR_ARRAY(gap) gap_list;

static void gaps_add(gap_list *gaps, const hr_trace_process *process, double origin_ns)
{
    hr_trace_clock clock = process->clock;
    clock.ns -= origin_ns;
    if (process->cut_ticks && !process->gaps.count)
        HR_PUSH(*gaps, (gap){0, hr_trace_ns(&clock, process->cut_ticks), INFINITY});
    HR_EACH (own, process->gaps)
        HR_PUSH(*gaps,
                (gap){hr_trace_ns(&clock, own->slot_ticks), hr_trace_ns(&clock, own->start_ticks),
                      own->end_ticks == HR_GAP_ENDLESS ? INFINITY
                                                       : hr_trace_ns(&clock, own->end_ticks)});
}

hr_windows hr_windows_find(const hr_trace *trace, double origin_ns, double length_ns)
{
    gap_list gaps = {0};
    HR_EACH (process, trace->processes)
        if (process->rank < trace->ranks && process->init_ticks)
            gaps_add(&gaps, process, origin_ns);
    HR_SORT_BY(each, gaps, (uint64_t)fmin(fmax(0, each->start_ns), 1e18));
    hr_windows windows = {0};
    double start_ns = 0;
    HR_EACH (next, gaps) {
        if (!(next->start_ns < length_ns) || !(next->end_ns > fmax(0, next->start_ns)))
            continue;
        if (next->start_ns > start_ns || !windows.count) {
            bool has_slot = next->slot_ns > start_ns && next->slot_ns < next->start_ns;
            HR_PUSH(windows, (hr_window){.start_ns = start_ns,
                                         .sample_ns = has_slot ? next->slot_ns : start_ns,
                                         .end_ns = fmax(start_ns, next->start_ns)});
        }
        start_ns = fmin(length_ns, fmax(start_ns, next->end_ns));
        windows.items[windows.count - 1].until_ns = start_ns;
    }
    if (windows.count && start_ns < length_ns)
        HR_PUSH(windows, (hr_window){.start_ns = start_ns,
                                     .sample_ns = INFINITY,
                                     .end_ns = length_ns,
                                     .until_ns = length_ns});
    free(gaps.items);
    return windows;
}
