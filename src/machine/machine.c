#include "machine/machine.h"

#include <math.h>
#include <stdlib.h>

const char *const hr_level_names[] = {"l1", "l2", "l3", "memory"};
const char *const hr_isa_names[] = {"scalar", "sse2", "avx2", "avx512", "neon"};
const char *const hr_peak_precision_names[] = {"f64", "f32"};
const char *const hr_peak_kernel_names[] = {"add", "mul_add", "fma", "fma_add", "div", "sqrt"};
const char *const hr_stream_kernel_names[] = {"load", "store", "copy",     "update",  "triad",
                                              "axpy", "mixed", "store_nt", "copy_nt", "triad_nt"};

hr_machine hr_machine_unknown(void)
{
    return (hr_machine){.cpu_quota = NAN,
                        .clock_hz = NAN,
                        .flops_per_cycle = NAN,
                        .latency_s = {NAN, NAN, NAN, NAN},
                        .measured_at_s = NAN};
}

void hr_machine_free(hr_machine *machine)
{
    free(machine->name);
    free(machine->provenance);
    free(machine->source);
    free(machine->host);
    free(machine->cpus);
    free(machine->peaks.items);
    free(machine->bandwidths.items);
    free(machine->curve.items);
    hr_parallel_costs_free(&machine->parallel);
    hr_strings_free(&machine->notes);
    *machine = hr_machine_unknown();
}

/* The measurements nearest to a number of threads, on either side. A count of 0 marks none. */
typedef struct {
    int threads;
    int least_last; /* a last count below this says nothing of more threads */
    struct {
        int threads;
        double rate;
    } below, above;
} bracket;

static bracket bracket_create(const hr_machine *machine, int threads)
{
    bracket near = {.threads = threads > 1 ? threads : 1};
    if (machine->disturbed)
        near.least_last = machine->threads;
    return near;
}

static void bracket_add(bracket *near, int threads, double rate)
{
    if (threads <= near->threads && threads > near->below.threads) {
        near->below.threads = threads;
        near->below.rate = rate;
    }
    if (threads >= near->threads && (!near->above.threads || threads < near->above.threads)) {
        near->above.threads = threads;
        near->above.rate = rate;
    }
}

/* Shared resources saturate, so a straight line between two counts would lie under what programs
 * reach, and a roof must not. */
static double bracket_roof(const bracket *near)
{
    if (!near->above.threads)
        return near->below.threads && near->below.threads >= near->least_last ? near->below.rate
                                                                              : NAN;
    if (!near->below.threads)
        return near->above.rate * near->threads / near->above.threads;
    return fmin(near->below.rate * near->threads / near->below.threads,
                fmax(near->below.rate, near->above.rate));
}

/* A report asks for roofs at every loop, so the best of several takes one pass over the table. */
static void brackets_clear(bracket *near, size_t count, const hr_machine *machine, int threads)
{
    for (size_t i = 0; i < count; i++)
        near[i] = bracket_create(machine, threads);
}

static double brackets_best(const bracket *near, size_t count)
{
    double best = NAN;
    for (size_t i = 0; i < count; i++)
        best = fmax(best, bracket_roof(&near[i]));
    return best;
}

double hr_machine_peak(const hr_machine *machine, hr_fp_precision precision, hr_width width,
                       hr_peak_kernel kernel, int threads)
{
    bracket near = bracket_create(machine, threads);
    HR_EACH (peak, machine->peaks)
        if (peak->precision == precision && peak->width == width && peak->kernel == kernel)
            bracket_add(&near, peak->threads, peak->flops_per_s);
    return bracket_roof(&near);
}

