/* Files, the regions that the program marks, and hardware counters. */
#include "recording/io.h"
#include "profile/view/html/page.h"
#include "recording/user_regions.h"

#include <stdlib.h>

void hr_page_io(const hr_page *page)
{
    static const hr_html_column columns[] = {
        {"File", 0, true},
        {"Time", HR_MEASURED, false},
        {"Read", HR_COUNTED, false},
        {"Written", HR_COUNTED, false},
        {"Reads", HR_COUNTED, false},
        {"Writes", HR_COUNTED, false},
        {"Under 4 KiB", HR_COUNTED, false},
        {"Opens", HR_COUNTED, false},
    };
    if (!page->profile->recording->files.count)
        return;
    hr_html_section_open(page->out, "files", "Files",
                         "The time of a pipe or a terminal is mostly a wait for its other end.");
    hr_html_table table =
        hr_html_table_open(page->out, "System calls by file", columns, HR_LENGTH(columns));
    HR_EACH (file, page->profile->recording->files) {
        const hr_io_counts *c = &file->counts;
        hr_html_row(&table);
        hr_html_name(&table, file->path);
        hr_html_number(&table, hr_io_time_s(c), hr_word_fine_seconds);
        HR_HTML_NUMBERS(&table, hr_word_fine_bytes, (double)c->bytes[HR_IO_READ],
                        (double)c->bytes[HR_IO_WRITE]);
        HR_HTML_NUMBERS(&table, hr_word_fine_count, (double)c->calls[HR_IO_READ],
                        (double)c->calls[HR_IO_WRITE],
                        (double)(c->small_calls[HR_IO_READ] + c->small_calls[HR_IO_WRITE]),
                        (double)c->calls[HR_IO_OPEN]);
    }
    hr_html_table_close(&table);
    hr_html_section_close(page->out);
}

static void region_cell(hr_output *out, const hr_user_region *region)
{
    hr_markup(out, "<td style=\"padding-left:%upx\"><code>%s</code>", 8 + 16 * region->depth,
              region->name);
}

static void regions_write(hr_output *out, hr_user_regions regions)
{
    static const hr_html_column columns[] = {
        {"Region", 0, true},
        {"Calls", HR_COUNTED, false},
        {"Threads", HR_COUNTED, false},
        {"Time", HR_MEASURED, false},
        {"Own time", HR_MEASURED, false},
        {"Longest thread", HR_MEASURED, false},
        {"FLOPs", HR_COUNTED, false},
        {"Bytes at L1", HR_COUNTED, false},
        {"GFLOP/s", HR_MEASURED, false},
    };
    hr_html_section_open(out, "regions", "Regions",
                         "As the program marks them. Figures include the regions inside, and are "
                         "summed over threads.");
    hr_html_table table = hr_html_table_open(out, "Marked regions", columns, HR_LENGTH(columns));
    HR_EACH (region, regions) {
        hr_html_row(&table);
        region_cell(out, region);
        HR_HTML_NUMBERS(&table, hr_word_fine_count, region->calls, (double)region->uses.count);
        HR_HTML_NUMBERS(&table, hr_word_fine_seconds, region->time_s, region->own_s,
                        region->longest_s);
        hr_html_number(&table, region->flops, hr_word_fine_count);
        hr_html_number(&table, region->bytes, hr_word_fine_bytes);
        hr_html_number(&table, region->flops_per_s / 1e9, hr_word_number);
    }
    hr_html_table_close(&table);
    hr_html_section_close(out);
}

/* The events, then those metrics that the whole run has. */
static void counter_cells(hr_html_table *table, const hr_pmu_events *events,
                          const hr_pmu_sum *whole, const hr_pmu_sum *sum)
{
    hr_html_numbers(table, hr_word_fine_count, sum->counts, events->count);
    for (size_t i = 0; i < HR_PMU_METRICS; i++) {
        hr_pmu_metric metric = hr_pmu_metric_of(i, events, sum);
        if (metric.label && !isnan(hr_pmu_metric_of(i, events, whole).value))
            hr_html_number(table, metric.value,
                           metric.is_fraction ? hr_word_fine_percent : hr_word_fine_count);
    }
}

static void counters_write(hr_output *out, const hr_recording *recording,
                           const hr_pmu_events *events, hr_user_regions regions)
{
    hr_pmu_sum *threads = hr_pmu_by_thread(recording, events),
               whole = hr_pmu_total(recording, threads);
    hr_html_column columns[1 + HR_PMU_EVENTS + HR_PMU_METRICS] = {{"Of", 0, true}};
    hr_basis basis = events->least_share < 1 ? HR_SAMPLED : HR_MEASURED;
    size_t count = 1;
    for (size_t i = 0; i < events->count; i++)
        columns[count++] = (hr_html_column){events->names[i], basis, false};
    for (size_t i = 0; i < HR_PMU_METRICS; i++) {
        hr_pmu_metric metric = hr_pmu_metric_of(i, events, &whole);
        if (metric.label && !isnan(metric.value))
            columns[count++] = (hr_html_column){metric.label, basis, false};
    }
    hr_html_section_open(out, "counters", "Counters",
                         basis == HR_SAMPLED
                             ? "These include Headroom's own work. The events took turns on the "
                               "counters, and are scaled to all the time."
                             : "These include Headroom's own work.");
    hr_html_table table =
        hr_html_table_open(out, "Events of the hardware and the kernel", columns, count);
    hr_html_row(&table);
    hr_markup(out, "<td>The whole run");
    counter_cells(&table, events, &whole, &whole);
    HR_EACH (region, regions) {
        hr_html_row(&table);
        region_cell(out, region);
        counter_cells(&table, events, &whole, &region->pmu);
    }
    for (size_t i = 0; recording->threads.count > 1 && i < recording->threads.count; i++) {
        hr_html_row(&table);
        hr_markup(out, "<td>thread %zu, of process %u", i,
                  recording->processes.items[recording->threads.items[i].process].pid);
        counter_cells(&table, events, &whole, &threads[i]);
    }
    hr_html_table_close(&table);
    hr_html_section_close(out);
    free(threads);
}

void hr_page_user_regions(const hr_page *page)
{
    const hr_recording *recording = page->profile->recording;
    hr_user_regions regions = hr_user_regions_find(recording);
    hr_pmu_events events = hr_pmu_events_of(recording);
    if (regions.count)
        regions_write(page->out, regions);
    if (events.count)
        counters_write(page->out, recording, &events, regions);
    hr_user_regions_free(&regions);
}
