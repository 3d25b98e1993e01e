/* The regions that a program marks, in the forms that docs/regions.md describes. */
#ifndef HR_REPORT_USER_REGIONS_REPORT_H
#define HR_REPORT_USER_REGIONS_REPORT_H

#include "model/profile.h"
#include "report/stream.h"

/* Adds the members `paused_s`, `regions` and `region_misuses` to an object that has one already. */
void hr_user_regions_write_json(hr_stream *stream, const hr_profile *profile);

/* A small table of the longest regions, and lines on pauses and misuse. For free(). */
char *hr_user_regions_summary(const hr_profile *profile);

#endif
