/* What the self-checking programs share. Each is a table of cases, chosen by its first argument.
 *
 * A case prints "flops NAME COUNT" where it knows how many FLOPs a function did; the name "*"
 * stands for the whole run. */
#ifndef CASES_H
#define CASES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

#define TEXT_OF(token) #token
#define TEXT(macro) TEXT_OF(macro)
/* Safe in a signal handler. */
#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : check_fail(__FILE__ ":" TEXT(__LINE__) ": " #condition "\n"))

__attribute__((noreturn)) static inline void check_fail(const char *message)
{
    _exit(write(STDERR_FILENO, message, strlen(message)) > 0 ? 99 : 98);
}

/* Ends a case that cannot run here. tests/support/skips.py lists the reasons that CI accepts. */
__attribute__((noreturn)) static inline void case_skip(const char *reason)
{
    fputs(reason, stderr);
    exit(77);
}

/* Does exactly one FLOP at any optimisation level, and counts it in the tally. */
__attribute__((always_inline)) static inline double flop(double tally)
{
#ifdef __x86_64__
    __asm__ volatile("addsd %1, %0" : "+x"(tally) : "x"(1.0));
#else
    __asm__ volatile("fadd %d0, %d0, %d1" : "+w"(tally) : "w"(1.0));
#endif
    return tally;
}

/* Does this many FLOPs, in about a millisecond a million, and returns their tally. */
OPAQUE __attribute__((unused)) static long burn(long flops)
{
    double tally = 0;
    for (long i = 0; i < flops; i++)
        tally = flop(tally);
    return (long)tally;
}

static inline void flops_expect(const char *function, long flops)
{
    printf("flops %s %ld\n", function, flops);
    fflush(stdout);
}

static inline long clock_ms(clockid_t clock)
{
    struct timespec now;
    CHECK(clock_gettime(clock, &now) == 0);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Computes until the thread has used this much more CPU time. */
static inline void burn_ms(long ms)
{
    long end_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;
    while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < end_ms)
        burn(300000);
}

static inline uint64_t random_next(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 32;
}

typedef struct {
    const char *name;
    void (*run)(void);
} test_case;

static inline int case_run(const test_case *cases, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++) {
        if (strcmp(cases[i].name, name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    check_fail("no such case\n");
}

#endif
