/* Every function and loop, as JSON and CSV give them. */
#ifndef HR_PROFILE_VIEW_ROWS_H
#define HR_PROFILE_VIEW_ROWS_H

#include "output/sheet.h"
#include "profile/figures.h"

/* Spellings in JSON; NULL for an unknown bound. */
extern const char *const hr_bound_names[HR_BOUNDS];

/* The first `top` functions, or all for 0, each with its loops. It closes the sheet. */
void hr_function_rows_write(hr_sheet sheet, const hr_profile *profile, size_t top);

#endif
