#include "bench/bench.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20, STAGGER_PAGES = 5, STAGGERS = 16 };

/* Stands just before the array. */
typedef struct {
    void *start;
    size_t bytes;
} mapping;

void *hr_bench_array_untouched(size_t count, size_t item_bytes)
{
    /* Arrays that all start on a huge page would compete for the same cache sets. */
    static atomic_uint made;
    size_t lead_bytes = (size_t)(1 + made++ % STAGGERS * STAGGER_PAGES) * PAGE_BYTES, bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > PTRDIFF_MAX)
        abort();
    bool huge = bytes >= HUGE_PAGE_BYTES / 16;
    mapping map = {.bytes = lead_bytes + bytes + (huge ? 2 * HUGE_PAGE_BYTES : PAGE_BYTES)};
    map.start = mmap(NULL, map.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (map.start == MAP_FAILED)
        abort();
    char *array = (char *)map.start + lead_bytes;
    if (huge) {
        madvise(map.start, map.bytes, MADV_HUGEPAGE);
        array += -(uintptr_t)map.start % HUGE_PAGE_BYTES;
    }
    ((mapping *)array)[-1] = map;
    return array;
}

void *hr_bench_array(size_t count, size_t item_bytes)
{
    char *array = hr_bench_array_untouched(count, item_bytes);
#pragma omp parallel for schedule(static)
    for (size_t at = 0; at < count * item_bytes; at += PAGE_BYTES)
        array[at] = 0;
    return array;
}

void hr_bench_array_free(void *array)
{
    if (array) {
        mapping map = ((mapping *)array)[-1];
        munmap(map.start, map.bytes);
    }
}

hr_bench_part hr_bench_part_own(size_t count, size_t grain)
{
    size_t thread = (size_t)omp_get_thread_num(), threads = (size_t)omp_get_num_threads();
    size_t grains = (count + grain - 1) / grain;
    size_t first = grains * thread / threads * grain, end = grains * (thread + 1) / threads * grain;
    return (hr_bench_part){first, (end < count ? end : count) - first};
}
