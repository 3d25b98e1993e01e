#include "recording/merge/job.h"

#include "base/keyed.h"
#include "recording/merge/clock_offsets.h"
#include "recording/merge/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Containers may share a name and not a clock. */
static bool is_host_of(const hr_host *host, const hr_run *run, uint64_t start_ns)
{
    const int64_t same_clock_ns = 500000000;
    return strcmp(host->name, run->host) == 0 &&
           llabs((int64_t)(start_ns - host->start_ns)) < same_clock_ns;
}

void hr_job_hosts_find(hr_rank_runs *runs, hr_recording *recording)
{
    const hr_run *first = &runs->items[0].run;
    HR_EACH (rank, *runs) {
        double later_ns =
            fmax(-1e18, fmin(1e18, (rank->run.start_unix_s - first->start_unix_s) * 1e9));
        uint64_t start_ns = rank->run.start_ns - (uint64_t)(int64_t)later_ns;
        size_t host = recording->hosts.count;
        while (host > 0 && !is_host_of(&recording->hosts.items[host - 1], &rank->run, start_ns))
            host--;
        if (host == 0) {
            uint64_t error_ns = rank == runs->items ? 0 : HR_UNKNOWN_ERROR;
            HR_PUSH(recording->hosts,
                    (hr_host){hr_string_copy(rank->run.host), start_ns, 0, error_ns});
            host = recording->hosts.count;
        }
        rank->host = (uint32_t)host - 1;
    }
}

/* From a host's clock to nanoseconds since its start_ns, at the first host's rate. */
static int64_t since_start_ns(const hr_host *host, uint64_t ns)
{
    int64_t passed = (int64_t)(ns - host->start_ns);
    return passed + (int64_t)((double)passed * 1e-9 * (double)host->drift_ppb);
}

/* The job starts with its earliest rank. */
static void start_set(const hr_rank_runs *runs, hr_recording *recording)
{
    int64_t earliest_ns = 0;
    HR_EACH (rank, *runs) {
        int64_t ns = since_start_ns(&recording->hosts.items[rank->host], rank->run.start_ns);
        earliest_ns = ns < earliest_ns ? ns : earliest_ns;
    }
    HR_EACH (host, recording->hosts)
        host->start_ns +=
            (uint64_t)(int64_t)((double)earliest_ns / (1 + 1e-9 * (double)host->drift_ppb));
    hr_run *run = &recording->run;
    run->start_ns = recording->hosts.items[0].start_ns;
    run->start_unix_s = runs->items[0].run.start_unix_s + (double)earliest_ns * 1e-9;
    HR_EACH (thread, recording->threads) {
        const hr_host *host =
            &recording->hosts.items[recording->placements.items[thread->process].host];
        thread->start_ns = run->start_ns + (uint64_t)since_start_ns(host, thread->start_ns);
        if (thread->end_ns)
            thread->end_ns = run->start_ns + (uint64_t)since_start_ns(host, thread->end_ns);
    }
}

static double end_s(const hr_recording *recording, const hr_rank_run *rank)
{
    const hr_host *host = &recording->hosts.items[rank->host];
    return fmax(0, (double)since_start_ns(host, rank->run.start_ns) * 1e-9) + rank->run.wall_s;
}

/* The first rank to fail is the likely cause, and the others failed because of it. A rank whose
 * launcher was killed too has no known end, and comes last. */
static void failures_note(const hr_rank_runs *runs, hr_recording *recording)
{
    hr_run *run = &recording->run;
    hr_keyed_array failures = {0};
    HR_EACH (rank, *runs)
        if (!rank->seen_to_end || rank->run.exit_status != 0)
            HR_PUSH(failures, (hr_keyed){rank->seen_to_end
                                             ? (uint64_t)fmin(1e18, end_s(recording, rank) * 1e9)
                                             : UINT64_MAX,
                                         (uint64_t)(rank - runs->items)});
    hr_keyed_sort(&failures);
    HR_EACH (failure, failures) {
        const hr_rank_run *rank = &runs->items[failure->value];
        if (failure == failures.items) {
            run->exit_status = rank->run.exit_status;
            run->signal = rank->run.signal;
        }
        if (!rank->seen_to_end || rank->run.signal)
            HR_PUSH(run->dead_ranks, rank->rank);
    }
    free(failures.items);
    const hr_rank_run *next = runs->items;
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        while (next < runs->items + runs->count - 1 && next->rank < rank)
            next++;
        if (next->rank != rank)
            HR_PUSH(run->missing_ranks, rank);
    }
}

