/* headroom-probe-RUNTIME CPU...: prints "overhead CONSTRUCT SECONDS" for a team on those CPUs.
 *
 * As in the EPCC benchmarks, an overhead is what a construct adds to short delays that take the
 * same time on every thread. */
#include "base/clock.h"
#include "base/numbers/median.h"
#include "machine/parallel.h"
#include "machine/probe/programs/pin.h"

#include <stdio.h>

/* From the specification. Each compiler's omp.h suits only that compiler. */
int omp_get_thread_num(void);

enum { DELAY_CYCLES = 400, TRIALS = 21 };

static const double trial_s = 0.5e-3;
static int threads;

/* Without it, the processor runs a construct's instructions in the shadow of a delay. */
static inline void pipeline_drain(void)
{
#if defined __x86_64__
    __asm__ volatile("lfence");
#elif defined __aarch64__
    __asm__ volatile("isb");
#endif
}

/* Each delay starts from the one before, so that the processor cannot overlap them. */
__attribute__((noinline)) static long delay(long sum)
{
    long step = 1;
    pipeline_drain();
    __asm__ volatile("" : "+r"(step));
    for (int trip = 0; trip < DELAY_CYCLES / 20; trip++) {
#pragma GCC unroll 20
        for (int i = 0; i < 20; i++) {
            sum += step;
            __asm__ volatile("" : "+r"(sum));
        }
    }
    pipeline_drain();
    return sum;
}

static void delays_alone(long delays)
{
#pragma omp parallel num_threads(threads)
    for (long i = 0, chain = 0; i < delays; i++)
        chain = delay(chain);
}

static void fork_joins(long repeats)
{
    for (long i = 0; i < repeats; i++) {
#pragma omp parallel num_threads(threads)
        delay(0);
    }
}

static void barriers(long repeats)
{
#pragma omp parallel num_threads(threads)
    for (long i = 0, chain = 0; i < repeats; i++) {
        chain = delay(chain);
#pragma omp barrier
    }
}

static void reductions(long repeats)
{
    double sum = 0;
    for (long i = 0; i < repeats; i++) {
#pragma omp parallel num_threads(threads) reduction(+ : sum)
        sum += (double)delay(0);
    }
    __asm__ volatile("" : : "m"(sum));
}

#define PRAGMA(text) _Pragma(#text)
#define SCHEDULED_LOOPS(kind)                                                                      \
    static void kind##_loops(long repeats)                                                         \
    {                                                                                              \
        PRAGMA(omp parallel num_threads(threads))                                                  \
        for (long i = 0, chain = 0; i < repeats; i++) {                                            \
            PRAGMA(omp for schedule(kind))                                                         \
            for (int trip = 0; trip < HR_SCHEDULE_TRIPS * threads; trip++)                         \
                chain = delay(chain);                                                              \
        }                                                                                          \
    }

SCHEDULED_LOOPS(static)
SCHEDULED_LOOPS(dynamic)
SCHEDULED_LOOPS(guided)

static const struct test {
    void (*run)(long repeats);
    long delays; /* of a thread in one repeat */
} tests[HR_CONSTRUCTS] = {
    [HR_CONSTRUCT_FORK_JOIN] = {fork_joins, 1},
    [HR_CONSTRUCT_BARRIER] = {barriers, 1},
    [HR_CONSTRUCT_REDUCTION] = {reductions, 1},
    [HR_CONSTRUCT_STATIC] = {static_loops, HR_SCHEDULE_TRIPS},
    [HR_CONSTRUCT_DYNAMIC] = {dynamic_loops, HR_SCHEDULE_TRIPS},
    [HR_CONSTRUCT_GUIDED] = {guided_loops, HR_SCHEDULE_TRIPS},
};

static double time_taken_s(void (*run)(long), long repeats)
{
    double start_s = hr_clock_s();
    run(repeats);
    return hr_clock_s() - start_s;
}

/* A length counts as enough only twice in a row, since an interruption makes any length long. */
static double overhead_s(const struct test *test)
{
    long repeats = 1;
    for (int enough = 0; enough < 2; repeats *= enough ? 1 : 2)
        enough = time_taken_s(test->run, repeats) < trial_s ? 0 : enough + 1;
    double extra_s[TRIALS];
    for (int i = 0; i < TRIALS; i++) {
        double alone_s = time_taken_s(delays_alone, repeats * test->delays);
        extra_s[i] = (time_taken_s(test->run, repeats) - alone_s) / (double)repeats;
    }
    return hr_median(extra_s, TRIALS);
}

int main(int argc, char **argv)
{
    threads = argc - 1;
    int pinned = 0;
#pragma omp parallel num_threads(threads) reduction(+ : pinned) if (threads > 0)
    if (threads > 0 && hr_pin(argv[1 + omp_get_thread_num()]))
        pinned++;
    if (!threads || pinned != threads) {
        fprintf(stderr, "only %d of %d threads started on their CPUs\n", pinned, threads);
        return 1;
    }
    for (int construct = 0; construct < HR_CONSTRUCTS; construct++)
        printf("overhead %d %.4g\n", construct, overhead_s(&tests[construct]));
    return 0;
}
