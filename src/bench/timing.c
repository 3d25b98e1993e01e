#include "base/clock.h"
#include "base/trials.h"
#include "bench/bench.h"

#include <math.h>
#include <sys/resource.h>

/* A first call may have had to wake the threads, so one shorter than this is never the only one. */
static const double trusted_s = 0.02;

enum { OWN, SPAN, SO_FAR, SWITCHES };
enum { PLANTED_SLOWNESS = 8 };

/* The times that any thread of this process has left its CPU. */
static double switches_count(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_nvcsw + usage.ru_nivcsw);
}

/* Every thread runs in each repetition. So if none leaves its CPU in two of them in a row, all had
 * their CPUs throughout the second, and the best repetition is no slower than that. */
hr_bench_timing hr_bench_time(const hr_bench *bench, hr_bench_work work, double seconds)
{
    hr_bench_timing timing = {.best_s = INFINITY, .own_s = INFINITY};
    double first_s = hr_clock_s(),
           batch_s = bench->ranks->count > 1 ? HR_LONG_TRIAL_S : HR_SHORT_TRIAL_S;
    size_t waste = hr_bench_planted("slow") && !work.reset ? PLANTED_SLOWNESS : 1;
    double switches = switches_count();
    int unbroken = 0;
    for (size_t calls = 1;;) {
        if (work.reset)
            work.reset(work.context);
        hr_ranks_barrier(bench->ranks);
        uint64_t start_ns = hr_clock_ns();
        work.run(work.context, waste * calls);
        double own_s = 1e-9 * (double)(hr_clock_ns() - start_ns);
        /* The span runs to the last rank's end, so ranks that take turns gain nothing. */
        hr_ranks_barrier(bench->ranks);
        double span_s = 1e-9 * (double)(hr_clock_ns() - start_ns);
        double new_switches = switches_count() - switches;
        switches += new_switches;
        double most[] = {[OWN] = own_s,
                         [SPAN] = span_s,
                         [SO_FAR] = hr_clock_s() - first_s,
                         [SWITCHES] = new_switches};
        hr_ranks_allreduce(bench->ranks, most, HR_LENGTH(most), HR_MAX);
        unbroken = most[SWITCHES] > 0 ? 0 : unbroken + 1;
        if (!work.reset && most[OWN] < batch_s / 2) {
            calls *= most[OWN] < batch_s / 16 ? 8 : 2;
            continue;
        }
        timing.best_s = fmin(timing.best_s, most[SPAN] / (double)calls);
        timing.own_s = fmin(timing.own_s, own_s / (double)calls);
        timing.total_s += most[SPAN];
        timing.repetitions++;
        timing.had_cores |= unbroken >= 2;
        bool doubtful = !work.reset && timing.repetitions == 1 && most[SO_FAR] < trusted_s;
        if (!doubtful && most[SO_FAR] + most[SPAN] / 2 >= seconds)
            return timing;
    }
}
