#include "bench/products/product.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

typedef double ddot_routine(const int *, const void *, const int *, const void *, const int *);
typedef float sdot_routine(const int *, const void *, const int *, const void *, const int *);

static double installed_dot(const hr_product *self)
{
    int size = (int)self->size, one = 1;
    return self->item_bytes == sizeof(double)
               ? ((ddot_routine *)self->routine)(&size, self->left, &one, self->right, &one)
               : ((sdot_routine *)self->routine)(&size, self->left, &one, self->right, &one);
}

/* The team stays together, as in a solver. A product is summed before the next one starts, and
 * successive ones keep their parts apart, so one barrier each is enough. */
static double threaded_dots(const hr_product *self, hr_dot_loop *dot, size_t calls)
{
    enum { LINE = HR_LINE_BYTES / sizeof(double) };
    size_t threads = (size_t)self->form.threads;
    double *parts = hr_allocate(2 * threads * LINE, sizeof *parts), total = NAN;
#pragma omp parallel num_threads(self->form.threads)
    {
        hr_bench_part part = hr_bench_part_own(self->size, HR_LINE_BYTES / self->item_bytes);
        size_t offset = part.first * self->item_bytes, thread = (size_t)omp_get_thread_num();
        for (size_t call = 0; call < calls; call++) {
            double *sums = parts + call % 2 * threads * LINE;
            sums[thread * LINE] =
                dot((char *)self->left + offset, (char *)self->right + offset, part.count);
#pragma omp barrier
            if (thread == 0) {
                double sum = 0;
                for (size_t t = 0; t < threads; t++)
                    sum += sums[t * LINE];
                total = sum;
            }
        }
    }
    free(parts);
    return total;
}

static double own_dots(const hr_product *self, size_t calls)
{
    hr_dot_loop *dot = self->form.loops->dot[self->way][self->form.order];
    if (self->form.threads > 1)
        return threaded_dots(self, dot, calls);
    double sum = NAN;
    while (calls--)
        sum = dot(self->left, self->right, self->size);
    return sum;
}

static void dots_run(void *context, size_t calls)
{
    const hr_product *self = context;
    double sum = self->way == HR_INSTALLED ? NAN : own_dots(self, calls);
    while (self->way == HR_INSTALLED && calls--)
        sum = installed_dot(self);
    hr_product_element_set(self, self->result, 0, sum);
}

static size_t dot_size(double bytes)
{
    return (size_t)fmax(1, bytes / 2 / sizeof(double));
}

static bool dot_plan(hr_bench *bench, hr_error *error)
{
    (void)error;
    bench->size = bench->size ? bench->size : dot_size(hr_product_far_bytes(bench));
    return true;
}

static double dot_memory_bytes(const hr_bench *bench)
{
    return 2 * (double)bench->size * (double)hr_product_item_bytes(bench);
}

static bool dot_run(const hr_bench *bench, hr_bench_report *report, hr_error *error)
{
    (void)error;
    hr_product_measure(bench, &(hr_product_kind){{"ddot_", "sdot_"}, false, dots_run}, report);
    return true;
}

const hr_benchmark hr_dot_benchmark = {
    .name = "dot",
    .summary = "The dot product, from L1 to memory",
    .doc = "The dot product of two vectors: a tuned loop, a plain one and the installed BLAS.\v"
           "Example:  headroom bench dot --size 1Ki..16Mi --threads 1 --html dot.html",
    .size_doc = "Elements in a vector (default: a size in each cache, and one in memory)",
    .seconds = 0.1,
    .options.rows = hr_product_option_rows,
    .options_bytes = sizeof(hr_product_choice),
    .copies = true,
    .size_of_bytes = dot_size,
    .plan = dot_plan,
    .memory_bytes = dot_memory_bytes,
    .run = dot_run,
};
