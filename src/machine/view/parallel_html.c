/* What `machine --full` adds: the costs of messages and threads. */
#include "machine/view/html.h"
#include "output/chart.h"
#include "output/html.h"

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

static void costs_write(hr_output *out, const hr_parallel_costs *costs)
{
    static const hr_html_column columns[] = {
        {"What", 0, true}, {"Time", HR_MEASURED, false}, {"Bandwidth", HR_MEASURED, false}};
    hr_html_table table =
        hr_html_table_open(out, "Threads, memory nodes and files", columns, HR_LENGTH(columns));
    HR_EACH (overhead, costs->openmp) {
        hr_html_row(&table);
        hr_markup(out, "<td>OpenMP (%s): %s on %d thread%s",
                  hr_openmp_library_names[overhead->runtime],
                  hr_construct_names[overhead->construct], overhead->threads,
                  overhead->threads == 1 ? "" : "s");
        HR_HTML_NUMBERS(&table, hr_word_fine_seconds, overhead->time_s, NAN);
    }
    const hr_file_bandwidth *file = &costs->file;
    for (int writing = 0; writing <= 1 && file->size_bytes; writing++) {
        double rate = writing ? file->write_bytes_per_s : file->read_bytes_per_s;
        hr_html_row(&table);
        hr_markup(out, "<td>%s a file in %s", writing ? "Writing" : "Reading",
                  file->folder ? file->folder : "–");
        HR_HTML_NUMBERS(&table, hr_word_bandwidth, NAN, rate > 0 ? rate : NAN);
    }
    HR_EACH (numa, costs->numa_bandwidths) {
        hr_html_row(&table);
        hr_markup(out, "<td>NUMA node %zu loads from node %zu", numa->cpu_node, numa->memory_node);
        HR_HTML_NUMBERS(&table, hr_word_bandwidth, NAN, numa->bytes_per_s);
    }
    HR_EACH (pair, costs->core_latencies) {
        hr_html_row(&table);
        hr_markup(out, "<td>From CPU %zu to CPU %zu", pair->from_cpu, pair->to_cpu);
        HR_HTML_NUMBERS(&table, hr_word_fine_seconds, pair->latency_s, NAN);
    }
    hr_html_table_close(&table);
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
