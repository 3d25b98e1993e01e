/* Hardware counters and the kernel's software events, for each thread. A mapping keeps each perf
 * event alive and is read in place, so the program sees no descriptor. */
#ifndef HR_RUNTIME_ACCOUNTS_PMU_H
#define HR_RUNTIME_ACCOUNTS_PMU_H

#include "runtime/sys.h"
#include "wire/pmu.h"

struct hr_thread;

typedef struct {
    const volatile struct perf_event_mmap_page *pages[HR_PMU_TERMS];
    hr_live_reading *records[HR_PMU_EVENTS];
    volatile uint64_t offsets[HR_PMU_EVENTS]; /* from what the counters show to the totals */
    bool counting;
} hr_pmu_thread;

extern size_t hr_pmu_event_count;

/* Takes the value of HR_ENV_PMU, or NULL. It stops at anything malformed. */
void hr_pmu_configure(const char *setting);

/* The rest is called by the thread itself. This one brings its totals, which leave out pauses, up
 * to date and copies them. */
void hr_pmu_read(const struct hr_thread *thread, uint64_t totals[HR_PMU_EVENTS]);

/* These need the lock. */
void hr_pmu_begin(struct hr_thread *thread);
void hr_pmu_update(struct hr_thread *thread);
void hr_pmu_end(struct hr_thread *thread);

#endif
