#include "profile/time_split.h"

#include "recording/io.h"
#include "recording/user_regions.h"

#include <math.h>

/* Threads that take turns, under a lock or on one CPU, keep just one CPU busy throughout. */
static double cpus_usable(const hr_profile *profile, double cpu_s)
{
    double busy_cpus = cpu_s / hr_recorded_wall_s(profile->recording);
    if (busy_cpus > 0.95 && busy_cpus < 1.02)
        return 1;
    double hosts = fmax(1, (double)profile->recording->hosts.count);
    return profile->machine->threads ? fmax(hosts * profile->machine->threads, busy_cpus)
                                     : INFINITY;
}

/* A call is in the kernel or blocked. Blocked time counts only while no other thread works. */
static void io_set_apart(const hr_recording *recording, hr_time_split *time)
{
    hr_io_counts total = hr_io_total(recording);
    double launcher_s = 0;
    HR_EACH (file, recording->files)
        launcher_s += hr_io_launcher_wait_s(recording, file);
    double calls_s = fmax(0, hr_io_time_s(&total) - launcher_s);
    double busy_s =
        fmin(fmin((double)total.kernel_ns / 1e9, calls_s), time->kernel_s - time->fault_s);
    double blocked_s = fmin(calls_s - busy_s, time->sleep_s);
    time->kernel_s -= busy_s;
    time->sleep_s -= blocked_s;
    time->io_s = busy_s + blocked_s;
}

/* Ranks wait for their launcher side by side, so the longest wait stands for all. */
static void launcher_set_apart(const hr_recording *recording, hr_time_split *time)
{
    double wait_s = 0;
    HR_EACH (process, recording->trace.processes)
        wait_s = fmax(wait_s, hr_trace_launcher_wait_s(process));
    wait_s = fmin(wait_s, time->sleep_s);
    time->sleep_s -= wait_s;
    time->user_s[HR_ROLE_MPI] += wait_s;
}

void hr_time_split_finish(hr_profile *profile)
{
    const hr_recording *recording = profile->recording;
    const double *sampled_s = profile->total.sampled_s;
    hr_time_split *time = &profile->time;
    hr_paused paused = hr_paused_of(recording);
    double paused_cpu_s = paused.user_s + paused.kernel_s;
    double threads_cpu_s = -paused_cpu_s, threads_kernel_s = -paused.kernel_s;
    HR_EACH (thread, recording->threads) {
        double cpu_s = ((double)thread->user_ns + (double)thread->kernel_ns) / 1e9;
        threads_cpu_s += cpu_s;
        threads_kernel_s += (double)thread->kernel_ns / 1e9;
        time->off_cpu_s += fmax(0, (double)thread->alive_ns / 1e9 - cpu_s);
    }
    double user_s = 0;
    for (size_t role = 0; role < HR_ROLES; role++)
        user_s += time->user_s[role];
    time->engine_s = fmax(0, hr_user_part(sampled_s) - user_s) + sampled_s[HR_TIME_ENGINE];
    time->fault_s = sampled_s[HR_TIME_FAULT];

    /* Samples and clocks both see the kernel's time; it is not taken twice. */
    double rest_s = threads_cpu_s - user_s - time->engine_s;
    time->kernel_s =
        fmax(time->fault_s + sampled_s[HR_TIME_SYSCALL], fmin(threads_kernel_s, rest_s));
    time->unsampled_s = fmax(0, rest_s - time->kernel_s);

    double recorded_s = user_s + time->engine_s + time->kernel_s + time->unsampled_s;
    time->unrecorded_s =
        fmax(0, recording->run.user_s + recording->run.kernel_s - paused_cpu_s - recorded_s);
    double cpu_s = recorded_s + time->unrecorded_s;
    /* A parent that waits, or an idle pool, is off its CPU while the program is busy. */
    time->sleep_s = fmax(0, hr_recorded_wall_s(recording) - cpu_s);
    time->total_s = cpu_s - time->engine_s + time->sleep_s;
    io_set_apart(recording, time);
    launcher_set_apart(recording, time);

    profile->cpus = cpus_usable(profile, cpu_s);
    profile->threads = hr_overlap_peak(recording, &profile->total.threads);
    profile->host_threads = hr_threads_on_host(
        profile->threads, hr_overlap_host_share(recording, &profile->total.threads));
}
