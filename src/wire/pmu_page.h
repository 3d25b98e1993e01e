/* The page through which the kernel shows a perf event to the thread that it counts, read as
 * linux/perf_event.h prescribes. The processor's part is passed in, so saved pages can be read. */
#ifndef HR_WIRE_PMU_PAGE_H
#define HR_WIRE_PMU_PAGE_H

#include "wire/pmu.h"

#include <stddef.h>

typedef const volatile struct perf_event_mmap_page hr_pmu_page;

/* An event's terms for one kind of core are a group, which is on the counters whole or not at all.
 * Only perf's generic events come once for each kind, and they carry it in their upper half. */
static inline uint32_t hr_pmu_core_kind(uint64_t type, uint64_t config)
{
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE ? (uint32_t)(config >> 32) : 0;
}

static inline uint64_t hr_pmu_page_count(hr_pmu_page *page, uint64_t (*counter_read)(uint32_t))
{
    uint32_t serial;
    uint64_t count;
    do {
        serial = page->lock;
        uint32_t index = page->index;
        unsigned spare_bits = (64U - page->pmc_width) % 64;
        count = (uint64_t)page->offset;
        if (index && page->cap_user_rdpmc)
            count += (uint64_t)((int64_t)(counter_read(index - 1) << spare_bits) >> spare_bits);
    } while (page->lock != serial);
    return count;
}

/* How long a thread has run with a group asked for, and with it on the counters. */
typedef struct {
    uint64_t enabled_ns, running_ns;
    uint64_t stale_ns; /* since the kernel wrote those */
    bool is_running;
} hr_pmu_times;

static inline uint64_t hr_pmu_page_age_ns(hr_pmu_page *page, uint64_t cycles)
{
    if (page->cap_user_time_short)
        cycles = page->time_cycles + ((cycles - page->time_cycles) & page->time_mask);
    unsigned shift = page->time_shift % 64;
    uint64_t whole = cycles >> shift, rest = cycles & ((UINT64_C(1) << shift) - 1);
    uint64_t age_ns =
        page->time_offset + whole * page->time_mult + (rest * page->time_mult >> shift);
    return (int64_t)age_ns > 0 ? age_ns : 0;
}

static inline hr_pmu_times hr_pmu_page_times(hr_pmu_page *page, uint64_t (*cycles_read)(void))
{
    uint32_t serial;
    hr_pmu_times times;
    do {
        serial = page->lock;
        times = (hr_pmu_times){.enabled_ns = page->time_enabled,
                               .running_ns = page->time_running,
                               .is_running = page->index != 0};
        if (page->cap_user_time && (!times.is_running || times.enabled_ns != times.running_ns))
            times.stale_ns = hr_pmu_page_age_ns(page, cycles_read());
    } while (page->lock != serial);
    return times;
}

/* The part of the time that one of an event's groups was counting, of HR_PMU_ALWAYS. The page of a
 * kind of core that the thread has left is not written again, and its age includes the thread's
 * sleep. So the whole comes from the page that was written last. */
static inline uint32_t hr_pmu_share(const hr_pmu_times *groups, size_t count)
{
    const hr_pmu_times *latest = groups;
    uint64_t running_ns = 0;
    for (const hr_pmu_times *group = groups; group < groups + count; group++) {
        running_ns += group->running_ns + (group->is_running ? group->stale_ns : 0);
        if (group->is_running || (!latest->is_running && group->enabled_ns > latest->enabled_ns))
            latest = group;
    }
    uint64_t enabled_ns = count ? latest->enabled_ns + latest->stale_ns : 0;
    /* The groups are opened one after another, so their times differ a little. */
    if (running_ns >= enabled_ns - enabled_ns / 1000)
        return HR_PMU_ALWAYS;
    for (; enabled_ns > UINT64_MAX / HR_PMU_ALWAYS; enabled_ns /= 2)
        running_ns /= 2;
    return (uint32_t)(running_ns * HR_PMU_ALWAYS / enabled_ns);
}

#endif