double hr_machine_compute_roof(const hr_machine *machine, hr_fp_precision precision, int threads)
{
    bracket fused[HR_WIDTHS], separate[HR_WIDTHS];
    brackets_clear(fused, HR_WIDTHS, machine, threads);
    brackets_clear(separate, HR_WIDTHS, machine, threads);
    HR_EACH (peak, machine->peaks)
        if (peak->precision == precision &&
            (peak->kernel == HR_PEAK_FMA || peak->kernel == HR_PEAK_MUL_ADD))
            bracket_add((peak->kernel == HR_PEAK_FMA ? fused : separate) + peak->width,
                        peak->threads, peak->flops_per_s);
    double roof = brackets_best(fused, HR_WIDTHS);
    return isnan(roof) ? brackets_best(separate, HR_WIDTHS) : roof;
}

void hr_machine_kernel_bandwidths(const hr_machine *machine, hr_level level, int threads,
                                  double bytes_per_s[HR_STREAM_KERNELS])
{
    bracket near[HR_STREAM_KERNELS];
    brackets_clear(near, HR_STREAM_KERNELS, machine, threads);
    HR_EACH (bandwidth, machine->bandwidths)
        if (bandwidth->level == level)
            bracket_add(&near[bandwidth->kernel], bandwidth->threads, bandwidth->bytes_per_s);
    for (hr_stream_kernel kernel = 0; kernel < HR_STREAM_KERNELS; kernel++)
        bytes_per_s[kernel] = bracket_roof(&near[kernel]);
}

double hr_machine_kernel_bandwidth(const hr_machine *machine, hr_level level,
                                   hr_stream_kernel kernel, int threads)
{
    double bytes_per_s[HR_STREAM_KERNELS];
    hr_machine_kernel_bandwidths(machine, level, threads, bytes_per_s);
    return bytes_per_s[kernel];
}

double hr_machine_bandwidth(const hr_machine *machine, hr_level level, int threads)
{
    double bytes_per_s[HR_STREAM_KERNELS], best = NAN;
    hr_machine_kernel_bandwidths(machine, level, threads, bytes_per_s);
    for (hr_stream_kernel kernel = 0; kernel < HR_STREAM_KERNELS; kernel++)
        best = fmax(best, bytes_per_s[kernel]);
    return best;
}

void hr_machine_cache_bytes(const hr_machine *machine, int threads, double bytes[HR_LEVEL_MEMORY])
{
    bool shares_cores =
        threads > machine->cores && machine->threads > machine->cores && machine->cores;
    for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++) {
        double reported = (double)machine->caches[level].size_bytes;
        double measured = (double)machine->caches[level].effective_bytes;
        /* A core's own cache is all its own, and the curve has few points. */
        bool agrees = level < HR_LEVEL_L3 && measured >= reported / 2 && measured <= reported * 2;
        bytes[level] = agrees || measured == 0 ? reported : measured;
        if (level < HR_LEVEL_L3 && shares_cores)
            bytes[level] *= (double)machine->cores / machine->threads;
    }
    bytes[HR_LEVEL_L3] = fmax(bytes[HR_LEVEL_L3], bytes[HR_LEVEL_L2]);
    if (bytes[HR_LEVEL_L1] == 0 || bytes[HR_LEVEL_L2] == 0)
        bytes[HR_LEVEL_L1] = bytes[HR_LEVEL_L2] = bytes[HR_LEVEL_L3] = NAN;
}

double hr_machine_ridge(const hr_machine *machine, hr_fp_precision precision, hr_level level,
                        int threads)
{
    return hr_machine_compute_roof(machine, precision, threads) /
           hr_machine_bandwidth(machine, level, threads);
}

double hr_machine_theoretical_peak(const hr_machine *machine, int cores)
{
    return machine->clock_hz * machine->flops_per_cycle * cores;
}

hr_width hr_machine_best_width(const hr_machine *machine, hr_fp_precision precision)
{
    double roof = hr_machine_compute_roof(machine, precision, 1);
    for (hr_width width = 0; width < HR_WIDTHS; width++)
        if (fmax(hr_machine_peak(machine, precision, width, HR_PEAK_FMA, 1),
                 hr_machine_peak(machine, precision, width, HR_PEAK_MUL_ADD, 1)) > 0.8 * roof)
            return width;
    return HR_WIDTH_SCALAR;
}
