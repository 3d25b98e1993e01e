/* Parts of Headroom that need a library which may be missing, and so are loaded on demand. */
#ifndef HR_PLATFORM_MODULE_H
#define HR_PLATFORM_MODULE_H

#include "base/error.h"

/* The address of `symbol` in libheadroom-NAME.so, which stays loaded; NULL on failure. */
void *hr_module_load(const char *name, const char *symbol, hr_error *error);

#endif
