#ifndef HR_PROFILE_LINE_COSTS_H
#define HR_PROFILE_LINE_COSTS_H

#include "profile/profile.h"
#include "recording/line_costs.h"

/* Time less the engine's cost, and work, of the lines in the modules that have excerpts. */
hr_line_costs hr_line_costs_of(const hr_profile *profile);

#endif
