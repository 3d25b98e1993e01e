/* The table of the text answer. */
#ifndef HR_REPORT_HOTSPOT_TABLE_H
#define HR_REPORT_HOTSPOT_TABLE_H

#include "model/hotspots.h"

#include <stdio.h>

/* A heading, a row for each hotspot, and one for all other code unless that is slight. */
void hr_hotspot_table_write(FILE *out, const hr_profile *profile, const hr_hotspot *spots,
                            size_t count, bool bold);

#endif
