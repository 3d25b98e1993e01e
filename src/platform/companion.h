/* The command's own file, and those that are installed with it. */
#ifndef HR_PLATFORM_COMPANION_H
#define HR_PLATFORM_COMPANION_H

#include "base/error.h"

/* The running command's file, to be freed; NULL on failure. */
char *hr_own_path(hr_error *error);

/* The path of a file that is installed with the command, to be freed; NULL if it is missing. */
char *hr_companion_find(const char *name);

#endif
