/* The environment that makes a program load the runtime. */
#ifndef HR_LAUNCH_ENVIRONMENT_H
#define HR_LAUNCH_ENVIRONMENT_H

#include "base/error.h"
#include "base/string_list.h"

/* A path to the runtime that LD_PRELOAD can hold, to be freed; NULL on failure. */
char *hr_runtime_find(hr_error *error);

/* ASAN_OPTIONS that let AddressSanitizer start when it is not the first library; to be freed. */
char *hr_sanitizer_options(void);

/* This process's environment, with the runtime and its settings in place of any that an outer run
 * set. With no `runtime` it has neither. Its last item is NULL. */
hr_strings hr_environment_create(const char *runtime, const char *live, bool count);

#endif
