/* gemv with its operands on a device. */
#include "bench/products/product.h"

#include <stdlib.h>

extern const char hr_gemv_cl[];

struct hr_gemv_device {
    const hr_device *device;
    size_t group;
    hr_device_kernel *kernel;
    hr_device_buffer left, right, result;
};

hr_gemv_device *hr_gemv_device_open(const hr_device *device, const hr_product *product)
{
    hr_gemv_device *self = hr_allocate(1, sizeof *self);
    self->device = device;
    self->group = device->is_cpu ? 1 : hr_device_group(device, 128);
    char *defines = hr_string_format("-DGROUP=%zu", self->group);
    self->kernel = hr_device_kernel_build(
        device, hr_gemv_cl, "gemv", product->item_bytes == sizeof(double) ? HR_FP_F64 : HR_FP_F32,
        defines);
    free(defines);
    size_t row_bytes = product->stride * product->item_bytes;
    hr_device_write(device, &self->left, product->left, product->rows * row_bytes);
    hr_device_write(device, &self->right, product->right, row_bytes);
    hr_device_reserve(device, &self->result, product->rows * product->item_bytes);
    hr_gemv_device_run(self, product, 1); /* drivers finish compiling at the first launch */
    return self;
}

void hr_gemv_device_run(hr_gemv_device *self, const hr_product *product, size_t calls)
{
    uint64_t stride = product->stride;
    while (calls--)
        hr_device_launch(self->device, self->kernel, product->rows, self->group,
                         (hr_device_argument[]){HR_ARGUMENT(self->left.handle),
                                                HR_ARGUMENT(self->right.handle),
                                                HR_ARGUMENT(self->result.handle),
                                                HR_ARGUMENT(stride),
                                                {0}});
    hr_device_read(self->device, &self->result, product->result,
                   product->rows * product->item_bytes);
    hr_device_wait(self->device, NULL, &(hr_error){0});
}

void hr_gemv_device_close(hr_gemv_device *self)
{
    if (!self)
        return;
    hr_device_kernel_free(self->kernel);
    hr_device_buffer_free(&self->left);
    hr_device_buffer_free(&self->right);
    hr_device_buffer_free(&self->result);
    free(self);
}