/* Ranks keep in step, so the host that lost most holds up the job. */
static hr_load_signs worst_load(const hr_rank_runs *runs, size_t hosts)
{
    HR_ARRAY(hr_load_signs) *on_host = hr_allocate(hosts, sizeof *on_host);
    HR_EACH (rank, *runs)
        HR_PUSH(on_host[rank->host], rank->run.load);
    hr_load_signs worst = {0};
    for (size_t host = 0; host < hosts; host++) {
        hr_load_signs signs = hr_load_signs_join(on_host[host].items, on_host[host].count);
        if (worst.wall_s == 0 || hr_load_judge(signs).lost_s > hr_load_judge(worst).lost_s)
            worst = signs;
        free(on_host[host].items);
    }
    free(on_host);
    return worst;
}

/* Each rank meters its whole host, so the one that saw most stands for it. */
static void hosts_sum_up(const hr_rank_runs *runs, size_t host_count, hr_run *run)
{
    struct host_use {
        double memory_bytes, node_j, processor_j;
    } *hosts = hr_allocate(host_count, sizeof *hosts);
    for (size_t host = 0; host < host_count; host++)
        hosts[host] = (struct host_use){0, NAN, NAN};
    HR_EACH (rank, *runs) {
        struct host_use *host = &hosts[rank->host];
        host->memory_bytes += rank->run.peak_memory_bytes;
        host->node_j = fmax(host->node_j, rank->run.node_energy_j);
        host->processor_j = fmax(host->processor_j, rank->run.processor_energy_j);
    }
    for (const struct host_use *host = hosts; host < hosts + host_count; host++) {
        run->job_memory_bytes += host->memory_bytes;
        run->node_memory_bytes = fmax(run->node_memory_bytes, host->memory_bytes);
        run->node_energy_j += host->node_j;
        run->processor_energy_j += host->processor_j;
    }
    if (run->missing_ranks.count)
        run->job_memory_bytes = run->node_energy_j = run->processor_energy_j = NAN;
    if (isnan(run->job_memory_bytes))
        run->node_memory_bytes = NAN;
    free(hosts);
}

void hr_job_sum_up(const hr_rank_runs *runs, hr_recording *recording)
{
    hr_timeline_settle(recording);
    hr_clock_offsets_fit(&recording->trace, recording->hosts.items, recording->hosts.count);
    start_set(runs, recording);
    hr_run *run = &recording->run;
    const hr_run *first = &runs->items[0].run;
    HR_EACH (word, first->command)
        HR_PUSH(run->command, hr_string_copy(*word));
    run->host = hr_string_copy(first->host);
    run->batch_job = first->batch_job ? hr_string_copy(first->batch_job) : NULL;
    run->ranks = first->ranks;
    run->complete = true;
    HR_EACH (rank, *runs) {
        if (!run->uncounted_reason && rank->run.uncounted_reason)
            run->uncounted_reason = hr_string_copy(rank->run.uncounted_reason);
        run->complete &= rank->seen_to_end && rank->run.complete;
        run->wall_s = fmax(run->wall_s, end_s(recording, rank));
        run->user_s += rank->run.user_s;
        run->kernel_s += rank->run.kernel_s;
        run->page_faults += rank->run.page_faults;
        run->preemptions += rank->run.preemptions;
        run->peak_memory_bytes = rank == runs->items
                                     ? rank->run.peak_memory_bytes
                                     : fmax(run->peak_memory_bytes, rank->run.peak_memory_bytes);
    }
    run->load = worst_load(runs, recording->hosts.count);
    failures_note(runs, recording);
    run->complete &= run->missing_ranks.count == 0;
    hosts_sum_up(runs, recording->hosts.count, run);
}
