/* The regions that a program marks, in the forms that docs/regions.md describes. */
#ifndef HR_PROFILE_VIEW_USER_REGIONS_H
#define HR_PROFILE_VIEW_USER_REGIONS_H

#include "output/output.h"
#include "profile/profile.h"

/* Adds the members `paused_s`, `regions` and `region_misuses` to an object that has one already. */
void hr_user_regions_write_json(hr_output *stream, const hr_profile *profile);

/* A small table of the longest regions, and lines on pauses and misuse. For free(). */
char *hr_user_regions_summary(const hr_profile *profile);

#endif
