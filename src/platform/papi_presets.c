#include "platform/papi_presets.h"

#include "base/array.h"
#include "base/string_list.h"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

/* The weight of each term, and then a constant. */
typedef struct {
    uint64_t of[HR_PMU_TERMS + 1];
    bool has_terms;
} sum;

enum { CONSTANT = HR_PMU_TERMS };

static bool operator_apply(char sign, sum *left, sum right)
{
    if (!strchr("+-*", sign) || (sign == '*' && left->has_terms && right.has_terms))
        return false;
    sum a = *left;
    for (size_t i = 0; i <= CONSTANT; i++) {
        if (sign == '*')
            left->of[i] = a.has_terms ? a.of[i] * right.of[CONSTANT] : right.of[i] * a.of[CONSTANT];
        else
            left->of[i] = sign == '+' ? a.of[i] + right.of[i] : a.of[i] - right.of[i];
    }
    left->has_terms |= right.has_terms;
    return true;
}

bool hr_papi_postfix_weigh(const char *postfix, hr_pmu_formula *formula)
{
    sum stack[HR_PMU_TERMS];
    size_t depth = 0;
    for (const char *at = postfix; *(at += strspn(at, "| "));) {
        bool is_term = *at == 'N';
        const char *digits = is_term ? at + 1 : at;
        if (*digits < '0' || *digits > '9') {
            if (depth < 2 || !operator_apply(*at++, &stack[depth - 2], stack[depth - 1]))
                return false;
            depth--;
            continue;
        }
        char *end;
        uint64_t number = strtoull(digits, &end, 10);
        if (depth == HR_LENGTH(stack) || (is_term && number >= formula->count))
            return false;
        stack[depth] = (sum){.has_terms = is_term};
        stack[depth++].of[is_term ? number : CONSTANT] = is_term ? 1 : number;
        at = end;
    }
    for (size_t i = 0; depth == 1 && i < formula->count; i++)
        formula->terms[i].weight = (int64_t)stack[0].of[i];
    return depth == 1 && !stack[0].of[CONSTANT];
}

#if __has_include(<papi.h>)
#include <papi.h>

/* By way of the libpfm that PAPI has started. */
static bool native_encode(void *papi, const char *name, hr_pmu_term *term)
{
    enum { USER_LEVEL = 8, FOR_PERF = 1 };
    struct perf_event_attr attributes = {.size = sizeof attributes};
    struct {
        struct perf_event_attr *attributes;
        char **full_name;
        size_t size;
        int index, cpu, flags, padding;
    } request = {.attributes = &attributes, .size = sizeof request};
    int (*encode)(const char *, int, int, void *) = dlsym(papi, "pfm_get_os_event_encoding");
    if (!encode || encode(name, USER_LEVEL, FOR_PERF, &request) != 0)
        return false;
    *term = (hr_pmu_term){attributes.type, attributes.config, attributes.config1, 1};
    return attributes.type != PERF_TYPE_SOFTWARE;
}

#define PAPI_CALL(papi, function, ...)                                                             \
    ((__typeof__(&(function)))dlsym(papi, #function))(__VA_ARGS__)

static bool preset_encode(void *papi, const char *name, hr_pmu_formula *formula, hr_error *error)
{
    int code;
    PAPI_event_info_t preset;
    if (PAPI_CALL(papi, PAPI_event_name_to_code, name, &code) != PAPI_OK ||
        PAPI_CALL(papi, PAPI_get_event_info, code, &preset) != PAPI_OK)
        return hr_fail(error, "PAPI has no preset %s; `papi_avail` lists them", name);
    bool subtracts = strcmp(preset.derived, "DERIVED_SUB") == 0;
    bool ok = preset.count > 0 && preset.count <= HR_PMU_TERMS && !strstr(preset.derived, "_PS");
    formula->count = strcmp(preset.derived, "DERIVED_CMPD") == 0 ? 1 : preset.count;
    for (size_t i = 0; ok && i < formula->count; i++) {
        ok = native_encode(papi, preset.name[i], &formula->terms[i]);
        formula->terms[i].weight = subtracts && i ? -1 : 1;
    }
    if (!ok)
        return hr_fail(
            error, "%s cannot be counted on this processor; `papi_avail -a` lists what can", name);
    return !*preset.postfix || hr_papi_postfix_weigh(preset.postfix, formula) ||
           hr_fail(error,
                   "%s is not a sum of counters; ask for its native events, which "
                   "`papi_avail -e %s` lists",
                   name, name);
}

bool hr_papi_resolve(const char *name, hr_pmu_formula *formula, hr_error *error)
{
    char *library = hr_string_format("libpapi.so.%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
                                     PAPI_VERSION_MINOR(PAPI_VERSION));
    void *papi = dlopen(library, RTLD_NOW);
    bool ok =
        (papi && PAPI_CALL(papi, PAPI_library_init, PAPI_VER_CURRENT) == PAPI_VER_CURRENT) ||
        hr_fail(error,
                "the event %s needs PAPI, and %s cannot be loaded; install it (papi-tools), or see "
                "`headroom run --help` for the events that need nothing",
                name, library);
    free(library);
    if (!ok)
        return false;
    if (hr_starts_with(name, "PAPI_"))
        return preset_encode(papi, name, formula, error);
    formula->count = 1;
    return native_encode(papi, name, formula->terms) ||
           hr_fail(error,
                   "this processor has no event called %s; see `headroom run --help`, "
                   "`papi_avail` and `papi_native_avail`",
                   name);
}
#else
bool hr_papi_resolve(const char *name, hr_pmu_formula *formula, hr_error *error)
{
    (void)formula;
    return hr_fail(error,
                   "the event %s needs PAPI; install its headers (libpapi-dev) and build Headroom "
                   "again, or see `headroom run --help` for the events that need nothing",
                   name);
}
#endif
