#include "bench/products/product.h"

#include <math.h>

/* The last argument is the length of Fortran's string. */
typedef void gemv_routine(const char *, const int *, const int *, const void *, const void *,
                          const int *, const void *, const int *, const void *, void *, const int *,
                          size_t);

static void installed_gemv(const hr_product *self)
{
    static const double doubles[] = {0, 1};
    static const float floats[] = {0, 1};
    const char *zero =
        self->item_bytes == sizeof(double) ? (const char *)doubles : (const char *)floats;
    int size = (int)self->size, stride = (int)self->stride, step = 1;
    ((gemv_routine *)self->routine)(self->form.order ? "T" : "N", &size, &size,
                                    zero + self->item_bytes, self->left, &stride, self->right,
                                    &step, zero, self->result, &step, 1);
}

static void rows_multiply(const hr_product *self, hr_bench_part rows)
{
    size_t offset = rows.first * self->item_bytes;
    self->form.loops->gemv[self->way]((char *)self->left + offset * self->stride, self->stride,
                                      self->right, (char *)self->result + offset, rows.count,
                                      self->size, self->far);
}

static void gemvs_run(void *context, size_t calls)
{
    const hr_product *self = context;
    if (self->device) {
        hr_gemv_device_run(self->device, self, calls);
        return;
    }
    while (calls--)
        if (self->way == HR_INSTALLED) {
            installed_gemv(self);
        } else if (self->form.threads == 1) {
            rows_multiply(self, (hr_bench_part){0, self->rows});
        } else {
#pragma omp parallel num_threads(self->form.threads)
            rows_multiply(self, hr_bench_part_own(self->rows, HR_LINE_BYTES / self->item_bytes));
        }
}

static size_t gemv_size(double bytes)
{
    return (size_t)fmax(16, floor(sqrt(bytes / sizeof(double)) / 16) * 16);
}

static bool gemv_plan(hr_bench *bench, hr_error *error)
{
    (void)error;
    bench->size = bench->size ? bench->size : gemv_size(hr_product_far_bytes(bench));
    return true;
}

static double gemv_memory_bytes(const hr_bench *bench)
{
    return pow((double)bench->size + 16, 2) * (double)hr_product_item_bytes(bench);
}

static bool gemv_run(const hr_bench *bench, hr_bench_report *report, hr_error *error)
{
    hr_product_measure(bench, &(hr_product_kind){{"dgemv_", "sgemv_"}, true, gemvs_run}, report);
    return !hr_device_chosen(bench) || hr_device_wait(hr_device_chosen(bench), NULL, error);
}

static void options_complete(const hr_option_use *use)
{
    hr_product_choice *choice = use->input;
    if (choice->device.wanted)
        choice->skipped_ways = ~1U; /* a device has only the tuned way */
}

const hr_benchmark hr_gemv_benchmark = {
    .name = "gemv",
    .summary = "A dense matrix times a vector, from L1 to memory",
    .doc = "A square matrix times a vector: a tuned loop, a plain one and the installed BLAS.\v"
           "Example:  headroom bench gemv --size 32..8192 --precision f64",
    .size_doc = "Rows of the matrix (default: a size in each cache, and one in memory)",
    .seconds = 0.1,
    .options = {.rows = hr_product_option_rows,
                .shared = &hr_device_option_table,
                .check = options_complete},
    .load = hr_device_choice_load,
    .unload = hr_device_choice_unload,
    .options_bytes = sizeof(hr_product_choice),
    .copies = true,
    .size_of_bytes = gemv_size,
    .plan = gemv_plan,
    .memory_bytes = gemv_memory_bytes,
    .run = gemv_run,
};
