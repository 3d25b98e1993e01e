/* Asks the kernel, and not Headroom, whether a process may have perf events of its own. */
#ifndef PERF_PROBE_H
#define PERF_PROBE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline bool perf_is_allowed(void)
{
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof clock,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = true,
                                    .exclude_hv = true};
    long event = syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);
    return event >= 0 && close((int)event) == 0;
}

#endif
