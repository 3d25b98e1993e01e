#include "wrap/memory.h"

#include <errno.h>
#include <sys/mman.h>

enum { BLOCK_BYTES = 64 << 10, GRAIN_BYTES = 128 }; /* processors fetch cache lines in pairs */

typedef struct {
    size_t used_bytes;
} block;

static void *memory_map(size_t bytes)
{
    int error = errno;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = error;
    return memory == MAP_FAILED ? NULL : memory;
}

/* It takes no lock, so a fork may come at any time. */
void *hr_memory_take(size_t bytes)
{
    static block *current;
    bytes += -bytes % GRAIN_BYTES;
    if (bytes > BLOCK_BYTES / 4)
        return memory_map(bytes);
    block *from = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    size_t at = from ? __atomic_fetch_add(&from->used_bytes, bytes, __ATOMIC_RELAXED) : BLOCK_BYTES;
    if (at + bytes <= BLOCK_BYTES)
        return (char *)from + at;
    if (!(from = memory_map(BLOCK_BYTES)))
        return NULL;
    from->used_bytes = GRAIN_BYTES + bytes;
    __atomic_store_n(&current, from, __ATOMIC_RELEASE);
    return (char *)from + GRAIN_BYTES;
}
