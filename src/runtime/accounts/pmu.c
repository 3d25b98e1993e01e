#include "runtime/accounts/pmu.h"

#include "runtime/accounts/pause.h"
#include "runtime/descriptors.h"
#include "runtime/live.h"
#include "runtime/memory.h"
#include "runtime/processor.h"
#include "runtime/startup.h"
#include "wire/pmu_page.h"

#include <elf.h>
#include <sys/resource.h>
#include <time.h>

typedef struct {
    uint64_t type, config, config1, weight;
    size_t event;
} term;

size_t hr_pmu_event_count;
static size_t term_count, page_bytes;
static term terms[HR_PMU_TERMS];
static char names[HR_PMU_EVENTS][HR_PMU_NAME_BYTES];

static const char *number_parse(const char *at, uint64_t *value)
{
    for (*value = 0; at && *at >= '0' && *at <= '9'; at++)
        *value = *value * 10 + (uint64_t)(*at - '0');
    return at && *at == ',' ? at + 1 : NULL;
}

/* Returns what follows the event, or NULL. */
static const char *event_parse(const char *at)
{
    for (size_t i = 0; *at != ' '; i++) {
        if (!*at || i + 1 == HR_PMU_NAME_BYTES)
            return NULL;
        names[hr_pmu_event_count][i] = *at++;
    }
    size_t count = term_count;
    for (at++; *at != ';'; count++) {
        if (count == HR_PMU_TERMS)
            return NULL;
        term *t = &terms[count];
        t->event = hr_pmu_event_count;
        at = number_parse(number_parse(at, &t->type), &t->config);
        at = number_parse(number_parse(at, &t->config1), &t->weight);
        if (!at)
            return NULL;
    }
    term_count = count;
    hr_pmu_event_count++;
    return at + 1;
}

void hr_pmu_configure(const char *setting)
{
    page_bytes = hr_startup_auxiliary(AT_PAGESZ);
    while (setting && hr_pmu_event_count < HR_PMU_EVENTS)
        setting = event_parse(setting);
}

/* The page of a software event is only refreshed when the thread is switched in. So each page fault
 * writes an empty sample to a ring, whose head counts them. */
static bool has_ring(const term *t)
{
    return t->type == PERF_TYPE_SOFTWARE && t->config == PERF_COUNT_SW_PAGE_FAULTS;
}

static bool has_page(const term *t)
{
    return hr_pmu_needs_perf(t->type, t->config);
}

static size_t mapping_bytes(const term *t)
{
    return page_bytes << has_ring(t);
}

static bool starts_group(size_t index)
{
    const term *t = &terms[index];
    return !index || t->event != t[-1].event ||
           hr_pmu_core_kind(t->type, t->config) != hr_pmu_core_kind(t[-1].type, t[-1].config);
}

