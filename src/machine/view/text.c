#include "machine/view/text.h"

#include "base/words.h"
#include "machine/view/parallel_text.h"
#include "output/prose.h"

#include <math.h>
#include <stdlib.h>

static const char *const level_titles[HR_LEVELS] = {"L1", "L2", "L3", "memory"};
static const char *const peak_titles[HR_PEAK_KERNELS] = {"add",     "mul+add", "FMA",
                                                         "FMA+add", "divide",  "sqrt"};

/* A file may come from anywhere, so its text must not steer the terminal. */
static void text_print(FILE *out, const char *text)
{
    char *printable = hr_words_printable(text, SIZE_MAX);
    fputs(printable, out);
    free(printable);
}

/* Three figures or so, or a dash for the unknown. */
static void cell_print(FILE *out, int width, double value)
{
    if (isnan(value))
        fprintf(out, " %*s", width - 1, "-");
    else
        fprintf(out, " %*.*f", width - 1, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value);
}

static void size_print(FILE *out, int width, size_t bytes)
{
    fprintf(out, " %*s", width - 1, bytes ? hr_word_size((double)bytes).text : "-");
}

static void count_print(FILE *out, int count, const char *noun)
{
    if (count)
        fprintf(out, ", %d %s%s", count, noun, count == 1 ? "" : "s");
}

static void heading_print(FILE *out, const hr_machine *machine)
{
    const char *how = machine->source ? "" : " measured";
    text_print(out, machine->name ? machine->name : "Unnamed processor");
    count_print(out, machine->cores, "core");
    count_print(out, machine->threads > machine->cores ? machine->threads : 0, "thread");
    count_print(out, machine->packages > 1 ? machine->packages : 0, "socket");
    count_print(out, machine->numa_nodes > 1 ? machine->numa_nodes : 0, "NUMA node");
    if (machine->clock_hz > 0)
        fprintf(out, ", %.2f GHz%s", machine->clock_hz / 1e9, how);
    if (machine->cpus) {
        fputs(", allowed CPUs ", out);
        text_print(out, machine->cpus);
    }
    fputc('\n', out);
    if (machine->source) {
        char *line = hr_string_format("Figures: %s. Source: %s.",
                                      machine->provenance ? machine->provenance : "of unknown kind",
                                      machine->source);
        hr_paragraph_print(out, 0, line);
        free(line);
    }
    double theoretical = hr_machine_theoretical_peak(machine, machine->cores);
    double measured = hr_machine_compute_roof(machine, HR_FP_F64, machine->threads);
    if (theoretical > 0 && measured > 0)
        fprintf(out,
                "Peak in f64: %.0f GFLOP/s%s, %.0f in theory (clock x %g FLOPs a cycle x "
                "cores)\n",
                measured / 1e9, how, theoretical / 1e9, machine->flops_per_cycle);
}

/* Every table has one part for one thread and, if there are more, one for all. */
typedef struct {
    int threads[2], count;
} teams;

static teams teams_find(const hr_machine *machine)
{
    int most = 1;
    HR_EACH (peak, machine->peaks)
        most = peak->threads > most ? peak->threads : most;
    HR_EACH (bandwidth, machine->bandwidths)
        most = bandwidth->threads > most ? bandwidth->threads : most;
    return (teams){{1, most}, most > 1 ? 2 : 1};
}

static void peak_row_print(FILE *out, const hr_machine *machine, hr_fp_precision precision,
                           hr_width width, teams all)
{
    double best = NAN;
    for (hr_peak_kernel kernel = 0; kernel < HR_PEAK_KERNELS; kernel++)
        best = fmax(best, hr_machine_peak(machine, precision, width, kernel, 1));
    if (isnan(best))
        return;
    fprintf(out, "  %s %-7s", hr_peak_precision_names[precision],
            hr_isa_names[hr_isa_of(width, machine->has_neon)]);
    for (hr_peak_kernel kernel = 0; kernel < HR_PEAK_KERNELS; kernel++)
        cell_print(out, 8, hr_machine_peak(machine, precision, width, kernel, 1) / 1e9);
    for (hr_peak_kernel kernel = HR_PEAK_FMA; all.count > 1 && kernel <= HR_PEAK_FMA_ADD; kernel++)
        cell_print(out, 9,
                   hr_machine_peak(machine, precision, width, kernel, all.threads[1]) / 1e9);
    fputc('\n', out);
}

static void peaks_print(FILE *out, const hr_machine *machine, teams all)
{
    fputs("\nGFLOP/s       1 thread", out);
    if (all.count > 1)
        fprintf(out, "%43s%d threads", "", all.threads[1]);
    fprintf(out, "\n%13s", "");
    for (hr_peak_kernel kernel = 0; kernel < HR_PEAK_KERNELS; kernel++)
        fprintf(out, "%8s", peak_titles[kernel]);
    if (all.count > 1)
        fprintf(out, "%9s%9s", peak_titles[HR_PEAK_FMA], peak_titles[HR_PEAK_FMA_ADD]);
    fputc('\n', out);
    for (hr_fp_precision precision = 0; precision <= HR_FP_F32; precision++)
        for (hr_width width = 0; width < HR_WIDTHS; width++)
            peak_row_print(out, machine, precision, width, all);
}

