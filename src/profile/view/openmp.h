/* OpenMP's regions and the placement of threads, in the forms that docs/openmp.md describes. */
#ifndef HR_PROFILE_VIEW_OPENMP_H
#define HR_PROFILE_VIEW_OPENMP_H

#include "output/output.h"
#include "profile/profile.h"

/* Adds the members `openmp` and `placement_fault` to an object that has one already. */
void hr_openmp_write_json(hr_output *stream, const hr_profile *profile);

/* These return text for free(), or NULL if there is nothing to say. */

/* One line on where the threads' time went. */
char *hr_openmp_summary(const hr_profile *profile);

/* That an OpenMP runtime was busy and yet no region was seen. */
char *hr_openmp_note(const hr_profile *profile);

#endif
