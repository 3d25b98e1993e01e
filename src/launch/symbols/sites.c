/* Names the sites of events, by treating them as samples. */
#include "launch/symbols/symbolize.h"

#include "base/sort.h"

#include <stdlib.h>

/* The time in an MPI call decides whether its line is worth reading. */
static void call_times_add(const hr_trace_process *process, hr_sample *by_site)
{
    HR_EACH (thread, process->threads) {
        for (size_t i = 0; i < thread->tally_count; i++) {
            const hr_event_tally *tally = &thread->tallies[i];
            uint32_t site = hr_trace_site(process, tally->site);
            if (by_site && site != HR_NO_SITE && hr_event_is_mpi_call(tally->kind))
                by_site[site].time_ns +=
                    (uint64_t)((double)tally->sums[HR_SUM_TICKS] * process->clock.ns_per_tick);
        }
    }
}

void hr_symbolize_with_sites(hr_recording *recording)
{
    __typeof__(recording->samples) real = recording->samples;
    if (recording->sites.count > 0) {
        recording->samples = (__typeof__(real)){0};
        HR_EACH (site, recording->sites)
            HR_PUSH(recording->samples,
                    (hr_sample){.module = site->module, .address = site->address});
        HR_EACH (process, recording->trace.processes)
            call_times_add(process, recording->samples.items);
        if (real.count > 0)
            HR_APPEND(recording->samples, real.items, real.count);
        HR_SORT_BY(sample, recording->samples, sample->module, sample->address);
    }
    hr_symbolize(recording);
    if (recording->sites.count > 0)
        free(recording->samples.items);
    recording->samples = real;
}
