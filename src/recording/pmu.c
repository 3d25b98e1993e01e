#include "recording/pmu.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *preset, *name;
} synonyms[] = {
    {"PAPI_TOT_CYC", "cycles"},  {"PAPI_TOT_INS", "instructions"}, {"PAPI_REF_CYC", "ref-cycles"},
    {"PAPI_BR_INS", "branches"}, {"PAPI_BR_MSP", "branch-misses"},
};

/* These stand in a formula for the sum's times. */
static const char WALL[] = "", CPU[] = " ";

enum { LINE_BYTES = 64 };

/* Each is offset + scale x above / below. A count over the cycles, times the clock rate, is that
 * count over the time on a CPU. */
static const struct {
    const char *key, *label, *above, *below;
    bool is_fraction;
    double scale, offset;
} formulas[] = {
    /* key, label, above, below, is_fraction, scale, offset */
    {"instructions_per_cycle", "IPC", "instructions", "cycles", false, 1, 0},
    {"clock_hz", "Hz", "cycles", CPU, false, 1, 0},
    {"cache_misses_per_instruction", NULL, "cache-misses", "instructions", false, 1, 0},
    {"branch_misses_per_instruction", NULL, "branch-misses", "instructions", false, 1, 0},
    {"branch_miss_ratio", "branches missed", "branch-misses", "branches", true, 1, 0},
    {"fp_instruction_fraction", "floating point", "PAPI_FP_INS", "instructions", true, 1, 0},
    {"l1_instruction_miss_ratio", "L1 code misses", "PAPI_L2_ICR", "PAPI_L1_ICR", true, 1, 0},
    {"l1_data_hit_rate", "L1 hits", "PAPI_L1_DCM", "PAPI_LST_INS", true, -1, 1},
    {"l1_data_miss_ratio", "L1 misses", "PAPI_L1_DCM", "PAPI_L1_DCA", true, 1, 0},
    {"l1_fill_bytes_per_s", "B/s into L1", "PAPI_L1_TCM", CPU, false, LINE_BYTES, 0},
    {"l2_fill_bytes_per_s", "B/s into L2", "PAPI_L2_TCM", CPU, false, LINE_BYTES, 0},
    {"l3_fill_bytes_per_s", "B/s into L3", "PAPI_L3_TCM", CPU, false, LINE_BYTES, 0},
    {"fp_instructions_per_cpu_s", NULL, "PAPI_FP_INS", CPU, false, 1, 0},
    {"fp_instructions_per_s", "FP instructions/s", "PAPI_FP_INS", WALL, false, 1, 0},
    {"instructions_per_cpu_s", NULL, "instructions", CPU, false, 1, 0},
    {"instructions_per_s", NULL, "instructions", WALL, false, 1, 0},
    {"cpus_utilised", NULL, CPU, WALL, false, 1, 0},
};

_Static_assert(HR_LENGTH(formulas) == HR_PMU_METRICS, "one formula a metric");

const char *hr_pmu_canonical(const char *name)
{
    for (size_t i = 0; i < HR_LENGTH(synonyms); i++)
        if (strcmp(name, synonyms[i].preset) == 0)
            return synonyms[i].name;
    return name;
}

/* events->count if it is not there. */
static size_t event_find(const hr_pmu_events *events, const char *name)
{
    size_t i = 0;
    name = hr_pmu_canonical(name);
    while (i < events->count && strcmp(hr_pmu_canonical(events->names[i]), name) != 0)
        i++;
    return i;
}

hr_pmu_events hr_pmu_events_of(const hr_recording *recording)
{
    hr_pmu_events events = {.least_share = 1};
    HR_EACH (reading, recording->readings) {
        if (events.count < HR_PMU_EVENTS && event_find(&events, reading->event) == events.count)
            events.names[events.count++] = reading->event;
        if (reading->share)
            events.least_share = fmin(events.least_share, (double)reading->share / HR_PMU_ALWAYS);
    }
    return events;
}

static void coverage_add(hr_pmu_sum *sum, size_t event, hr_pmu_coverage part)
{
    hr_pmu_coverage *whole = &sum->coverage[event];
    whole->count += part.count;
    whole->counted_s += part.counted_s;
    whole->missed_s += part.missed_s;
    whole->has_counted |= part.has_counted;
    whole->has_missed |= part.has_missed;
    if (whole->has_missed && (!whole->has_counted || whole->missed_s > whole->counted_s))
        sum->counts[event] = NAN;
    else if (whole->missed_s > 0)
        sum->counts[event] = round(whole->count * (1 + whole->missed_s / whole->counted_s));
    else
        sum->counts[event] = whole->count;
}

