/* From a recording, and what is known of the hosts, to a better placement of its ranks. */
#ifndef HR_MAP_RUN_RANK_PLAN_H
#define HR_MAP_RUN_RANK_PLAN_H

#include "base/error.h"
#include "map/ranks/map.h"

/* `hosts` is for hr_hosts_read(), or NULL for those of the recording. `topology` is for
 * hr_core_places_read(), or NULL. The caller frees the plan either way. */
bool hr_rank_plan_make(const char *folder, const char *hosts, const char *topology,
                       hr_rank_plan *plan, hr_error *error);
void hr_rank_plan_free(hr_rank_plan *plan);

#endif
