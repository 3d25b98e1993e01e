/* Chooses the hardware counters and software events that the runtime is to read. */
#ifndef HR_LAUNCH_PMU_EVENTS_H
#define HR_LAUNCH_PMU_EVENTS_H

#include "platform/pmu.h"

/* Sets HR_ENV_PMU for the programs that this process starts. `list` holds names parted by commas,
 * or is "none", or NULL for those of the usual four that can be counted. It fails if a name is
 * unknown or the system will not count it. */
bool hr_pmu_events_export(const char *list, hr_error *error);

typedef struct {
    hr_core_pmus pmus;
    const char *allowed_cpus;
    hr_pmu_verdict (*formula_try)(const hr_pmu_formula *formula);
} hr_pmu_system;

/* The same for any system. The setting is NULL without events, and is for free() either way. */
bool hr_pmu_setting_make(const hr_pmu_system *system, const char *list, char **setting,
                         hr_error *error);

#endif
