#include "machine/view/parallel_text.h"

#include "base/words.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* Rows of one runtime and team that follow each other share a line. */
static void openmp_print(FILE *out, const hr_parallel_costs *costs)
{
    static const char *const titles[HR_CONSTRUCTS] = {"fork+join", "barrier",  "reduction",
                                                      "static*",   "dynamic*", "guided*"};
    static const char *const runtimes[HR_OPENMP_LIBRARIES] = {"GCC", "LLVM"};
    fputs("\nOpenMP, us  threads", out);
    for (hr_construct construct = 0; construct < HR_CONSTRUCTS; construct++)
        fprintf(out, "%11s", titles[construct]);
    const hr_openmp_overhead *row = costs->openmp.items, *end = row + costs->openmp.count;
    while (row < end) {
        const hr_openmp_overhead *first = row;
        double times_s[HR_CONSTRUCTS] = {0};
        for (; row < end && row->runtime == first->runtime && row->threads == first->threads; row++)
            times_s[row->construct] = row->time_s;
        fprintf(out, "\n  %-10s%7d", runtimes[first->runtime], first->threads);
        for (const double *time_s = times_s; time_s < times_s + HR_CONSTRUCTS; time_s++)
            fprintf(out, "%11s", hr_word_number(*time_s > 0 ? *time_s * 1e6 : NAN).text);
    }
    fprintf(out, "\n  * What the schedule adds to a loop of %d short trips a thread.\n",
            HR_SCHEDULE_TRIPS);
}

static void cores_print(FILE *out, const hr_parallel_costs *costs)
{
    const hr_core_latency *nearest = costs->core_latencies.items, *farthest = nearest;
    HR_EACH (pair, costs->core_latencies) {
        nearest = pair->latency_s < nearest->latency_s ? pair : nearest;
        farthest = pair->latency_s > farthest->latency_s ? pair : farthest;
    }
    fprintf(out, "Core to core:  %.0f ns (CPUs %zu and %zu)", nearest->latency_s * 1e9,
            nearest->from_cpu, nearest->to_cpu);
    if (farthest != nearest)
        fprintf(out, " to %.0f ns (CPUs %zu and %zu)", farthest->latency_s * 1e9,
                farthest->from_cpu, farthest->to_cpu);
    fputc('\n', out);
}

static void numa_print(FILE *out, const hr_parallel_costs *costs)
{
    HR_EACH (row, costs->numa_bandwidths) {
        bool first = row == costs->numa_bandwidths.items;
        if (first || row->cpu_node != row[-1].cpu_node)
            fprintf(out, "%-*s cores of node %zu load, in GB/s:", first ? 14 : 15,
                    first ? "NUMA:" : "\n", row->cpu_node);
        fprintf(out, "  %s from %zu", hr_word_number(row->bytes_per_s / 1e9).text,
                row->memory_node);
    }
    fputc('\n', out);
}

static void file_print(FILE *out, const hr_file_bandwidth *file)
{
    char *folder = hr_words_printable(file->folder ? file->folder : "", 30);
    fprintf(out, "Files:         %s MB/s written, %s read%s%s\n",
            hr_word_number(file->write_bytes_per_s / 1e6).text,
            hr_word_number(file->read_bytes_per_s / 1e6).text, *folder ? ", in " : "", folder);
    free(folder);
}

static size_t pieces_count(const hr_message_pieces *pieces, hr_route route)
{
    size_t count = 0;
    HR_EACH (piece, *pieces)
        count += piece->route.mpi == route.mpi && piece->route.link == route.link;
    return count;
}

static void messages_print(FILE *out, const hr_message_pieces *pieces)
{
    static const char *const libraries[HR_MPI_LIBRARIES] = {"Open MPI", "MPICH"};
    static const char *const links[HR_NODE_LINKS] = {"within a node", "between nodes"};
    static const double sizes[] = {8, 0x1p10, 0x1p14, 0x1p18, 0x1p22};
    fputs("\nMessages, us one way           8 B    1 KiB   16 KiB  256 KiB    4 MiB     GB/s  "
          "pieces\n",
          out);
    for (hr_route route = {0}; route.mpi < HR_MPI_LIBRARIES; route.mpi++)
        for (route.link = 0; route.link < HR_NODE_LINKS; route.link++) {
            size_t count = pieces_count(pieces, route);
            if (!count)
                continue;
            fprintf(out, "  %-9s %s", libraries[route.mpi], links[route.link]);
            double best_bytes_per_s = 0;
            for (size_t i = 0; i < HR_LENGTH(sizes); i++) {
                double time_s = hr_message_cost_s(pieces, route, sizes[i]);
                best_bytes_per_s = fmax(best_bytes_per_s, sizes[i] / time_s);
                fprintf(out, "%9s", hr_word_number(time_s * 1e6).text);
            }
            fprintf(out, "%9s%8zu\n", hr_word_number(best_bytes_per_s / 1e9).text, count);
        }
}

static void device_print(FILE *out, const hr_device_roofs *device)
{
    char *name = hr_words_printable(device->name ? device->name : "unnamed", 50);
    fprintf(out, "\nOpenCL device: %s%s\n", name, device->is_cpu ? " (the host's own CPU)" : "");
    fprintf(out, "  Peak:        %s GFLOP/s in f64, %s in f32; memory %s GB/s\n",
            hr_word_number(device->f64_flops_per_s / 1e9).text,
            hr_word_number(device->f32_flops_per_s / 1e9).text,
            hr_word_number(device->bytes_per_s / 1e9).text);
    fprintf(out, "  Transfers:   %s us, and then %s GB/s to it or %s from it\n",
            hr_word_number(device->latency_s * 1e6).text,
            hr_word_number(device->write_bytes_per_s / 1e9).text,
            hr_word_number(device->read_bytes_per_s / 1e9).text);
    free(name);
}

void hr_parallel_costs_print(FILE *out, const hr_parallel_costs *costs)
{
    bool has_file = costs->file.write_bytes_per_s > 0;
    if (costs->openmp.count)
        openmp_print(out, costs);
    if (costs->message_costs.count)
        messages_print(out, &costs->message_costs);
    if (costs->core_latencies.count || costs->numa_bandwidths.count || has_file)
        fputc('\n', out);
    if (costs->core_latencies.count)
        cores_print(out, costs);
    if (costs->numa_bandwidths.count)
        numa_print(out, costs);
    if (has_file)
        file_print(out, &costs->file);
    HR_EACH (device, costs->devices)
        device_print(out, device);
}
