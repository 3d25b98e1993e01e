/* Chooses the hardware counters and software events that the runtime is to read. */
#ifndef HR_LAUNCH_PMU_EVENTS_H
#define HR_LAUNCH_PMU_EVENTS_H

#include "base/error.h"

/* Sets HR_ENV_PMU for the programs that this process starts. `list` holds names parted by commas,
 * or is "none", or NULL for the usual four where there is a PMU. It fails if a name is unknown or
 * the system will not count it. */
bool hr_pmu_events_export(const char *list, hr_error *error);

#endif
