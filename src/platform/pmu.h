/* What the kernel offers of the processor's counters. */
#ifndef HR_PLATFORM_PMU_H
#define HR_PLATFORM_PMU_H

#include "platform/papi_presets.h"

#define HR_PMU_DEVICES "/sys/bus/event_source/devices"

enum { HR_CORE_KINDS = 4 };

/* The counters of one kind of core. */
typedef struct {
    uint32_t type;
    char cpus[256]; /* such as "0-15"; empty where all cores are alike */
} hr_core_pmu;

/* None without counters, and two or more for a hybrid processor, by rising type. */
typedef struct {
    hr_core_pmu items[HR_CORE_KINDS];
    size_t count;
} hr_core_pmus;

/* From HR_PMU_DEVICES, or a copy of it. */
hr_core_pmus hr_core_pmus_find(const char *devices);

/* On a hybrid processor, repeats each of perf's generic terms for every kind of core. A native one
 * counts on one kind only, so it fails unless the `allowed` CPUs are all of that kind. */
bool hr_pmu_formula_spread(const hr_core_pmus *pmus, const char *allowed, const char *name,
                           hr_pmu_formula *formula, hr_error *error);

typedef enum {
    HR_PMU_COUNTS,
    HR_PMU_FORBIDDEN,
    HR_PMU_ABSENT,
    HR_PMU_TOO_MANY,  /* each term can be counted, but not all at once */
    HR_PMU_UNREADABLE /* without a descriptor, as rdpmc is off */
} hr_pmu_verdict;

/* Opens the formula's groups for this thread as the runtime will, and closes them. */
hr_pmu_verdict hr_pmu_formula_try(const hr_pmu_formula *formula);

#endif
