/* The table of the text answer. */
#ifndef HR_PROFILE_VIEW_HOTSPOT_TABLE_H
#define HR_PROFILE_VIEW_HOTSPOT_TABLE_H

#include "output/sheet.h"
#include "profile/loops/hotspots.h"

/* A heading, a row for each hotspot, and one for all other code unless that is slight. */
void hr_hotspot_table_write(FILE *out, const hr_profile *profile, const hr_hotspot *spots,
                            size_t count, bool bold);

/* Its figures, in the columns of loop_columns.c. */
void hr_hotspot_cells(hr_sheet *sheet, const hr_hotspot *spot);

#endif
