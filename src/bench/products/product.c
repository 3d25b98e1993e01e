#include "bench/products/product.h"

#include "base/numbers/noise.h"
#include "bench/installed.h"
#include "bench/loops.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

HR_LOOPS_DECLARE(hr_product_loops, hr_products_f64);
HR_LOOPS_DECLARE(hr_product_loops, hr_products_f32);

/* A thread's work pays for a barrier somewhere between these, depending on the machine. */
enum { LEAST_THREAD_BYTES = 48 << 10, AMPLE_THREAD_BYTES = 1 << 20 };
enum { ROUNDS = 2 };

static const char *const way_names[] = {"tuned", "plain", "blas"};

void hr_product_element_set(const hr_product *product, void *array, size_t index, double value)
{
    if (product->item_bytes == sizeof(double))
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

/* One of -2, -1, 1 and 2. Sums of their products wander no further than single precision counts
 * exactly, so every order of adding gives the same answer. */
static int element_of(uint64_t place)
{
    return (const int[]){-2, -1, 1, 2}[(int)(4 * hr_noise(0, place))];
}

/* The matrix is symmetric, so that BLAS may be timed in both its layouts. No loop relies on it. */
static double span_fill(const hr_product *self, size_t row, hr_bench_part columns)
{
    int64_t sum = 0;
    for (size_t j = columns.first; j < columns.first + columns.count; j++) {
        int left = element_of((row < j ? row : j) * self->size + (row < j ? j : row));
        int right = element_of(~j);
        hr_product_element_set(self, self->left, row * self->stride + j, left);
        if (row == 0)
            hr_product_element_set(self, self->right, j, right);
        sum += (int64_t)left * right;
    }
    return (double)sum;
}

/* Each thread touches first what it will read. */
static void operands_make(hr_product *self)
{
    size_t line = HR_LINE_BYTES / self->item_bytes;
    self->stride = (self->size + line - 1) / line * line;
    self->left = hr_bench_array_untouched(self->rows * self->stride, self->item_bytes);
    self->right = hr_bench_array_untouched(self->stride, self->item_bytes);
    self->result = hr_bench_array_untouched(self->rows, self->item_bytes);
    self->expected = hr_allocate(self->rows, sizeof *self->expected);
#pragma omp parallel num_threads(self->threads)
    if (self->rows == 1) {
        double sum = span_fill(self, 0, hr_bench_part_own(self->size, line));
#pragma omp atomic
        self->expected[0] += sum;
    } else {
        hr_bench_part rows = hr_bench_part_own(self->rows, line);
        for (size_t row = rows.first; row < rows.first + rows.count; row++)
            self->expected[row] = span_fill(self, row, (hr_bench_part){0, self->size});
    }
}

static void result_check(const hr_product *self, hr_bench_result *result)
{
    for (size_t row = 0; row < self->rows; row++) {
        double found = self->item_bytes == sizeof(double) ? ((const double *)self->result)[row]
                                                          : ((const float *)self->result)[row];
        hr_bench_check(result, found == self->expected[row],
                       "element %zu of the %s product is %g, not %g", row, result->variant, found,
                       self->expected[row]);
    }
}

static double operand_bytes(const hr_product *self)
{
    return (double)self->item_bytes *
           ((double)(self->rows + 1) * (double)self->size + (double)self->rows);
}

static int threads_worth(const hr_bench *bench, const hr_product *self, double thread_bytes)
{
    return (int)fmax(1, fmin(bench->threads, operand_bytes(self) / thread_bytes));
}

typedef HR_ARRAY(hr_product_form) form_list;

/* Some caches serve a dot product best with 256-bit loads. */
static form_list forms_list(const hr_bench *bench, const hr_product_kind *kind,
                            const hr_product *self)
{
    bool tuned_dot = !kind->square && self->way == HR_TUNED, installed = self->way == HR_INSTALLED;
    hr_width narrowest = tuned_dot && bench->width == HR_WIDTH_512 ? HR_WIDTH_256 : bench->width;
    int orders = tuned_dot ? HR_DOT_ORDERS : 1 + (kind->square && installed);
    int fewest = threads_worth(bench, self, AMPLE_THREAD_BYTES);
    form_list forms = {0};
    for (int threads = self->threads;; threads = threads / 2 > fewest ? threads / 2 : fewest) {
        for (hr_width width = narrowest; width <= bench->width; width++)
            for (int order = 0; order < orders; order++)
                HR_PUSH(forms, (hr_product_form){self->item_bytes == sizeof(float)
                                                     ? HR_LOOPS(hr_products_f32, width)
                                                     : HR_LOOPS(hr_products_f64, width),
                                                 order, threads});
        if (threads == fewest || installed || self->device)
            return forms;
    }
}

static hr_bench_timing form_time(const hr_bench *bench, const hr_product_kind *kind,
                                 hr_product *self, double seconds, hr_bench_result *result)
{
    for (size_t row = 0; row < self->rows; row++)
        hr_product_element_set(self, self->result, row, NAN);
    hr_bench_timing timing = hr_bench_time(bench, (hr_bench_work){kind->run, NULL, self}, seconds);
    result_check(self, result);
    return timing;
}

/* These trials are not scored, so a way with many forms has no more chances of a lucky time. */
static void form_choose(const hr_bench *bench, const hr_product_kind *kind, hr_product *self,
                        double seconds, hr_bench_result *result)
{
    form_list forms = forms_list(bench, kind, self);
    hr_product_form fastest = forms.items[0];
    double least_s = INFINITY;
    for (size_t i = 0; forms.count > 1 && i < forms.count; i++) {
        self->form = forms.items[i];
        double time_s = form_time(bench, kind, self, seconds / (double)forms.count, result).best_s;
        fastest = time_s < least_s ? self->form : fastest;
        least_s = fmin(least_s, time_s);
    }
    self->form = fastest;
    free(forms.items);
}

/* Returns whether it is the best so far. */
static bool way_time(const hr_bench *bench, const hr_product_kind *kind, hr_product *self,
                     double seconds, hr_bench_result *result)
{
    form_choose(bench, kind, self, seconds, result);
    hr_bench_timing timing = form_time(bench, kind, self, seconds, result);
    result->time_s = fmax(result->time_s, 0) + timing.total_s;
    result->had_cores |= timing.had_cores;
    result->own_s = fmin(result->own_s, timing.own_s);
    if (operand_bytes(self) / timing.best_s <= result->bytes_per_s)
        return false;
    result->flops_per_s = 2 * (double)self->rows * (double)self->size / timing.best_s;
    result->bytes_per_s = operand_bytes(self) / timing.best_s;
    return true;
}

/* The ways take turns, so that a change in the machine's pace falls on all of them. */
static void ways_time(const hr_bench *bench, const hr_product_kind *kind, hr_product *self,
                      hr_bench_result *const *results)
{
    int used[HR_PRODUCT_WAYS] = {0};
    for (int round = 0; round < ROUNDS; round++)
        for (self->way = 0; self->way < HR_PRODUCT_WAYS; self->way++)
            if (results[self->way] &&
                way_time(bench, kind, self, bench->seconds / ROUNDS, results[self->way]))
                used[self->way] = self->form.threads;
    for (hr_product_way way = 0; way < HR_INSTALLED && !self->device; way++)
        if (results[way])
            hr_bench_figure_add(results[way], "threads_used",
                                bench->threads > 1 ? "threads used" : NULL, "", used[way]);
}

static void precision_measure(const hr_bench *bench, const hr_product_kind *kind,
                              hr_fp_precision precision, hr_bench_report *report)
{
    const hr_product_choice *choice = bench->options;
    bool single = precision == HR_FP_F32;
    hr_product self = {.size = bench->size,
                       .item_bytes = single ? sizeof(float) : sizeof(double),
                       .rows = kind->square ? bench->size : 1};
    double bytes = operand_bytes(&self);
    self.threads = threads_worth(bench, &self, LEAST_THREAD_BYTES);
    self.far = hr_bench_level(bench, bytes * bench->threads / self.threads) > HR_LEVEL_L1;
    if (!(choice->skipped_ways >> HR_INSTALLED & 1) && self.size <= INT_MAX)
        self.routine = hr_installed_find(bench, "libblas.so.3", kind->routines[precision], report);
    operands_make(&self);
    if (hr_bench_planted("product"))
        hr_product_element_set(&self, self.left, (self.rows - 1) * self.stride + self.size - 1, 0);
    const hr_device *device = hr_device_chosen(bench);
    self.device = device ? hr_gemv_device_open(device, &self) : NULL;
    hr_bench_result *results[HR_PRODUCT_WAYS] = {0};
    for (hr_product_way way = 0; way < HR_PRODUCT_WAYS; way++) {
        if (choice->skipped_ways >> way & 1 || (way == HR_INSTALLED && !self.routine))
            continue;
        char *variant =
            hr_string_format("%s %s", hr_peak_precision_names[precision], way_names[way]);
        hr_bench_result *result = results[way] = hr_bench_result_add(bench, report, variant);
        free(variant);
        /* The score is that of the first way in the first precision. */
        result->aside =
            ~choice->skipped_ways & ((1U << way) - 1) || (single && !choice->skipped_precisions);
        hr_bench_roof_traffic(bench, result, precision, bytes,
                              2 * (double)self.rows * (double)self.size / bytes,
                              (hr_traffic_mix){.written_fraction = 0});
        hr_bench_figure_add(result, "working_set_bytes", "data", "B", bytes);
        if (device)
            hr_device_result_mark(bench, result,
                                  bytes > hr_device_far_bytes(device) / 8
                                      ? 2 * hr_device_bandwidth_measure(device) /
                                            (double)self.item_bytes
                                      : NAN,
                                  report);
    }
    ways_time(bench, kind, &self, results);
    hr_gemv_device_close(self.device);
    hr_bench_array_free(self.left);
    hr_bench_array_free(self.right);
    hr_bench_array_free(self.result);
    free(self.expected);
}

void hr_product_measure(const hr_bench *bench, const hr_product_kind *kind, hr_bench_report *report)
{
    const hr_product_choice *choice = bench->options;
    for (hr_fp_precision precision = HR_FP_F64; precision <= HR_FP_F32; precision++)
        if (!(choice->skipped_precisions >> precision & 1))
            precision_measure(bench, kind, precision, report);
}

size_t hr_product_item_bytes(const hr_bench *bench)
{
    const hr_product_choice *choice = bench->options;
    return choice->skipped_precisions >> HR_FP_F64 & 1 ? sizeof(float) : sizeof(double);
}

double hr_product_far_bytes(const hr_bench *bench)
{
    if (hr_device_chosen(bench))
        return fmin(hr_device_far_bytes(hr_device_chosen(bench)), bench->memory_bytes / 2);
    double cache_bytes = bench->cache_bytes[HR_LEVEL_L2] + bench->cache_bytes[HR_LEVEL_L3];
    return fmin(fmax(128e6, 10 * cache_bytes), bench->memory_bytes / 2);
}

const hr_option hr_product_option_rows[] = {
    {"precision", "NAME", "f64 or f32 (default: both)",
     HR_SOME_OF(hr_peak_precision_names, HR_FP_F32 + 1),
     HR_INTO(hr_product_choice, skipped_precisions)},
    {"only", "LIST", "Some of tuned, plain and blas (default: all)",
     HR_SOME_OF(way_names, HR_PRODUCT_WAYS), HR_INTO(hr_product_choice, skipped_ways)},
    {0},
};
