/* The Fortran modules that a source seems to define and to use. It is a hint for the order of
 * compiling: macros and included files are not followed. */
#ifndef HR_ESTIMATE_RUN_MODULES_H
#define HR_ESTIMATE_RUN_MODULES_H

#include "base/file.h"
#include "base/names.h"

typedef struct {
    HR_ARRAY(hr_name) defined, used; /* in lower case; for free() */
} hr_source_modules;

hr_source_modules hr_source_modules_scan(const hr_mapped_file *file, hr_names *names);

#endif
