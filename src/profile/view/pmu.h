/* Hardware counters and software events, in the forms that docs/counters.md describes. */
#ifndef HR_PROFILE_VIEW_PMU_H
#define HR_PROFILE_VIEW_PMU_H

#include "output/output.h"
#include "profile/profile.h"
#include "recording/pmu.h"

/* These add to an object that has a member already: `counters`; and `counts` and `metrics`. */
void hr_pmu_write_json(hr_output *stream, const hr_profile *profile);
void hr_pmu_sum_write_json(hr_output *stream, const hr_pmu_events *events, const hr_pmu_sum *sum);

/* Starts an object's members with `thread`, `pid` and `rank`. */
void hr_thread_write_json(hr_output *stream, const hr_recording *recording, uint32_t thread);

/* One line of totals, for free(); NULL if nothing was counted. */
char *hr_pmu_summary(const hr_profile *profile);

#endif
