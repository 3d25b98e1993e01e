/* The dynamic section of an ELF file that is loaded. */
#ifndef HR_RUNTIME_DYNAMIC_H
#define HR_RUNTIME_DYNAMIC_H

#include "runtime/sys.h"

#include <elf.h>

typedef struct {
    uintptr_t bias; /* run-time address less ELF address */
    const Elf64_Dyn *entries;
} hr_dynamic;

/* The value of the entry with this tag, or 0. */
uintptr_t hr_dynamic_value(hr_dynamic section, int64_t tag);

/* The table that the entry with this tag points at, or NULL. */
const void *hr_dynamic_table(hr_dynamic section, int64_t tag);

/* The default version of a function that the file defines, or NULL. */
void *hr_dynamic_function(hr_dynamic section, const char *name);

#endif
