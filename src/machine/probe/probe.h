/* Timing a loop on a team of pinned threads, in many short trials of which the best counts.
 * A trial in which a thread lost its CPU does not count. */
#ifndef HR_MACHINE_PROBE_PROBE_H
#define HR_MACHINE_PROBE_PROBE_H

#include "base/error.h"
#include "machine/kernels/kernels.h"
#include "machine/machine.h"

/* One thread of the team, and the memory that it touched first. */
typedef struct {
    char *arena;
    size_t arena_bytes;
    size_t cursors[HR_LEVELS];   /* where its sweep through each level's working set stands */
    double running_s, wall_s;    /* how long it had its CPU, and how long it wanted it */
    double start_s, end_s, work; /* of the latest trial */
    double trial_running_s;
} hr_worker;

typedef struct {
    int *cpus;
    hr_worker *workers;
    int count;
    bool keeps_all_trials; /* even those that other work interrupts */
    double retry_until_s;  /* for a probe whose every trial was interrupted */
} hr_probe_team;

/* Times `peak` if it is set, or else `stream`, or else the clock. */
typedef struct {
    const hr_peak_loop *peak;
    hr_fp_precision precision;
    hr_width width;

    const hr_stream_loop *stream;
    size_t working_set_bytes; /* of each thread */
    size_t warm_bytes;        /* that each thread sweeps before a trial */
    hr_level level;

    int threads;
    double best, second_best; /* FLOPs, bytes or cycles a second; 0 until a trial counts */
} hr_probe;

typedef HR_ARRAY(hr_probe) hr_probes;

/* Gives one trial to each probe that is for this many threads. */
bool hr_probes_run(hr_probe_team *team, int threads, hr_probes *probes, hr_error *error);

/* Gives a probe of one thread one trial, on the calling thread, which is the team's first. */
void hr_probe_run_here(hr_probe_team *team, hr_probe *probe);

/* The bytes that a loop moves at a level for each byte of one of its arrays. */
int hr_stream_traffic(const hr_stream_loop *loop, hr_level level);

#endif