static long term_open(const hr_thread *thread, const term *t, long leader)
{
    struct perf_event_attr attributes = {.type = (uint32_t)t->type,
                                         .size = PERF_ATTR_SIZE_VER1,
                                         .config = t->config,
                                         .config1 = t->config1,
                                         .sample_period = has_ring(t),
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    return hr_syscall(SYS_perf_event_open, &attributes, hr_thread_id(thread), -1, leader,
                      PERF_FLAG_FD_CLOEXEC);
}

static hr_pmu_page *page_map(const term *t, long fd)
{
    hr_pmu_page *page = hr_map(NULL, mapping_bytes(t), PROT_READ, MAP_SHARED, fd, 0);
    if (!page || has_ring(t) || page->cap_user_rdpmc)
        return page;
    hr_unmap((void *)page, mapping_bytes(t));
    return NULL;
}

/* The others of a group name its first term by its descriptor, which stays open until then. */
static void pages_open(void *argument)
{
    hr_thread *thread = argument;
    long leader = -1;
    for (size_t i = 0; i < term_count; i++) {
        bool leads = starts_group(i);
        if (!has_page(&terms[i]) || (!leads && leader < 0))
            continue;
        if (leads && leader >= 0)
            hr_syscall(SYS_close, leader);
        long fd = term_open(thread, &terms[i], leads ? -1 : leader);
        if (fd >= 0)
            thread->accounts.pmu.pages[i] = page_map(&terms[i], fd);
        if (leads)
            leader = fd;
        else if (fd >= 0)
            hr_syscall(SYS_close, fd);
    }
    if (leader >= 0)
        hr_syscall(SYS_close, leader);
}

static uint64_t software_read(uint64_t config)
{
    if (config == PERF_COUNT_SW_TASK_CLOCK)
        return hr_sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct rusage usage = {0};
    hr_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    if (config == PERF_COUNT_SW_CONTEXT_SWITCHES)
        return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
    return (uint64_t)(config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? usage.ru_majflt : usage.ru_minflt);
}

static uint64_t term_read(const term *t, hr_pmu_page *page)
{
    if (!has_page(t))
        return software_read(t->config);
    if (!page)
        return 0;
    return has_ring(t) ? page->data_head / sizeof(struct perf_event_header)
                       : hr_pmu_page_count(page, hr_processor_counter);
}

static void counters_read(const hr_pmu_thread *pmu, uint64_t counts[HR_PMU_EVENTS])
{
    for (size_t i = 0; i < hr_pmu_event_count; i++)
        counts[i] = 0;
    for (size_t i = 0; i < term_count; i++)
        counts[terms[i].event] += terms[i].weight * term_read(&terms[i], pmu->pages[i]);
}

void hr_pmu_read(const hr_thread *thread, uint64_t totals[HR_PMU_EVENTS])
{
    const hr_pmu_thread *pmu = &thread->accounts.pmu;
    bool runs = pmu->counting && !hr_pause_is_on();
    if (runs)
        counters_read(pmu, totals);
    for (size_t i = 0; i < hr_pmu_event_count; i++) {
        if (runs)
            pmu->records[i]->count = totals[i] + pmu->offsets[i];
        totals[i] = pmu->records[i] ? pmu->records[i]->count : 0;
    }
}

/* The counters go on from the totals that the records hold. */
static void offsets_set(hr_pmu_thread *pmu)
{
    uint64_t counts[HR_PMU_EVENTS];
    counters_read(pmu, counts);
    for (size_t i = 0; i < hr_pmu_event_count; i++)
        pmu->offsets[i] = pmu->records[i]->count - counts[i];
}

void hr_pmu_begin(hr_thread *thread)
{
    hr_pmu_thread *pmu = &thread->accounts.pmu;
    hr_pmu_end(thread); /* the slot's last thread may have ended unseen */
    for (size_t i = 0; i < hr_pmu_event_count; i++) {
        if (pmu->records[i])
            continue;
        pmu->records[i] = hr_live_reserve(sizeof(hr_live_reading));
        if (!pmu->records[i])
            return;
        *pmu->records[i] = (hr_live_reading){.thread = thread->index, .share = HR_PMU_ALWAYS};
        __builtin_memcpy(pmu->records[i]->name, names[i], sizeof names[i]);
        hr_live_publish(HR_LIVE_READING, sizeof(hr_live_reading));
    }
    bool has_pages = false;
    for (size_t i = 0; i < term_count; i++)
        has_pages |= has_page(&terms[i]);
    if (has_pages)
        hr_with_descriptors(pages_open, thread);
    for (size_t i = 0; i < term_count; i++)
        if (has_page(&terms[i]) && !pmu->pages[i])
            pmu->records[terms[i].event]->share = 0;
    pmu->counting = hr_pmu_event_count > 0;
    offsets_set(pmu);
}

/* Counters are read on x86-64 alone. */
static uint64_t cycles_read(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

/* With more events than counters the kernel takes them in turn. */
static uint32_t share_read(const hr_pmu_thread *pmu, size_t event)
{
    hr_pmu_times groups[HR_PMU_TERMS];
    size_t count = 0;
    for (size_t i = 0; i < term_count; i++) {
        if (terms[i].event != event || !has_page(&terms[i]))
            continue;
        if (!pmu->pages[i])
            return 0;
        if (starts_group(i) && !has_ring(&terms[i]))
            groups[count++] = hr_pmu_page_times(pmu->pages[i], cycles_read);
    }
    return count ? hr_pmu_share(groups, count) : HR_PMU_ALWAYS;
}

void hr_pmu_update(hr_thread *thread)
{
    hr_pmu_thread *pmu = &thread->accounts.pmu;
    if (!pmu->counting)
        return;
    if (hr_pause_is_on())
        offsets_set(pmu);
    uint64_t totals[HR_PMU_EVENTS];
    hr_pmu_read(thread, totals);
    for (size_t i = 0; i < hr_pmu_event_count; i++)
        pmu->records[i]->share = share_read(pmu, i);
}

void hr_pmu_end(hr_thread *thread)
{
    hr_pmu_thread *pmu = &thread->accounts.pmu;
    pmu->counting = false;
    for (size_t i = 0; i < term_count; i++) {
        if (pmu->pages[i])
            hr_unmap((void *)pmu->pages[i], mapping_bytes(&terms[i]));
        pmu->pages[i] = NULL;
    }
}
