#include "platform/pmu.h"

#include "base/sort.h"
#include "base/string_list.h"
#include "platform/system_file.h"
#include "wire/pmu_page.h"

#include <errno.h>
#include <glob.h>
#include <hwloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A hybrid processor has cpu_core, cpu_atom and so on in place of cpu, each with a list of CPUs. */
hr_core_pmus hr_core_pmus_find(const char *devices)
{
    hr_core_pmus pmus = {0};
    char *pattern = hr_string_format("%s/cpu*", devices);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && pmus.count < HR_CORE_KINDS; i++) {
        char *type = hr_system_file_read(found.gl_pathv[i], "type");
        char *cpus = hr_system_file_read(found.gl_pathv[i], "cpus");
        int length = (int)strcspn(cpus, "\n");
        if (*type && (length || hr_ends_with(found.gl_pathv[i], "/cpu"))) {
            hr_core_pmu *pmu = &pmus.items[pmus.count++];
            pmu->type = (uint32_t)strtoul(type, NULL, 10);
            snprintf(pmu->cpus, sizeof pmu->cpus, "%.*s", length, cpus);
        }
        free(type);
        free(cpus);
    }
    globfree(&found);
    free(pattern);
    HR_SORT_BY(pmu, pmus, pmu->type);
    return pmus;
}

static bool cpus_include(const char *whole, const char *part)
{
    hwloc_bitmap_t outer = hwloc_bitmap_alloc(), inner = hwloc_bitmap_alloc();
    bool includes = hwloc_bitmap_list_sscanf(outer, whole) == 0 &&
                    hwloc_bitmap_list_sscanf(inner, part) == 0 &&
                    hwloc_bitmap_isincluded(inner, outer);
    hwloc_bitmap_free(outer);
    hwloc_bitmap_free(inner);
    return includes;
}

static bool fits_every_kind(hr_pmu_term term)
{
    return (term.type == PERF_TYPE_HARDWARE || term.type == PERF_TYPE_HW_CACHE) &&
           !hr_pmu_core_kind(term.type, term.config);
}

static bool one_kind_check(const hr_core_pmus *pmus, const char *allowed, const char *name,
                           hr_pmu_term term, hr_error *error)
{
    uint32_t kind = hr_pmu_core_kind(term.type, term.config);
    HR_EACH (pmu, *pmus)
        if (pmu->type == (kind ? kind : term.type) && !cpus_include(pmu->cpus, allowed))
            return hr_fail(error,
                           "%s counts on only one of this processor's kinds of core; put "
                           "`taskset -c %s` before `headroom`",
                           name, pmu->cpus);
    return true;
}

bool hr_pmu_formula_spread(const hr_core_pmus *pmus, const char *allowed, const char *name,
                           hr_pmu_formula *formula, hr_error *error)
{
    if (pmus->count < 2)
        return true;
    size_t count = formula->count, generic = 0;
    for (size_t i = 0; i < count; i++) {
        if (fits_every_kind(formula->terms[i]))
            generic++;
        else if (!one_kind_check(pmus, allowed, name, formula->terms[i], error))
            return false;
    }
    if (generic < count)
        return true;
    if (count * pmus->count > HR_PMU_TERMS)
        return hr_fail(error, "%s needs over %d counters here; leave it out of --events", name,
                       HR_PMU_TERMS);
    hr_pmu_formula one = *formula;
    formula->count = 0;
    HR_EACH (pmu, *pmus)
        for (size_t i = 0; i < count; i++) {
            formula->terms[formula->count] = one.terms[i];
            formula->terms[formula->count++].config |= (uint64_t)pmu->type << 32;
        }
    return true;
}

static int term_open(hr_pmu_term term, int leader)
{
    struct perf_event_attr attributes = {.type = term.type,
                                         .size = sizeof attributes,
                                         .config = term.config,
                                         .config1 = term.config1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static hr_pmu_verdict refusal_explain(hr_pmu_term term)
{
    int alone = term_open(term, -1);
    if (alone >= 0) {
        close(alone);
        return HR_PMU_TOO_MANY;
    }
    return errno == EACCES || errno == EPERM || errno == ENOSYS ? HR_PMU_FORBIDDEN : HR_PMU_ABSENT;
}

/* The kernel accepts a group that fits the processor, even if its watchdog holds a counter for
 * good. */
static bool gets_a_turn(hr_pmu_page *page)
{
    const clock_t end = clock() + CLOCKS_PER_SEC / 10;
    while (!page->index && !page->time_running)
        if (clock() > end)
            return false;
    return true;
}

/* Only root may read whether sysfs allows rdpmc, but the event's page tells anyone. */
static hr_pmu_verdict page_judge(int event, bool must_run)
{
    size_t bytes = (size_t)sysconf(_SC_PAGESIZE);
    struct perf_event_mmap_page *page = mmap(NULL, bytes, PROT_READ, MAP_SHARED, event, 0);
    if (page == MAP_FAILED)
        return HR_PMU_FORBIDDEN;
    hr_pmu_verdict verdict = HR_PMU_COUNTS;
    if (!page->cap_user_rdpmc)
        verdict = HR_PMU_UNREADABLE;
    else if (must_run && !gets_a_turn(page))
        verdict = HR_PMU_TOO_MANY;
    munmap(page, bytes);
    return verdict;
}

static uint32_t kind_of(hr_pmu_term term)
{
    return hr_pmu_core_kind(term.type, term.config);
}

hr_pmu_verdict hr_pmu_formula_try(const hr_pmu_formula *formula)
{
    const hr_pmu_term *terms = formula->terms;
    hr_pmu_verdict verdict = HR_PMU_COUNTS;
    int events[HR_PMU_TERMS];
    size_t count = 0;
    for (size_t leader = 0; count < formula->count; count++) {
        if (kind_of(terms[count]) != kind_of(terms[leader]))
            leader = count;
        events[count] = term_open(terms[count], leader == count ? -1 : events[leader]);
        if (events[count] < 0) {
            verdict = refusal_explain(terms[count]);
            break;
        }
    }
    bool is_one_group = count > 1 && kind_of(terms[0]) == kind_of(terms[count - 1]);
    for (size_t i = 0; i < count; i++) {
        bool needs_rdpmc =
            terms[i].type != PERF_TYPE_SOFTWARE || terms[i].config != PERF_COUNT_SW_PAGE_FAULTS;
        if (verdict == HR_PMU_COUNTS && needs_rdpmc)
            verdict = page_judge(events[i], is_one_group && i == 0);
        close(events[i]);
    }
    return verdict;
}
