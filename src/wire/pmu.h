/* Hardware counters and the kernel's software events, as the launcher asks for them and the
 * runtime reports them. */
#ifndef HR_WIRE_PMU_H
#define HR_WIRE_PMU_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* An event is a weighted sum of perf's counters. The variable holds, for each event,
 *     NAME TYPE,CONFIG,CONFIG1,WEIGHT,[TYPE,CONFIG,CONFIG1,WEIGHT,]...;
 * in decimal, with a negative weight modulo 2^64. */
#define HR_ENV_PMU "HEADROOM_PMU"

enum { HR_PMU_EVENTS = 8, HR_PMU_TERMS = 16, HR_PMU_NAME_BYTES = 64 };

/* The other software events come from a thread's own clocks, which work where perf is forbidden,
 * and see the switches that perf hides from a user without privilege. */
static inline bool hr_pmu_needs_perf(uint64_t type, uint64_t config)
{
    return type != PERF_TYPE_SOFTWARE || config == PERF_COUNT_SW_PAGE_FAULTS;
}

/* All of a thread's time, as a share that an event was counting for. */
enum { HR_PMU_ALWAYS = 1000000 };

/* The chunk HR_LIVE_READING, kept up to date in place. A thread has one for each event, in order.
 */
typedef struct {
    uint32_t thread;
    uint32_t share; /* of HR_PMU_ALWAYS; 0 if it could not be counted */
    uint64_t count; /* as read, not scaled */
    char name[HR_PMU_NAME_BYTES];
} hr_live_reading;

#endif
