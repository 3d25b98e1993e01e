#include "machine/mixed_roof.h"

#include <math.h>

/* For each element. */
static const struct {
    double loads, stores, allocates;
    bool streams;
} shapes[HR_STREAM_KERNELS] = {
    [HR_STREAM_LOAD] = {.loads = 1},
    [HR_STREAM_STORE] = {.stores = 1, .allocates = 1},
    [HR_STREAM_COPY] = {.loads = 1, .stores = 1, .allocates = 1},
    [HR_STREAM_UPDATE] = {.loads = 1, .stores = 1},
    [HR_STREAM_TRIAD] = {.loads = 2, .stores = 1, .allocates = 1},
    [HR_STREAM_AXPY] = {.loads = 2, .stores = 1},
    [HR_STREAM_MIXED] = {.loads = 2, .stores = 1, .allocates = 1},
    [HR_STREAM_STORE_NT] = {.stores = 1, .streams = true},
    [HR_STREAM_COPY_NT] = {.loads = 1, .stores = 1, .streams = true},
    [HR_STREAM_TRIAD_NT] = {.loads = 2, .stores = 1, .streams = true},
};

typedef struct {
    double written_fraction, bytes_per_s;
} point;

typedef struct {
    point items[HR_STREAM_KERNELS];
    size_t count;
} points;

hr_level_kernels hr_level_kernels_of(const hr_machine *machine, hr_level level, int threads)
{
    hr_level_kernels kernels = {.stores_allocate = level > HR_LEVEL_L1 && !machine->has_neon};
    hr_machine_kernel_bandwidths(machine, level, threads, kernels.bytes_per_s);
    return kernels;
}

static points points_of(const hr_level_kernels *kernels, bool with_streaming)
{
    points found = {0};
    for (hr_stream_kernel k = 0; k < HR_STREAM_KERNELS; k++) {
        if (!(kernels->bytes_per_s[k] > 0) || (shapes[k].streams && !with_streaming))
            continue;
        double reads = shapes[k].loads + (kernels->stores_allocate ? shapes[k].allocates : 0);
        found.items[found.count++] =
            (point){shapes[k].stores / (reads + shapes[k].stores), kernels->bytes_per_s[k]};
    }
    return found;
}

/* A kernel with some of its reads, or of its writes, left out is no slower. */
static double rate_alone(point kernel, double written)
{
    if (written < kernel.written_fraction)
        return kernel.bytes_per_s * (1 - kernel.written_fraction) / (1 - written);
    if (written > kernel.written_fraction)
        return kernel.bytes_per_s * kernel.written_fraction / written;
    return kernel.bytes_per_s;
}

static double rate_in_turns(point reader, point writer, double written)
{
    double by_writer =
        (written - reader.written_fraction) / (writer.written_fraction - reader.written_fraction);
    return 1 / (by_writer / writer.bytes_per_s + (1 - by_writer) / reader.bytes_per_s);
}

double hr_mixed_roof(const hr_level_kernels *kernels, hr_traffic_mix mix)
{
    points usable = points_of(kernels, mix.streams);
    if (!usable.count)
        usable = points_of(kernels, true);
    double least = 1, most = 0, best = NAN;
    HR_EACH (kernel, usable) {
        least = fmin(least, kernel->written_fraction);
        most = fmax(most, kernel->written_fraction);
    }
    double written = fmin(fmax(mix.written_fraction, least), most);
    HR_EACH (reader, usable) {
        best = fmax(best, rate_alone(*reader, written));
        HR_EACH (writer, usable)
            if (reader->written_fraction < written && written < writer->written_fraction)
                best = fmax(best, rate_in_turns(*reader, *writer, written));
    }
    return best;
}
