/* What `machine --full` adds: the costs of messages and threads. */
#include "machine/view/html.h"
#include "output/chart.h"
#include "output/sheet.h"

#include <math.h>
#include <stdlib.h>

enum { ROUTES = HR_MPI_LIBRARIES * HR_NODE_LINKS };

static const hr_key route_keys[ROUTES] = {
    {"Open MPI, within a node", HR_BLUE, HR_CIRCLE, true, false},
    {"Open MPI, between nodes", HR_GREEN, HR_DIAMOND, true, true},
    {"MPICH, within a node", HR_ORANGE, HR_SQUARE, true, false},
    {"MPICH, between nodes", HR_PINK, HR_TRIANGLE, true, true},
};

static void messages_write(hr_output *out, hr_message_times times, bool as_rate)
{
    HR_ARRAY(hr_point) values[ROUTES] = {0};
    hr_key keys[ROUTES];
    hr_chart_plan plan = {
        .title = as_rate ? "Message bandwidth" : "Message time",
        .width = HR_CHART_WIDTH,
        .height = 340,
        .x = {"Message size", HR_SCALE_OCTAVES, NAN, NAN, hr_word_size},
        .y = {as_rate ? "GB/s" : "µs", HR_SCALE_DECADES, NAN, NAN, NULL},
        .keys = keys,
    };
    HR_EACH (time, times) {
        double bytes = (double)time->bytes;
        hr_point value = {bytes, as_rate ? bytes / time->time_s / 1e9 : time->time_s * 1e6};
        HR_PUSH(values[time->route.mpi * HR_NODE_LINKS + time->route.link], value);
        hr_axis_cover(&plan.x, value.x);
        hr_axis_cover(&plan.y, value.y);
    }
    for (size_t route = 0; route < ROUTES; route++)
        if (values[route].count)
            keys[plan.key_count++] = route_keys[route];
    hr_axis_round(&plan.x);
    hr_axis_round(&plan.y);
    hr_html_figure_open(out, plan.title, HR_MEASURED, false);
    hr_chart chart = hr_chart_open(out, &plan);
    for (size_t route = 0; route < ROUTES; route++) {
        hr_chart_series(&chart, route_keys[route], values[route].items, values[route].count);
        free(values[route].items);
    }
    hr_chart_close(&chart);
    hr_html_figure_close(out, as_rate ? "A message's size over its time."
                                      : "Half of a round trip between two ranks.");
}

/* Takes the text. */
static void cost_write(hr_sheet *sheet, char *what, double time_s, double bytes_per_s)
{
    hr_sheet_row(sheet);
    HR_CELL_TAKE(sheet, what, NULL, "What");
    HR_CELL(sheet, time_s, NULL, "Time", hr_word_fine_seconds, HR_MEASURED);
    HR_CELL(sheet, bytes_per_s > 0 ? bytes_per_s : NAN, NULL, "Bandwidth", hr_word_bandwidth,
            HR_MEASURED);
}

static void costs_write(hr_output *out, const hr_parallel_costs *costs)
{
    hr_sheet sheet = hr_sheet_html(out, "Threads, memory nodes and files");
    HR_EACH (overhead, costs->openmp) {
        char *what =
            hr_string_format("OpenMP (%s): %s on %s", hr_openmp_library_names[overhead->runtime],
                             hr_construct_names[overhead->construct],
                             hr_word_plural(overhead->threads, "thread").text);
        cost_write(&sheet, what, overhead->time_s, NAN);
    }
    const hr_file_bandwidth *file = &costs->file;
    const char *folder = file->folder ? file->folder : "–";
    if (file->size_bytes) {
        cost_write(&sheet, hr_string_format("Reading a file in %s", folder), NAN,
                   file->read_bytes_per_s);
        cost_write(&sheet, hr_string_format("Writing a file in %s", folder), NAN,
                   file->write_bytes_per_s);
    }
    HR_EACH (numa, costs->numa_bandwidths) {
        char *what = hr_string_format("NUMA node %zu loads from node %zu", numa->cpu_node,
                                      numa->memory_node);
        cost_write(&sheet, what, NAN, numa->bytes_per_s);
    }
    HR_EACH (pair, costs->core_latencies) {
        char *what = hr_string_format("From CPU %zu to CPU %zu", pair->from_cpu, pair->to_cpu);
        cost_write(&sheet, what, pair->latency_s, NAN);
    }
    hr_sheet_close(&sheet);
}

void hr_html_machine_parallel(hr_output *out, const hr_machine *machine)
{
    if (!machine->full)
        return;
    hr_html_section_open(out, "parallel", "Parallel costs", NULL);
    if (machine->parallel.message_times.count) {
        messages_write(out, machine->parallel.message_times, false);
        messages_write(out, machine->parallel.message_times, true);
    }
    costs_write(out, &machine->parallel);
    hr_html_section_close(out);
}
