/* Time and work by line of source. Inlined code counts for the line that it is written on. */
#ifndef HR_PROFILE_LINE_COSTS_H
#define HR_PROFILE_LINE_COSTS_H

#include "profile/profile.h"

typedef struct {
    const char *file; /* the recording's */
    uint32_t line;
    uint32_t module; /* one that holds its code */
    double time_s, hits;
    double flops, bytes; /* loaded and stored; NAN where the line was not counted */
} hr_line_cost;

/* By file, then line. Release with free(items). */
typedef HR_ARRAY(hr_line_cost) hr_line_costs;

/* The user time of each sampled line as the samples have it, which needs no analysis. */
hr_line_costs hr_line_costs_sampled(const hr_recording *recording);

/* Time less the engine's cost, and work, of the lines in the modules that have excerpts. */
hr_line_costs hr_line_costs_of(const hr_profile *profile);

#endif
