#include "runtime/accounts/pmu.h"

#include "runtime/accounts/pause.h"
#include "runtime/descriptors.h"
#include "runtime/live.h"
#include "runtime/memory.h"
#include "runtime/processor.h"
#include "runtime/startup.h"

#include <elf.h>
#include <sys/resource.h>
#include <time.h>

typedef struct {
    uint64_t type, config, config1, weight;
    size_t event;
} term;

typedef const volatile struct perf_event_mmap_page page;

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

typedef struct {
    hr_thread *thread;
    size_t term;
} opening;

static void page_open(void *argument)
{
    const opening *o = argument;
    const term *t = &terms[o->term];
    struct perf_event_attr attributes = {.type = (uint32_t)t->type,
                                         .size = PERF_ATTR_SIZE_VER1,
                                         .config = t->config,
                                         .config1 = t->config1,
                                         .sample_period = has_ring(t),
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    long fd = hr_syscall(SYS_perf_event_open, &attributes, hr_thread_id(o->thread), -1, -1,
                         PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return;
    page *mapping = hr_map(NULL, mapping_bytes(t), PROT_READ, MAP_SHARED, fd, 0);
    hr_syscall(SYS_close, fd);
    if (!mapping || has_ring(t) || mapping->cap_user_rdpmc)
        o->thread->accounts.pmu.pages[o->term] = mapping;
    else
        hr_unmap((void *)mapping, mapping_bytes(t));
}

static uint64_t hardware_read(page *p)
{
    uint32_t serial;
    uint64_t count;
    do {
        serial = p->lock;
        uint32_t index = p->index;
        unsigned spare_bits = (64U - p->pmc_width) % 64;
        count = (uint64_t)p->offset;
        if (index && p->cap_user_rdpmc)
            count +=
                (uint64_t)((int64_t)(hr_processor_counter(index - 1) << spare_bits) >> spare_bits);
    } while (p->lock != serial);
    return count;
}

static uint64_t software_read(uint64_t config)
{
    if (config == PERF_COUNT_SW_TASK_CLOCK)
        return hr_sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct rusage usage = {0};
    hr_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    return (uint64_t)(config == PERF_COUNT_SW_CONTEXT_SWITCHES  ? usage.ru_nvcsw + usage.ru_nivcsw
                      : config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? usage.ru_majflt
                                                                : usage.ru_minflt);
}

static void counters_read(const hr_pmu_thread *pmu, uint64_t counts[HR_PMU_EVENTS])
{
    for (size_t i = 0; i < hr_pmu_event_count; i++)
        counts[i] = 0;
    for (size_t i = 0; i < term_count; i++) {
        const term *t = &terms[i];
        page *p = pmu->pages[i];
        uint64_t count = !has_page(t)  ? software_read(t->config)
                         : !p          ? 0
                         : has_ring(t) ? p->data_head / sizeof(struct perf_event_header)
                                       : hardware_read(p);
        counts[t->event] += t->weight * count;
    }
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
    for (size_t i = 0; i < term_count; i++) {
        if (has_page(&terms[i]))
            hr_with_descriptors(page_open, &(opening){thread, i});
        if (has_page(&terms[i]) && !pmu->pages[i])
            pmu->records[terms[i].event]->share = 0;
    }
    pmu->counting = hr_pmu_event_count > 0;
    offsets_set(pmu);
}

/* With more events than counters the kernel takes them in turn. */
static void shares_update(const hr_pmu_thread *pmu)
{
    uint32_t shares[HR_PMU_EVENTS];
    for (size_t i = 0; i < hr_pmu_event_count; i++)
        shares[i] = HR_PMU_ALWAYS;
    for (size_t i = 0; i < term_count; i++) {
        page *p = pmu->pages[i];
        uint32_t *share = &shares[terms[i].event];
        uint64_t enabled_us = p ? p->time_enabled / 1000 : 0;
        if (has_page(&terms[i]) && !p)
            *share = 0;
        else if (enabled_us)
            *share = (uint32_t)hr_min(*share, p->time_running / 1000 * HR_PMU_ALWAYS / enabled_us);
    }
    for (size_t i = 0; i < hr_pmu_event_count; i++)
        pmu->records[i]->share = shares[i];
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
    shares_update(pmu);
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