static void bandwidth_row_print(FILE *out, const hr_machine *machine, hr_level level, int threads)
{
    if (isnan(hr_machine_bandwidth(machine, level, threads)))
        return;
    fprintf(out, "  %-7s%4d", level_titles[level], threads);
    for (hr_stream_kernel kernel = 0; kernel < HR_STREAM_STORE_NT; kernel++)
        cell_print(out, 7, hr_machine_kernel_bandwidth(machine, level, kernel, threads) / 1e9);
    cell_print(out, 9, hr_machine_bandwidth(machine, level, threads) / 1e9);
    cell_print(out, 8, hr_machine_ridge(machine, HR_FP_F64, level, threads));
    fputc('\n', out);
}

static void streaming_row_print(FILE *out, const hr_machine *machine, int threads)
{
    double store =
        hr_machine_kernel_bandwidth(machine, HR_LEVEL_MEMORY, HR_STREAM_STORE_NT, threads);
    if (isnan(store))
        return;
    fprintf(out, "  %-7s%4d%7s", "NT", threads, "");
    cell_print(out, 7, store / 1e9);
    cell_print(out, 7,
               hr_machine_kernel_bandwidth(machine, HR_LEVEL_MEMORY, HR_STREAM_COPY_NT, threads) /
                   1e9);
    cell_print(out, 14,
               hr_machine_kernel_bandwidth(machine, HR_LEVEL_MEMORY, HR_STREAM_TRIAD_NT, threads) /
                   1e9);
    fputs("   (to memory, with streaming stores)\n", out);
}

static void bandwidths_print(FILE *out, const hr_machine *machine, teams all)
{
    fputs("\nGB/s  threads", out);
    for (hr_stream_kernel kernel = 0; kernel < HR_STREAM_STORE_NT; kernel++)
        fprintf(out, "%7s", hr_stream_kernel_names[kernel]);
    fputs("     roof  ridge*\n", out);
    for (int i = 0; i < all.count; i++) {
        for (hr_level level = 0; level < HR_LEVELS; level++)
            bandwidth_row_print(out, machine, level, all.threads[i]);
        streaming_row_print(out, machine, all.threads[i]);
    }
    fputs("  * FLOP/B in f64. Below L1, bytes include write-allocates and write-backs.\n", out);
}

static void levels_print(FILE *out, const hr_machine *machine)
{
    fprintf(out, "\n%13s", "");
    for (hr_level level = 0; level < HR_LEVELS; level++)
        fprintf(out, "%10s", level_titles[level]);
    fprintf(out, "\n%-13s", "size reported");
    for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++)
        size_print(out, 10, machine->caches[level].size_bytes);
    size_print(out, 10, machine->memory_bytes);
    fprintf(out, "\n%-13s", "size measured");
    for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++)
        size_print(out, 10, machine->caches[level].effective_bytes);
    fprintf(out, "\n%-13s", "latency, ns");
    for (hr_level level = 0; level < HR_LEVELS; level++)
        cell_print(out, 10, machine->latency_s[level] * 1e9);
    fputc('\n', out);
}

static void unit_times_print(FILE *out, const hr_machine *machine)
{
    int shown = 0;
    for (hr_unit unit = 0; unit < HR_UNITS; unit++) {
        double time_s = machine->unit_times[unit].time_s;
        if (time_s <= 0)
            continue;
        fputs(shown ? "" : "\nUnit times, ns, each waiting for the one before", out);
        fprintf(out, "%s%-13s%6s", shown++ % 4 ? "    " : "\n  ", hr_unit_names[unit],
                hr_word_number(time_s * 1e9).text);
    }
    fputs(shown ? "\n" : "", out);
}

void hr_machine_print(FILE *out, const hr_machine *machine, bool full)
{
    heading_print(out, machine);
    teams all = teams_find(machine);
    if (machine->peaks.count)
        peaks_print(out, machine, all);
    if (machine->bandwidths.count)
        bandwidths_print(out, machine, all);
    if (machine->caches[HR_LEVEL_L1].size_bytes || machine->latency_s[HR_LEVEL_L1] > 0)
        levels_print(out, machine);
    if (full || !machine->peaks.count)
        unit_times_print(out, machine);
    if (full)
        hr_parallel_costs_print(out, &machine->parallel);
    HR_EACH (note, machine->notes) {
        fputs(note == machine->notes.items ? "\n" : "", out);
        text_print(out, *note);
        fputc('\n', out);
    }
}

void hr_machine_print_row(FILE *out, const char *name, const hr_machine *machine)
{
    char *row =
        hr_string_format("%-18s %-11s %s", name, machine->provenance ? machine->provenance : "-",
                         machine->name ? machine->name : "");
    text_print(out, row);
    fputc('\n', out);
    free(row);
}
