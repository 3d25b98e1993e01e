#include "runtime/memory.h"

#include <sys/resource.h>

static struct {
    uint8_t *at;
    size_t left, total;
} heap;

static size_t allowed_bytes, mapped_bytes;

void hr_memory_start(void)
{
    struct rlimit address_space = {RLIM_INFINITY, RLIM_INFINITY}, data = address_space;
    hr_syscall(SYS_getrlimit, RLIMIT_AS, &address_space);
    hr_syscall(SYS_getrlimit, RLIMIT_DATA, &data);
    allowed_bytes = hr_min(address_space.rlim_cur, data.rlim_cur) / 4;
}

void hr_memory_forget(void)
{
    __builtin_memset(&heap, 0, sizeof heap);
    mapped_bytes = 0;
    hr_memory_start();
}

size_t hr_memory_allowance(void)
{
    return allowed_bytes;
}

bool hr_memory_is_limited(void)
{
    return allowed_bytes < RLIM_INFINITY / 4;
}

void *hr_map_inherited(void *address, size_t bytes, int protection, int flags, long fd,
                       uint64_t offset)
{
    size_t added_bytes = (flags & MAP_FIXED) ? 0 : bytes;
    if (added_bytes && mapped_bytes + added_bytes > allowed_bytes)
        return NULL;
    long result = hr_syscall(SYS_mmap, address, bytes, protection, flags, fd, offset);
    if (result < 0)
        return NULL;
    mapped_bytes += added_bytes;
    return (void *)result;
}

void hr_unmap(void *address, size_t bytes)
{
    hr_syscall(SYS_munmap, address, bytes);
    mapped_bytes = hr_excess(mapped_bytes, bytes);
}

void *hr_map(void *address, size_t bytes, int protection, int flags, long fd, uint64_t offset)
{
    void *memory = hr_map_inherited(address, bytes, protection, flags, fd, offset);
    if (memory)
        hr_syscall(SYS_madvise, memory, bytes, MADV_DONTFORK);
    return memory;
}

void *hr_map_zeroed(size_t bytes)
{
    return hr_map(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                  -1, 0);
}

bool hr_heap_reserve(size_t bytes)
{
    if (bytes <= heap.left)
        return true;
    /* Page faults are most of the cost of translating a large program, and zeroing a huge page
     * would be most of the cost of a small one. */
    size_t step = heap.total ? 2 * HR_HUGE_PAGE_BYTES : HR_MIB;
    size_t size = hr_round_up(bytes, step);
    uint8_t *memory = hr_map_zeroed(size);
    if (!memory)
        return false;
    if (heap.total)
        hr_syscall(SYS_madvise, memory, size, MADV_HUGEPAGE);
    heap.at = memory;
    heap.left = size;
    heap.total += size;
    return true;
}

void *hr_heap_take(size_t bytes)
{
    bytes = hr_round_up(bytes, 8);
    if (!hr_heap_reserve(bytes))
        return NULL;
    heap.at += bytes;
    heap.left -= bytes;
    return heap.at - bytes;
}

size_t hr_heap_bytes(void)
{
    return heap.total - heap.left;
}
