/* The program's time by library, which is all the shape that a flat profile has. */
#ifndef HR_PROFILE_VIEW_LIBRARIES_H
#define HR_PROFILE_VIEW_LIBRARIES_H

#include "profile/advice/advice.h"

/* One line, for free(); NULL where one module has nearly all the time. */
char *hr_libraries_summary(const hr_profile *profile, const hr_advice *advice);

/* A sentence on the busiest module that has no source lines, for free(); or NULL. */
char *hr_lineless_note(const hr_profile *profile);

#endif
