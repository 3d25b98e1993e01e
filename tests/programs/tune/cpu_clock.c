/* Gives the tuner the process's CPU time for a clock, so that a loaded machine does not change its
 * choices. It also seems that a minute has passed, as the tuner may spend only a share of that. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* CPU time sums over the team. At full speed, waking it a few times could make a tiny region seem
 * too long to be tried on one thread. */
enum { SLOWING = 4, SECOND_NS = 1000000000 };

static volatile time_t passed_s; /* or Clang runs the constructor as it compiles */

/* After the constructors of the libraries. */
__attribute__((constructor)) static void minute_pass(void)
{
    passed_s = 60;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those of libc are reserved
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, now);
    long status = syscall(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, now);
    long long passed_ns = ((long long)now->tv_sec * SECOND_NS + now->tv_nsec) / SLOWING;
    now->tv_sec = passed_s + passed_ns / SECOND_NS;
    now->tv_nsec = passed_ns % SECOND_NS;
    return (int)status;
}
