/* The runtime's own memory. A forked child starts afresh, so it inherits none of it. */
#ifndef HR_RUNTIME_MEMORY_H
#define HR_RUNTIME_MEMORY_H

#include "runtime/sys.h"

void hr_memory_start(void);
void hr_memory_forget(void);

/* The address space that the runtime may take: a quarter of the process's limit, if it has one. */
size_t hr_memory_allowance(void);
bool hr_memory_is_limited(void);

/* mmap, with NULL for failure. Only the first is inherited. */
void *hr_map_inherited(void *address, size_t bytes, int protection, int flags, long fd,
                       uint64_t offset);
void *hr_map(void *address, size_t bytes, int protection, int flags, long fd, uint64_t offset);

void hr_unmap(void *address, size_t bytes);

/* Zeroed pages, or NULL. */
void *hr_map_zeroed(size_t bytes);

/* Zeroed and never freed; NULL when the system has no more. Needs the lock. */
void *hr_heap_take(size_t bytes);

/* Makes sure that the heap can give this much. */
bool hr_heap_reserve(size_t bytes);

size_t hr_heap_bytes(void);

#endif
