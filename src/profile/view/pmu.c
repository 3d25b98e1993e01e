#include "profile/view/pmu.h"

#include "base/keyed.h"
#include "base/words.h"
#include "output/json_members.h"

#include <math.h>
#include <stdlib.h>

/* A metric is listed only where the events for it were counted. */
void hr_pmu_sum_write_json(hr_output *stream, const hr_pmu_events *events, const hr_pmu_sum *sum)
{
    hr_output_text(stream, ",\"counts\":{");
    for (size_t i = 0; i < events->count; i++) {
        hr_output_text(stream, i ? "," : "");
        hr_output_json_string(stream, events->names[i]);
        hr_output_text(stream, ":");
        hr_output_number(stream, sum->counts[i], "null");
    }
    hr_output_text(stream, "},\"metrics\":{");
    for (size_t i = 0, written = 0; i < HR_PMU_METRICS; i++) {
        hr_pmu_metric metric = hr_pmu_metric_of(i, events, sum);
        if (isnan(metric.value))
            continue;
        hr_output_text(stream, written++ ? "," : "");
        hr_output_json_string(stream, metric.key);
        hr_output_text(stream, ":");
        hr_output_number(stream, metric.value, "null");
    }
    hr_output_text(stream, "}");
}

void hr_thread_write_json(hr_output *stream, const hr_recording *recording, uint32_t thread)
{
    uint32_t process = recording->threads.items[thread].process;
    hr_output_text(stream, "\"thread\":");
    hr_output_number(stream, thread, "null");
    number_write(stream, "pid", recording->processes.items[process].pid);
    number_write(stream, "rank",
                 recording->placements.count ? (double)recording->placements.items[process].rank
                                             : NAN);
}

static void threads_write(hr_output *stream, const hr_recording *recording,
                          const hr_pmu_events *events, const hr_pmu_sum *sums)
{
    hr_output_text(stream, ",\"threads\":[");
    for (uint32_t i = 0; i < recording->threads.count; i++) {
        hr_output_text(stream, i ? ",\n{" : "\n{");
        hr_thread_write_json(stream, recording, i);
        hr_pmu_sum_write_json(stream, events, &sums[i]);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
}

static void ranks_write(hr_output *stream, const hr_recording *recording,
                        const hr_pmu_events *events, const hr_pmu_sum *sums)
{
    hr_keyed_array order = {0};
    for (size_t i = 0; recording->placements.count && i < recording->threads.count; i++)
        HR_PUSH(
            order,
            (hr_keyed){recording->placements.items[recording->threads.items[i].process].rank, i});
    hr_keyed_sort(&order);
    hr_output_text(stream, ",\"ranks\":[");
    for (size_t first = 0, end = 0; first < order.count; first = end) {
        hr_pmu_sum sum = {0};
        for (; end < order.count && order.items[end].key == order.items[first].key; end++)
            hr_pmu_sum_join(&sum, &sums[order.items[end].value]);
        hr_output_text(stream, first ? ",\n{\"rank\":" : "\n{\"rank\":");
        hr_output_number(stream, (double)order.items[first].key, "null");
        hr_pmu_sum_write_json(stream, events, &sum);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
    free(order.items);
}

void hr_pmu_write_json(hr_output *stream, const hr_profile *profile)
{
    const hr_recording *recording = profile->recording;
    hr_pmu_events events = hr_pmu_events_of(recording);
    key_write(stream, "counters");
    if (!events.count) {
        hr_output_text(stream, "null");
        return;
    }
    hr_pmu_sum *sums = hr_pmu_by_thread(recording, &events), total = hr_pmu_total(recording, sums);
    hr_output_text(stream, "{\"least_share\":");
    hr_output_number(stream, events.least_share, "null");
    number_write(stream, "inserted_instructions",
                 profile->total.instructions > 0 ? profile->total.inserted_instructions : NAN);
    hr_pmu_sum_write_json(stream, &events, &total);
    threads_write(stream, recording, &events, sums);
    ranks_write(stream, recording, &events, sums);
    hr_output_text(stream, "}");
    free(sums);
}

/* Returns whether any event is known. */
static bool totals_print(FILE *out, const hr_pmu_events *events, const hr_pmu_sum *total)
{
    bool known = false;
    for (size_t i = 0; i < events->count; i++) {
        known |= !isnan(total->counts[i]);
        fprintf(out, "%s%s %s", i ? ", " : "", events->names[i],
                isnan(total->counts[i]) ? "unknown" : hr_word_count(total->counts[i]).text);
    }
    for (size_t i = 0; i < HR_PMU_METRICS; i++) {
        hr_pmu_metric metric = hr_pmu_metric_of(i, events, total);
        if (metric.label && !isnan(metric.value))
            fprintf(out, ", %s %s", metric.label,
                    metric.is_fraction   ? hr_word_percent(metric.value).text
                    : metric.value < 1e3 ? hr_word_number(metric.value).text
                                         : hr_word_count(metric.value).text);
    }
    return known;
}

char *hr_pmu_summary(const hr_profile *profile)
{
    const hr_recording *recording = profile->recording;
    hr_pmu_events events = hr_pmu_events_of(recording);
    char *text = NULL;
    size_t size = 0;
    FILE *out = events.count ? open_memstream(&text, &size) : NULL;
    if (!out)
        return NULL;
    hr_pmu_sum *sums = hr_pmu_by_thread(recording, &events), total = hr_pmu_total(recording, sums);
    fprintf(out,
            "Counters%s%s: ", recording->run.uncounted_reason ? "" : ", with Headroom's own work",
            events.least_share < 0.99 ? ", estimated from turns" : "");
    bool known = totals_print(out, &events, &total);
    fclose(out);
    char *line = known ? hr_words_printable(text, SIZE_MAX) : NULL;
    free(text);
    free(sums);
    return line;
}
