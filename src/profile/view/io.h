/* File I/O, in the forms that docs/io.md describes. */
#ifndef HR_PROFILE_VIEW_IO_H
#define HR_PROFILE_VIEW_IO_H

#include "output/output.h"
#include "profile/profile.h"

/* Adds the member `io` to an object that has one already. */
void hr_io_write_json(hr_output *stream, const hr_profile *profile);

/* A line for each file that takes real time, for free(); NULL if none does. */
char *hr_io_summary(const hr_profile *profile);

#endif
