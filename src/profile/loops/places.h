/* Which loop of the source each loop of the machine code is. */
#ifndef HR_PROFILE_LOOPS_PLACES_H
#define HR_PROFILE_LOOPS_PLACES_H

#include "profile/loops/flow_graph.h"
#include "recording/source.h"

/* One for each loop of the forest, for free(). */
hr_source *hr_loop_places_find(const hr_recording *recording, const hr_flow_graph *graph,
                               const hr_loop_forest *forest);

#endif
