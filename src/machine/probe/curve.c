#include "machine/probe/curve.h"

#include "base/clock.h"
#include "platform/affinity.h"

#include <math.h>

enum { FIRST_BYTES = 4096, CHASE_LOADS = 8192, CHASES = 3 };

typedef struct {
    hr_probe_team *team;
    hr_machine *machine;
    double end_s;
} curve_job;

static double latency_measure(char *arena, size_t bytes)
{
    hr_chase_link(arena, bytes);
    double least_s = INFINITY;
    void *at = arena;
    for (int i = 0; i < CHASES; i++) {
        double start_s = hr_clock_s();
        at = hr_chase_follow(at, CHASE_LOADS);
        least_s = fmin(least_s, hr_clock_s() - start_s);
    }
    return least_s / CHASE_LOADS;
}

static double bandwidth_measure(hr_probe_team *team, size_t bytes)
{
    const hr_stream_loop *loops = hr_kernels_find(HR_FP_F64, hr_kernels_widest())->streams;
    hr_probe probe = {.stream = &loops[HR_STREAM_LOAD],
                      .level = bytes < 1 << 20 ? HR_LEVEL_L1 : HR_LEVEL_L3, /* the trial's length */
                      .working_set_bytes = bytes,
                      .warm_bytes = bytes,
                      .threads = 1};
    hr_probe_run_here(team, &probe);
    return probe.best > 0 ? probe.best : NAN;
}

/* Most of a lap goes on the largest sizes, where noise matters least, so later laps stop short of
 * them: at the first size that is as slow as the end of the curve. */
static void curve_work(int index, void *context)
{
    (void)index;
    curve_job *job = context;
    const hr_curve_point *last = &job->machine->curve.items[job->machine->curve.count - 1];
    do {
        HR_EACH (point, job->machine->curve) {
            size_t bytes = point->working_set_bytes;
            point->latency_s =
                fmin(point->latency_s, latency_measure(job->team->workers->arena, bytes));
            point->bytes_per_s = fmax(point->bytes_per_s, bandwidth_measure(job->team, bytes));
            if (point->latency_s > 0.8 * last->latency_s)
                break;
        }
    } while (hr_clock_s() < job->end_s);
}

bool hr_curve_measure(hr_probe_team *team, double duration_s, hr_machine *machine, hr_error *error)
{
    /* Caches come in powers of two and one and a half times those. */
    for (size_t bytes = FIRST_BYTES; bytes <= team->workers[0].arena_bytes;
         bytes = bytes & (bytes - 1) ? bytes / 3 * 4 : bytes / 2 * 3)
        HR_PUSH(machine->curve, (hr_curve_point){bytes, NAN, NAN});
    curve_job job = {team, machine, hr_clock_s() + duration_s};
    return hr_threads_run(team->cpus, 1, curve_work, &job, error);
}
