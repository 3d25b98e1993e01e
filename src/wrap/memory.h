#ifndef HR_WRAP_MEMORY_H
#define HR_WRAP_MEMORY_H

#include "wrap/stream.h"

/* Zeroed memory that shares no cache line and is never given back, or NULL. It keeps errno. The
 * program's malloc might take an OpenMP lock, and glibc's reserves 64 MiB for a new thread. */
HR_EXPORT void *hr_memory_take(size_t bytes);

#endif
