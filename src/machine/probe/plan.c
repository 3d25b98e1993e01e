#include "machine/probe/plan.h"

#include "machine/levels.h"

#include <math.h>

enum { LEAST_BYTES = 3 * HR_STREAM_STEP_BYTES };

/* By rising width, since some cores slow their clock for a while after wide instructions. */
static void peaks_plan(int threads, hr_probes *probes)
{
    for (hr_width width = 0; width < HR_WIDTHS; width++)
        for (hr_fp_precision precision = 0; precision <= HR_FP_F32; precision++) {
            const hr_kernels *kernels = hr_kernels_find(precision, width);
            for (const hr_peak_loop *loop = kernels ? kernels->peaks : NULL; loop && loop->run;
                 loop++)
                HR_PUSH(*probes, (hr_probe){.peak = loop,
                                            .precision = precision,
                                            .width = width,
                                            .threads = threads});
        }
}

/* Streaming stores go to memory whatever the array's size, so they measure no cache. */
static void streams_plan(hr_probe probe, hr_width width, hr_probes *probes)
{
    if (probe.working_set_bytes < LEAST_BYTES)
        return;
    for (probe.stream = hr_kernels_find(HR_FP_F64, width)->streams; probe.stream->run;
         probe.stream++)
        if (!probe.stream->streaming || probe.level == HR_LEVEL_MEMORY)
            HR_PUSH(*probes, probe);
}

static void cache_plan(hr_level level, size_t bytes, int threads, hr_probes *probes)
{
    hr_width widest = hr_kernels_widest();
    hr_probe probe = {
        .level = level, .working_set_bytes = bytes, .warm_bytes = 3 * bytes, .threads = threads};
    streams_plan(probe, widest, probes);
    /* In L1 the place of the arrays in the sets matters. Below it, loads of half a line can beat
     * loads of a whole one. */
    if (level == HR_LEVEL_L1) {
        probe.working_set_bytes /= 2;
        streams_plan(probe, widest, probes);
    } else if (widest == HR_WIDTH_512) {
        streams_plan(probe, HR_WIDTH_256, probes);
    }
}

static void memory_plan(const hr_machine *machine, const int *instances, size_t arena_bytes,
                        int threads, hr_probes *probes)
{
    size_t cached_bytes = 0;
    for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++)
        cached_bytes += machine->caches[level].effective_bytes *
                        (size_t)(instances[level] ? instances[level] : 1) / (size_t)threads;
    if (isnan(machine->latency_s[HR_LEVEL_MEMORY]) || arena_bytes < 3 * cached_bytes)
        return;
    /* The warm-up fills the caches with this loop's lines, so that write-backs are in full flow. */
    hr_probe probe = {.level = HR_LEVEL_MEMORY,
                      .working_set_bytes = arena_bytes,
                      .warm_bytes = cached_bytes * 3 / 2,
                      .threads = threads};
    streams_plan(probe, hr_kernels_widest(), probes);
    if (hr_kernels_widest() == HR_WIDTH_512)
        streams_plan(probe, HR_WIDTH_256, probes);
}

void hr_probes_plan(const hr_machine *machine, const hr_topology *topology,
                    const hr_probe_team *team, int threads, hr_probes *probes)
{
    if (threads == 1)
        HR_PUSH(*probes, (hr_probe){.threads = 1});
    peaks_plan(threads, probes);
    const int *instances = topology->cpus.items[threads - 1].cache_instances;
    size_t arena_bytes = team->workers[threads - 1].arena_bytes; /* the smallest */
    for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++) {
        size_t bytes = hr_levels_working_set(machine, level, threads, instances);
        if (bytes <= arena_bytes)
            cache_plan(level, bytes, threads, probes);
    }
    memory_plan(machine, instances, arena_bytes, threads, probes);
}

static void peak_collect(const hr_probe *probe, hr_machine *machine)
{
    hr_peak found = {.precision = probe->precision,
                     .width = probe->width,
                     .kernel = probe->peak->kernel,
                     .threads = probe->threads,
                     .flops_per_s = probe->best};
    HR_EACH (old, machine->peaks)
        if (old->precision == found.precision && old->width == found.width &&
            old->kernel == found.kernel && old->threads == found.threads) {
            old->flops_per_s = fmax(old->flops_per_s, found.flops_per_s);
            return;
        }
    HR_PUSH(machine->peaks, found);
    machine->has_neon = HR_HAS_NEON;
}

static void bandwidth_collect(const hr_probe *probe, hr_machine *machine)
{
    hr_bandwidth found = {.level = probe->level,
                          .kernel = probe->stream->kernel,
                          .threads = probe->threads,
                          .bytes_per_s = probe->best,
                          .working_set_bytes = probe->working_set_bytes * (size_t)probe->threads};
    HR_EACH (old, machine->bandwidths)
        if (old->level == found.level && old->kernel == found.kernel &&
            old->threads == found.threads) {
            *old = found.bytes_per_s > old->bytes_per_s ? found : *old;
            return;
        }
    HR_PUSH(machine->bandwidths, found);
}

/* A roof is the best of several loops. */
static bool share_a_roof(const hr_probe *a, const hr_probe *b)
{
    if (a->peak && b->peak)
        return a->precision == b->precision &&
               (a->peak->kernel < HR_PEAK_DIV) == (b->peak->kernel < HR_PEAK_DIV);
    return a == b || (a->stream && b->stream && a->level == b->level);
}

/* Without one of its loops, or without the figure for fewer threads, a roof would be wrong. */
static bool roof_is_whole(const hr_probe *probe, const hr_probes *probes)
{
    HR_EACH (other, *probes)
        if (other->best == 0 && other->threads <= probe->threads && share_a_roof(probe, other))
            return false;
    return true;
}

void hr_probes_collect(const hr_probes *probes, hr_machine *machine)
{
    HR_EACH (probe, *probes) {
        if (!roof_is_whole(probe, probes))
            continue;
        if (probe->peak)
            peak_collect(probe, machine);
        else if (probe->stream)
            bandwidth_collect(probe, machine);
        else
            machine->clock_hz = fmax(machine->clock_hz, probe->best);
    }
    hr_width widest = hr_kernels_widest();
    machine->flops_per_cycle =
        hr_flops_per_cycle_infer(hr_machine_compute_roof(machine, HR_FP_F64, 1), machine->clock_hz,
                                 hr_kernels_find(HR_FP_F64, widest)->lanes);
}
