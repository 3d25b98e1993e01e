/* Every way of getting from one instruction to another keeps the counts exact. */
#include "storm.h"

#include <math.h>
#include <setjmp.h>
#include <sys/time.h>

typedef double routine(long trips, double tally, double one);
routine prefixed, unmatched, overlapping, through_stack, inductions, countdowns;

static double tally;

static void odd_transfers(void)
{
    enum { TRIPS = 4000000 };
    storm_root = NULL; /* no unwind table describes these */
    CHECK(prefixed(TRIPS, 0, 1) == 2L * TRIPS);
    CHECK(unmatched(TRIPS / 4, 0, 1) == 2.5 * TRIPS / 4);
    CHECK(overlapping(8L * TRIPS, 0, 1) == 4L * TRIPS);
    CHECK(through_stack(TRIPS, 0, 1) == TRIPS);
    flops_expect("prefixed", 2L * TRIPS);
    flops_expect("unmatched", 5L * TRIPS / 8);
    flops_expect("overlapping", 4L * TRIPS);
    flops_expect("through_stack", TRIPS);
}

static void tight_loops(void)
{
    flops_expect("inductions", (long)inductions(800000, 0, 1));
    flops_expect("countdowns", (long)countdowns(10000000, 0, 1));
}

OPAQUE static double once(double sum)
{
    return flop(sum);
}

OPAQUE static double twice(double sum)
{
    return once(flop(sum));
}

OPAQUE static double thrice(double sum)
{
    return flop(twice(sum));
}

/* The favourite target changes after the code has gone hot. */
static void indirect(void)
{
    static double (*const volatile targets[])(double) = {once, twice, thrice};
    static const void *const labels[] = {&&none, &&one, &&two};
    uint64_t random = 1;
    for (uint64_t i = 0; i < 15000000; i++) {
        uint64_t choice = random_next(&random) % 32 ? i / 5000000 : i % 3;
        tally = targets[choice](tally);
        goto *labels[choice];
    two:
        tally = flop(tally);
    one:
        tally = flop(tally);
    none:;
    }
    flops_expect("*", (long)tally);
}

OPAQUE static double descend(long depth)
{
    return depth ? flop(descend(depth - 1)) : 0;
}

static void recursion(void)
{
    long flops = 0;
    for (int i = 0; i < 400; i++)
        flops += (long)descend(50000);
    flops_expect("descend", flops);
}

static double (*resolve_chosen(void))(double)
{
    return twice;
}
double chosen(double sum) __attribute__((ifunc("resolve_chosen")));

/* Calls through an ifunc, lazily bound PLT entries and the vDSO. */
static void linkage(void)
{
    enum { TRIPS = 1000000 };
    char text[32] = "a string";
    for (int i = 0; i < TRIPS; i++) {
        struct timeval now;
        tally = chosen(tally);
        CHECK(gettimeofday(&now, NULL) == 0 && now.tv_sec > 0 && clock_ms(CLOCK_MONOTONIC) > 0);
        CHECK(strchr(text, "as"[i % 2]) == text + 2 * (i % 2));
        if (i == TRIPS / 2)
            CHECK(ldexp(tally, i % 2) == tally);
    }
    flops_expect("once", TRIPS);
    flops_expect("twice", TRIPS);
}

static jmp_buf landing;

OPAQUE static void leap_inner(long i)
{
    tally = flop(tally);
    if (i % 37 == 0)
        _longjmp(landing, 1);
    tally = flop(tally);
}

OPAQUE static void leap_outer(long i)
{
    tally = flop(tally);
    leap_inner(i);
    tally = flop(tally);
}

static void long_jumps(void)
{
    static long i;
    _setjmp(landing);
    while (++i < 8000000) {
        leap_outer(i);
        tally = flop(tally);
    }
    flops_expect("*", (long)tally);
}

static ucontext_t contexts[3];
static int running;

OPAQUE static void pass_on(long i)
{
    tally = flop(tally);
    if (i % 64 == 0) {
        int from = running;
        running = (running + 1) % 3;
        CHECK(swapcontext(&contexts[from], &contexts[running]) == 0);
    }
    tally = flop(tally);
}

static void coroutine(void)
{
    for (long i = 0;; i++)
        pass_on(i);
}

/* The two coroutines are left for ever in the middle of a call. */
static void coroutines(void)
{
    static char stacks[3][65536];
    storm_root = NULL;
    for (int i = 1; i < 3; i++) {
        CHECK(getcontext(&contexts[i]) == 0);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        makecontext(&contexts[i], coroutine, 0);
    }
    for (long i = 0; i < 2000000; i++)
        pass_on(i);
    flops_expect("pass_on", (long)tally);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const test_case cases[] = {
        {"odd_transfers", odd_transfers}, {"tight_loops", tight_loops}, {"indirect", indirect},
        {"recursion", recursion},         {"linkage", linkage},         {"long_jumps", long_jumps},
        {"coroutines", coroutines},
    };
    return storm_case_run(cases, LENGTH(cases), argv, __builtin_return_address(0));
}
