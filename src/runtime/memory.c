#include "runtime/memory.h"

static struct {
    uint8_t *at;
    size_t left, total;
} heap;

void *hr_map_inherited(void *address, size_t bytes, int protection, int flags, long fd,
                       uint64_t offset)
{
    long result = hr_syscall(SYS_mmap, address, bytes, protection, flags, fd, offset);
    return result < 0 ? NULL : (void *)result;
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

void hr_heap_forget(void)
{
    __builtin_memset(&heap, 0, sizeof heap);
}
