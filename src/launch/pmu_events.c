#include "launch/pmu_events.h"

#include "platform/papi_presets.h"
#include "recording/pmu.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char USUAL_EVENTS[] = "cycles,instructions,cache-misses,branch-misses";

/* As perf names them. */
static const struct {
    const char *name;
    uint32_t type, config;
} generic_events[] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
};

static bool event_resolve(const char *name, hr_pmu_formula *formula, hr_error *error)
{
    if (!*name || strlen(name) >= HR_PMU_NAME_BYTES || strpbrk(name, " ;"))
        return hr_fail(error, "--events takes names of up to %d characters, parted by commas alone",
                       HR_PMU_NAME_BYTES - 1);
    for (size_t i = 0; i < HR_LENGTH(generic_events); i++) {
        if (strcmp(hr_pmu_canonical(name), generic_events[i].name) == 0) {
            *formula =
                (hr_pmu_formula){1, {{generic_events[i].type, generic_events[i].config, 0, 1}}};
            return true;
        }
    }
    return hr_papi_resolve(name, formula, error);
}

/* Asking perf for an event costs milliseconds, and this does not. */
static bool has_pmu(void)
{
    glob_t found;
    bool any = glob("/sys/bus/event_source/devices/cpu*/events", GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return any;
}

static bool term_try(const char *name, hr_pmu_term term, hr_error *error)
{
    if (!hr_pmu_needs_perf(term.type, term.config))
        return true;
    struct perf_event_attr attributes = {.type = term.type,
                                         .size = sizeof attributes,
                                         .config = term.config,
                                         .config1 = term.config1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    long fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    if (fd >= 0) {
        close((int)fd);
        return true;
    }
    if (errno == EACCES || errno == EPERM || errno == ENOSYS)
        return hr_fail(error,
                       "%s: this system forbids perf events; set kernel.perf_event_paranoid "
                       "to 2 or less, or allow them in the container",
                       name);
    return hr_fail(error, "%s: this machine has %s; leave it out of --events", name,
                   has_pmu() ? "no such counter" : "no hardware counters");
}

static bool setting_write(FILE *out, char *list, bool tries, hr_error *error)
{
    const char *names[HR_PMU_EVENTS];
    size_t count = 0, terms = 0;
    for (const char *name; (name = strsep(&list, ","));) {
        hr_pmu_formula formula;
        if (!event_resolve(name, &formula, error))
            return false;
        terms += formula.count;
        if (count == HR_PMU_EVENTS || terms > HR_PMU_TERMS)
            return hr_fail(error,
                           "--events takes %d events, made of %d counters, at most; share "
                           "them out over several runs",
                           HR_PMU_EVENTS, HR_PMU_TERMS);
        for (size_t i = 0; i < count; i++)
            if (strcmp(hr_pmu_canonical(names[i]), hr_pmu_canonical(name)) == 0)
                return hr_fail(error, "--events: %s repeats %s; leave one out", name, names[i]);
        fprintf(out, "%s ", names[count++] = name);
        for (const hr_pmu_term *t = formula.terms; t < formula.terms + formula.count; t++) {
            if (tries && !term_try(name, *t, error))
                return false;
            fprintf(out, "%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",", t->type, t->config,
                    t->config1, (uint64_t)t->weight);
        }
        fputc(';', out);
    }
    return true;
}

bool hr_pmu_events_export(const char *list, hr_error *error)
{
    unsetenv(HR_ENV_PMU);
    if (list ? strcmp(list, "none") == 0 : !has_pmu())
        return true;
    char *setting = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&setting, &size);
    if (!out)
        return hr_fail(error, "out of memory");
    char *names = hr_string_copy(list ? list : USUAL_EVENTS);
    bool ok = setting_write(out, names, list != NULL, error);
    fclose(out);
    if (ok)
        setenv(HR_ENV_PMU, setting, 1);
    free(names);
    free(setting);
    return ok;
}
