/* STREAM's arrays and kernels on a device. */
#include "bench/stream/stream_device.h"

#include <stdio.h>

extern const char hr_stream_cl[];

void hr_stream_device_open(hr_stream_device *self, double *const arrays[3], size_t size)
{
    for (int k = 0; k < HR_STREAM_STEPS; k++) {
        char defines[32];
        snprintf(defines, sizeof defines, "-DSTEP=%d", k);
        self->kernels[k] =
            hr_device_kernel_build(self->device, hr_stream_cl, "stream_step", HR_FP_F64, defines);
    }
    self->size = size;
    for (int k = 0; k < 3; k++)
        hr_device_write(self->device, &self->arrays[k], arrays[k], size * sizeof(double));
    hr_device_wait(self->device, NULL, &(hr_error){0});
}

void hr_stream_device_run(hr_stream_device *self, int step, const int to_x_y[3], double scalar,
                          size_t calls)
{
    size_t group = hr_device_group(self->device, 256);
    while (calls--)
        hr_device_launch(self->device, self->kernels[step], (self->size + group - 1) / group, group,
                         (hr_device_argument[]){HR_ARGUMENT(self->arrays[to_x_y[0]].handle),
                                                HR_ARGUMENT(self->arrays[to_x_y[1]].handle),
                                                HR_ARGUMENT(self->arrays[to_x_y[2]].handle),
                                                HR_ARGUMENT(scalar),
                                                HR_ARGUMENT(self->size),
                                                {0}});
    hr_device_wait(self->device, NULL, &(hr_error){0});
}

void hr_stream_device_close(hr_stream_device *self, double *const arrays[3])
{
    for (int k = 0; k < 3; k++)
        hr_device_read(self->device, &self->arrays[k], arrays[k], self->size * sizeof(double));
    hr_device_wait(self->device, NULL, &(hr_error){0});
    for (int k = 0; k < 3; k++)
        hr_device_buffer_free(&self->arrays[k]);
    for (int k = 0; k < HR_STREAM_STEPS; k++)
        hr_device_kernel_free(self->kernels[k]);
}
