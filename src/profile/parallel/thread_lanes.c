#include "profile/parallel/thread_lanes.h"

#include <math.h>
#include <stdlib.h>

/* A region is written when it ends, so one that holds others follows them and replaces them. */
static void part_add(hr_thread_lane *lane, hr_openmp_slice part, double grain_ns)
{
    while (lane->slices.count &&
           lane->slices.items[lane->slices.count - 1].start_ns >= part.start_ns)
        lane->slices.count--;
    hr_openmp_slice *last = lane->slices.count ? &lane->slices.items[lane->slices.count - 1] : NULL;
    part.start_ns = fmax(part.start_ns, last ? last->end_ns : 0);
    part.inside_ns = part.end_ns - part.start_ns;
    if (!(part.inside_ns > 0))
        return;
    if (last && part.end_ns - last->start_ns < grain_ns)
        *last = (hr_openmp_slice){last->start_ns, part.end_ns, last->inside_ns + part.inside_ns,
                                  last->regions + 1};
    else
        HR_PUSH(lane->slices, part);
}

static void lane_fill(hr_thread_lane *lane, uint32_t stream, double origin_ns, double grain_ns)
{
    const hr_trace_process *process = lane->process;
    hr_trace_clock clock = process->clock;
    clock.ns -= origin_ns;
    if (process->cut_ticks)
        lane->end_ns = fmax(0, fmin(lane->end_ns, hr_trace_ns(&clock, process->cut_ticks)));
    hr_event_cursor cursor = hr_trace_events(&process->threads.items[stream]);
    for (hr_event event; hr_event_decode(&cursor, &event);)
        if (event.kind == HR_EVENT_OMP_REGION)
            part_add(lane,
                     (hr_openmp_slice){hr_trace_ns(&clock, event.enter),
                                       fmin(lane->end_ns, hr_trace_ns(&clock, event.leave)), 0, 1},
                     grain_ns);
}

hr_thread_lanes hr_thread_lanes_create(const hr_recording *recording, const hr_parallel *parallel,
                                       const hr_openmp *openmp)
{
    hr_thread_lanes all = {
        .span_ns = 1e9 * (parallel->has_mpi ? parallel->traced_s : recording->run.wall_s)};
    /* Any two slices in a row span a grain. */
    double grain_ns = 2 * all.span_ns *
                      fmin((double)openmp->threads.count, HR_TIMELINE_MOST_LANES) /
                      HR_TIMELINE_MOST_SLICES;
    HR_EACH (thread, openmp->threads) {
        const hr_trace_process *process = &recording->trace.processes.items[thread->process];
        uint32_t ranks = recording->trace.ranks;
        if (thread->stream >= process->threads.count ||
            (parallel->has_mpi &&
             (process->rank >= ranks || !hr_timeline_has_lane(process->rank, ranks))) ||
            all.threads++ >= HR_TIMELINE_MOST_LANES)
            continue;
        hr_thread_lane lane = {process, thread->number, .end_ns = all.span_ns};
        lane_fill(&lane, thread->stream, parallel->origin_s * 1e9, grain_ns);
        HR_PUSH(all.lanes, lane);
    }
    return all;
}

void hr_thread_lanes_free(hr_thread_lanes *lanes)
{
    HR_EACH (lane, lanes->lanes)
        free(lane->slices.items);
    free(lanes->lanes.items);
    *lanes = (hr_thread_lanes){0};
}
