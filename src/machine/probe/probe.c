#include "machine/probe/probe.h"

#include "base/clock.h"
#include "base/load.h"
#include "base/trials.h"
#include "platform/affinity.h"

#include <math.h>
#include <stdatomic.h>

/* A step is the work between two looks at the clock: some tens of microseconds. */
enum {
    STEP_TRIPS = 2048,
    STEP_BYTES = 8 << 20,
    BLOCK_BYTES = 768 << 10,
    PAGE_BYTES = 4096,
};

static const double trial_s[HR_LEVELS] = {HR_SHORT_TRIAL_S, HR_SHORT_TRIAL_S, 1e-3,
                                          HR_LONG_TRIAL_S};

enum { MOST_TRIES = 12 };
static const double retry_s = 1e-3;

int hr_stream_traffic(const hr_stream_loop *loop, hr_level level)
{
    return loop->loads + loop->stores + (level == HR_LEVEL_L1 ? 0 : loop->allocates);
}

/* A large working set is swept in blocks, each cut into the loop's arrays. The cursor outlives the
 * trial, so whichever loop comes next starts on the data that was used longest ago. */
static double stream_step(const hr_probe *probe, hr_worker *worker)
{
    const hr_stream_loop *loop = probe->stream;
    size_t blocks = (probe->working_set_bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
    size_t bytes = probe->working_set_bytes / blocks / (size_t)loop->arrays;
    /* Arrays whole pages apart keep each load clear of the stores just before it. */
    bytes -= bytes % (bytes >= PAGE_BYTES ? PAGE_BYTES : HR_STREAM_STEP_BYTES);
    size_t block_bytes = probe->working_set_bytes / blocks / PAGE_BYTES * PAGE_BYTES;
    size_t passes = blocks == 1 ? STEP_BYTES / probe->working_set_bytes : 1;
    size_t calls = blocks == 1 || probe->level == HR_LEVEL_MEMORY ? 1 : 4;
    for (size_t call = 0; call < calls; call++) {
        size_t *cursor = &worker->cursors[probe->level];
        *cursor = (*cursor + 1) % blocks;
        char *a = worker->arena + *cursor * block_bytes;
        loop->run(a, a + bytes, a + 2 * bytes, bytes, passes);
    }
    return (double)(bytes * passes * calls) * hr_stream_traffic(loop, probe->level);
}

/* Returns the FLOPs, bytes or cycles done. */
static double probe_step(const hr_probe *probe, hr_worker *worker)
{
    if (probe->peak) {
        size_t trips = probe->peak->kernel < HR_PEAK_DIV ? STEP_TRIPS : STEP_TRIPS / 8;
        probe->peak->run(trips,
                         0.9); /* a full mantissa: some dividers finish early on short ones */
        return (double)trips * probe->peak->flops_per_trip;
    }
    if (probe->stream)
        return stream_step(probe, worker);
    hr_cycles_spend(STEP_TRIPS);
    return STEP_TRIPS * HR_CYCLES_PER_TRIP;
}

static void probe_warm(const hr_probe *probe, hr_worker *worker)
{
    const hr_stream_loop *loop = probe->stream;
    double wanted =
        loop ? (double)probe->warm_bytes * hr_stream_traffic(loop, probe->level) / loop->arrays : 0;
    for (double done = 0; done <= wanted;)
        done += probe_step(probe, worker);
}

/* Every thread works until the time is up, so that slow cores do not hold fast ones back. A retry
 * is short enough to fit into one turn on a shared CPU. */
static void probe_time(const hr_probe *probe, bool is_retry, hr_worker *worker)
{
    double length_s = is_retry ? fmin(trial_s[probe->level], retry_s) : trial_s[probe->level];
    double before_s = hr_clock_thread_s(), start_s = hr_clock_s(), now_s, work = 0;
    do
        work += probe_step(probe, worker);
    while ((now_s = hr_clock_s()) < start_s + length_s);
    worker->trial_running_s = hr_clock_thread_s() - before_s;
    worker->start_s = start_s;
    worker->end_s = now_s;
    worker->work = work;
}

/* A late start counts as lost time. A clock too coarse to show the trial tells nothing. */
static bool is_spoilt(const hr_worker *worker, double start_s)
{
    return worker->trial_running_s > 0 &&
           hr_load_spoils_trial(worker->end_s - start_s, worker->trial_running_s);
}

/* The span is from the first start to the last end, so threads that took turns gain nothing. */
static void probe_score(hr_probe *probe, const hr_probe_team *team)
{
    const hr_worker *workers = team->workers;
    double start_s = INFINITY, end_s = 0, work = 0;
    for (int i = 0; i < probe->threads; i++) {
        start_s = fmin(start_s, workers[i].start_s);
        end_s = fmax(end_s, workers[i].end_s);
        work += workers[i].work;
    }
    for (int i = 0; i < probe->threads && !team->keeps_all_trials; i++)
        if (is_spoilt(&workers[i], start_s))
            return;
    double rate = work / (end_s - start_s);
    probe->second_best = fmax(probe->second_best, fmin(probe->best, rate));
    probe->best = fmax(probe->best, rate);
}

static bool needs_retry(const hr_probe *probe, const hr_probe_team *team, int tries)
{
    return probe->best == 0 && tries < MOST_TRIES && hr_clock_s() < team->retry_until_s;
}

void hr_probe_run_here(hr_probe_team *team, hr_probe *probe)
{
    probe_warm(probe, team->workers);
    for (int tries = 0; tries == 0 || needs_retry(probe, team, tries); tries++) {
        probe_time(probe, tries > 0, team->workers);
        probe_score(probe, team);
    }
}

typedef struct {
    hr_probe_team *team;
    hr_probes *probes;
    int threads;
    atomic_int arrivals;
    bool retries; /* the first thread's decision, which the others read after a barrier */
} round_job;

/* Spins, since a sleeping thread starts late, and its lost time would pass for a neighbour's. */
static void barrier_wait(round_job *job)
{
    int goal = (atomic_fetch_add(&job->arrivals, 1) / job->threads + 1) * job->threads;
    while (atomic_load(&job->arrivals) < goal)
        ;
}

static void probe_share(round_job *job, hr_probe *probe, int index, hr_worker *own)
{
    probe_warm(probe, own);
    for (int tries = 0; tries == 0 || job->retries; tries++) {
        barrier_wait(job);
        probe_time(probe, tries > 0, own);
        job->team->workers[index] = *own;
        bool may_retry = probe->best == 0;
        barrier_wait(job);
        if (index == 0) {
            probe_score(probe, job->team);
            job->retries = needs_retry(probe, job->team, tries + 1);
        }
        if (!may_retry)
            return;
        barrier_wait(job);
    }
}

static void round_work(int index, void *context)
{
    round_job *job = context;
    hr_worker *shared = &job->team->workers[index];
    hr_worker own = *shared; /* the workers' records share cache lines */
    own.wall_s -= hr_clock_s();
    own.running_s -= hr_clock_thread_s();
    HR_EACH (probe, *job->probes)
        if (probe->threads == job->threads)
            probe_share(job, probe, index, &own);
    own.running_s += hr_clock_thread_s();
    own.wall_s += hr_clock_s();
    barrier_wait(job);
    *shared = own;
}

bool hr_probes_run(hr_probe_team *team, int threads, hr_probes *probes, hr_error *error)
{
    round_job job = {.team = team, .probes = probes, .threads = threads};
    return hr_threads_run(team->cpus, threads, round_work, &job, error);
}
