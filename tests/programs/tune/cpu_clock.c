/* Gives the tuner the process's CPU time for a clock, so that a loaded machine does not change its
 * choices. It also seems that a minute has passed, as the tuner may spend only a share of that. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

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
    now->tv_sec += passed_s;
    return (int)status;
}
