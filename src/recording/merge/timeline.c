#include "recording/merge/timeline.h"

#include "base/sort.h"

#include <stdlib.h>

typedef struct {
    hr_clock_pair first, last;
    bool seen;
} readings;

static hr_trace_clock clock_make(readings span, hr_host host)
{
    double rate = 1 + (double)host.drift_ppb * 1e-9;
    bool passed = span.last.ticks > span.first.ticks && span.last.ns > span.first.ns;
    double ns_per_tick = passed ? (double)(span.last.ns - span.first.ns) /
                                      (double)(span.last.ticks - span.first.ticks)
                                : 1;
    return (hr_trace_clock){span.first.ticks,
                            (double)(int64_t)(span.first.ns - host.start_ns) * rate,
                            ns_per_tick * rate};
}

/* All processes of a host share its widest pair of readings, so that they agree exactly. */
static void clocks_set(hr_recording *recording)
{
    readings(*spans)[2] = hr_allocate(recording->hosts.count + 1, sizeof *spans);
    HR_EACH (process, recording->trace.processes) {
        const hr_events_process *record = process->record;
        readings *span = &spans[process->host][record->uses_tsc != 0];
        if (!span->seen || record->first.ns < span->first.ns)
            span->first = record->first;
        if (!span->seen || record->last.ns > span->last.ns)
            span->last = record->last;
        span->seen = true;
    }
    HR_EACH (process, recording->trace.processes)
        process->clock =
            clock_make(spans[process->host][process->record->uses_tsc != 0],
                       recording->hosts.count ? recording->hosts.items[process->host]
                                              : (hr_host){.start_ns = recording->run.start_ns});
    free(spans);
}

static double init_ns(const hr_trace_process *process)
{
    return hr_trace_ns(&process->clock, process->init_ticks);
}

static void first_job_keep(hr_trace *trace)
{
    const hr_trace_process *first = NULL;
    HR_EACH (process, trace->processes)
        if (process->rank != HR_NO_RANK && (!first || init_ns(process) < init_ns(first)))
            first = process;
    trace->ranks = first ? first->record->ranks : 0;
    uint32_t before = HR_NO_RANK;
    HR_EACH (process, trace->processes) {
        if (process->record->ranks != trace->ranks || process->rank == before)
            process->rank = HR_NO_RANK;
        else
            before = process->rank;
    }
}

void hr_timeline_settle(hr_recording *recording)
{
    clocks_set(recording);
    HR_SORT_BY(process, recording->trace.processes, process->rank, process->record->first.ns);
    first_job_keep(&recording->trace);
    HR_SORT_BY(process, recording->trace.processes, process->rank, process->record->first.ns);
}
