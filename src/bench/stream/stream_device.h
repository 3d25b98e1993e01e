#ifndef HR_BENCH_STREAM_STREAM_DEVICE_H
#define HR_BENCH_STREAM_STREAM_DEVICE_H

#include "bench/device/roofs.h"
#include "machine/kernels/kernels.h"

/* Set `device` and leave the rest zeroed. A failure stays with the device. */
typedef struct {
    const hr_device *device;
    hr_device_kernel *kernels[HR_STREAM_STEPS];
    hr_device_buffer arrays[3];
    uint64_t size;
} hr_stream_device;

/* Opening copies the arrays to the device, and closing copies them back. */
void hr_stream_device_open(hr_stream_device *self, double *const arrays[3], size_t size);
void hr_stream_device_run(hr_stream_device *self, int step, const int to_x_y[3], double scalar,
                          size_t calls);
void hr_stream_device_close(hr_stream_device *self, double *const arrays[3]);

#endif
