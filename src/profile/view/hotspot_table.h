/* The table of the text answer. */
#ifndef HR_PROFILE_VIEW_HOTSPOT_TABLE_H
#define HR_PROFILE_VIEW_HOTSPOT_TABLE_H

#include "profile/loops/hotspots.h"

#include <stdio.h>

/* A heading, a row for each hotspot, and one for all other code unless that is slight. */
void hr_hotspot_table_write(FILE *out, const hr_profile *profile, const hr_hotspot *spots,
                            size_t count, bool bold);

/* Its bound or, where that says more than `latency` does, the reason why it is slow. */
const char *hr_hotspot_bound_word(const hr_hotspot *spot);

/* How busy its busiest resource is. */
double hr_hotspot_roof_fraction(const hr_hotspot *spot);

#endif
