/* Hardware counters and the kernel's software events, and the metrics derived from them. */
#ifndef HR_RECORDING_PMU_H
#define HR_RECORDING_PMU_H

#include "recording/recording.h"

/* The events that a recording has, in the order asked for. The names are the recording's. */
typedef struct {
    const char *names[HR_PMU_EVENTS];
    size_t count;
    double least_share; /* of a thread's time, that an event was counting for; 1 unless it shared */
} hr_pmu_events;

hr_pmu_events hr_pmu_events_of(const hr_recording *recording);

/* Of one event: the count of the threads that counted it, their time, and that of the others. */
typedef struct {
    double count, counted_s, missed_s;
    bool has_counted, has_missed;
} hr_pmu_coverage;

/* What some threads did, or a region. A zeroed sum is empty. Threads that never counted an event
 * are taken to have had the others' rate, unless they ran for longer than those: then the count is
 * NAN. */
typedef struct {
    double counts[HR_PMU_EVENTS]; /* scaled to all the time */
    hr_pmu_coverage coverage[HR_PMU_EVENTS];
    double wall_s; /* the longest of the threads' */
    double cpu_s;  /* summed; in a region, their wall time stands for it; may be NAN */
} hr_pmu_sum;

/* The most of any known count that stands for threads that never counted. */
double hr_pmu_filled_share(const hr_pmu_sum *sum);

void hr_pmu_sum_add(hr_pmu_sum *sum, const hr_recording *recording, const hr_pmu_events *events,
                    const hr_reading *reading);
void hr_pmu_sum_join(hr_pmu_sum *sum, const hr_pmu_sum *part);

/* One for each of the recording's threads, for free(). */
hr_pmu_sum *hr_pmu_by_thread(const hr_recording *recording, const hr_pmu_events *events);

/* Of the whole run, given those. */
hr_pmu_sum hr_pmu_total(const hr_recording *recording, const hr_pmu_sum *sums);

enum { HR_PMU_METRICS = 17 };

typedef struct {
    const char *key;
    const char *label; /* NULL for one that the text leaves out */
    bool is_fraction;
    double value; /* NAN without the events that it needs */
} hr_pmu_metric;

hr_pmu_metric hr_pmu_metric_of(size_t index, const hr_pmu_events *events, const hr_pmu_sum *sum);

/* The name that stands for this one: `cycles` for PAPI_TOT_CYC. Most stand for themselves. */
const char *hr_pmu_canonical(const char *name);

#endif