double hr_pmu_filled_share(const hr_pmu_sum *sum)
{
    double most = 0;
    for (size_t i = 0; i < HR_PMU_EVENTS; i++) {
        hr_pmu_coverage event = sum->coverage[i];
        if (event.missed_s > 0 && !isnan(sum->counts[i]))
            most = fmax(most, event.missed_s / (event.missed_s + event.counted_s));
    }
    return most;
}

static double cpu_time_s(const hr_recorded_thread *thread)
{
    return ((double)thread->user_ns + (double)thread->kernel_ns) / 1e9;
}

/* Nothing can stand in for a region that was not seen to end. */
static double reading_time_s(const hr_recording *recording, const hr_reading *reading)
{
    if (reading->region == HR_NO_USER_REGION)
        return cpu_time_s(&recording->threads.items[reading->thread]);
    const hr_user_region_use *use = &recording->region_uses.items[reading->region];
    return use->cut && !reading->share ? INFINITY : (double)use->sums.time_ns / 1e9;
}

void hr_pmu_sum_add(hr_pmu_sum *sum, const hr_recording *recording, const hr_pmu_events *events,
                    const hr_reading *reading)
{
    size_t event = event_find(events, reading->event);
    if (event == events->count)
        return;
    double time_s = reading_time_s(recording, reading);
    /* A preset that subtracts can end a little below zero. */
    double count = reading->count > INT64_MAX ? 0 : (double)reading->count;
    hr_pmu_coverage part = {.missed_s = time_s, .has_missed = true};
    if (reading->share)
        part = (hr_pmu_coverage){.count = round(count * ((double)HR_PMU_ALWAYS / reading->share)),
                                 .counted_s = time_s,
                                 .has_counted = true};
    coverage_add(sum, event, part);
}

void hr_pmu_sum_join(hr_pmu_sum *sum, const hr_pmu_sum *part)
{
    for (size_t i = 0; i < HR_PMU_EVENTS; i++)
        coverage_add(sum, i, part->coverage[i]);
    sum->wall_s = fmax(sum->wall_s, part->wall_s);
    sum->cpu_s += part->cpu_s;
}

hr_pmu_sum *hr_pmu_by_thread(const hr_recording *recording, const hr_pmu_events *events)
{
    hr_pmu_sum *sums = hr_allocate(recording->threads.count, sizeof *sums);
    for (size_t i = 0; i < recording->threads.count; i++) {
        const hr_recorded_thread *thread = &recording->threads.items[i];
        /* The counts leave out pauses and a thread's times do not, so there are no rates then. */
        sums[i].wall_s = (double)thread->alive_ns / 1e9;
        sums[i].cpu_s = recording->pauses.count ? NAN : cpu_time_s(thread);
    }
    HR_EACH (reading, recording->readings)
        if (reading->region == HR_NO_USER_REGION)
            hr_pmu_sum_add(&sums[reading->thread], recording, events, reading);
    return sums;
}

hr_pmu_sum hr_pmu_total(const hr_recording *recording, const hr_pmu_sum *sums)
{
    hr_pmu_sum total = {.wall_s = recording->run.wall_s};
    for (size_t i = 0; i < recording->threads.count; i++)
        hr_pmu_sum_join(&total, &sums[i]);
    return total;
}

static double operand(const char *name, const hr_pmu_events *events, const hr_pmu_sum *sum)
{
    if (name == WALL || name == CPU)
        return name == WALL && !isnan(sum->cpu_s) ? sum->wall_s : sum->cpu_s;
    size_t event = event_find(events, name);
    return event < events->count ? sum->counts[event] : NAN;
}

hr_pmu_metric hr_pmu_metric_of(size_t index, const hr_pmu_events *events, const hr_pmu_sum *sum)
{
    const __typeof__(*formulas) *f = &formulas[index];
    double above = operand(f->above, events, sum), below = operand(f->below, events, sum);
    return (hr_pmu_metric){f->key, f->label, f->is_fraction,
                           below > 0 ? f->offset + f->scale * above / below : NAN};
}
