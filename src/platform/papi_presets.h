/* PAPI's presets and the processor's native events, as perf counters. PAPI is loaded only for
 * this, and counts nothing itself. */
#ifndef HR_PLATFORM_PAPI_PRESETS_H
#define HR_PLATFORM_PAPI_PRESETS_H

#include "base/error.h"
#include "wire/pmu.h"

#include <stddef.h>

/* The fields of perf_event_attr. */
typedef struct {
    uint32_t type;
    uint64_t config, config1;
    int64_t weight;
} hr_pmu_term;

/* An event is the weighted sum of its terms. */
typedef struct {
    size_t count;
    hr_pmu_term terms[HR_PMU_TERMS];
} hr_pmu_formula;

bool hr_papi_resolve(const char *name, hr_pmu_formula *formula, hr_error *error);

/* Sets the weights of the formula's terms from PAPI's postfix form, such as "N0|N1|2|*|+|". False
 * unless that is a weighted sum. */
bool hr_papi_postfix_weigh(const char *postfix, hr_pmu_formula *formula);

#endif
