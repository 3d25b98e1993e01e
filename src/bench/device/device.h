/* Accelerators, through an OpenCL library that is loaded when first needed. Commands are queued
 * and done in order. A device keeps its first failure and ignores what follows, so only
 * hr_device_wait() needs checking. One thread at a time may use a device.
 *
 * Each src/bench/FOLDER/NAME.cl is built in as `extern const char hr_NAME_cl[]`.
 *
 * devices.c finds devices through opencl.h, or absent.c stands in. roofs.h measures one. */
#ifndef HR_BENCH_DEVICE_DEVICE_H
#define HR_BENCH_DEVICE_DEVICE_H

#include "bench/bench.h"

/* The choices of --on. */
typedef enum { HR_ON_CPU, HR_ON_GPU, HR_ON_BOTH, HR_DEVICE_USES } hr_device_use;

extern const char *const hr_device_use_names[HR_DEVICE_USES];

typedef struct hr_device_queue hr_device_queue;
typedef struct hr_device_kernel hr_device_kernel;

typedef struct {
    char *name;
    bool is_cpu; /* OpenCL on the host's own cores, such as PoCL */
    bool has_f64;
    int compute_units;
    size_t largest_group;
    double memory_bytes, largest_buffer_bytes;
    hr_device_queue *queue;
} hr_device;

typedef struct hr_devices {
    hr_device *items;
    size_t count;
} hr_devices;

/* The host's GPUs and accelerators or, if it has none, its OpenCL CPUs. They are dealt to the
 * host's ranks, which share them if there are too few. Call it before threads are pinned, since a
 * driver's threads inherit that. */
bool hr_devices_open(int host_rank, int host_ranks, hr_devices *devices, hr_error *error);
void hr_devices_close(hr_devices *devices);

/* Names the devices in the result, with a note if they are only CPUs. */
void hr_devices_describe(const hr_devices *devices, hr_bench_result *result,
                         hr_bench_report *report);

/* Compiles a kernel, with `defines` such as "-DGROUP=64". The source may use `real`, `real2` up to
 * `real16`, REAL_BITS, and real_rsqrt(), which is fast and good to a few units in the last place.
 */
hr_device_kernel *hr_device_kernel_build(const hr_device *device, const char *source,
                                         const char *name, hr_fp_precision precision,
                                         const char *defines);
void hr_device_kernel_free(hr_device_kernel *kernel);

/* Memory on one device. A zeroed one is empty. */
typedef struct {
    void *handle;
    size_t bytes;
} hr_device_buffer;

/* Makes it at least so large. If it has to grow, its contents are lost. */
void hr_device_reserve(const hr_device *device, hr_device_buffer *buffer, size_t bytes);
void hr_device_buffer_free(hr_device_buffer *buffer);

/* The host's memory must be left alone until hr_device_wait(). A write reserves its room. */
void hr_device_write(const hr_device *device, hr_device_buffer *to, const void *from, size_t bytes);
void hr_device_read(const hr_device *device, const hr_device_buffer *from, void *to, size_t bytes);

typedef struct {
    const void *value;
    size_t bytes; /* 0 ends a list */
} hr_device_argument;

/* Of a variable, or of a buffer's `handle`. */
#define HR_ARGUMENT(variable)                                                                      \
    {                                                                                              \
        &(variable), sizeof(variable)                                                              \
    }

/* The largest work-group that the device takes, halving from `wanted`. */
static inline size_t hr_device_group(const hr_device *device, size_t wanted)
{
    while (wanted > device->largest_group && wanted > 1)
        wanted /= 2;
    return wanted;
}

/* Runs `groups` work-groups of `group_items` each. */
void hr_device_launch(const hr_device *device, hr_device_kernel *kernel, size_t groups,
                      size_t group_items, const hr_device_argument *arguments);

/* Waits for all commands. If `busy_s` is not NULL it gets the time that the device spent on them,
 * by its own clock, so the host may work meanwhile and wait late. */
bool hr_device_wait(const hr_device *device, double *busy_s, hr_error *error);

#endif
