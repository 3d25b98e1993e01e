/* McCalpin's four kernels, by STREAM's rules and with its byte counts. */
#include "bench/bench.h"
#include "bench/stream/stream_device.h"
#include "machine/kernels/kernels.h"

#include <math.h>
#include <omp.h>

enum { A, B, C, ARRAYS };
enum { ROUNDS = 3, LEAST_SIZE = 1000000, CACHE_MULTIPLE = 4 };

static const double scalar = HR_STREAM_SCALAR, tolerance = 1e-13;

static const struct kernel {
    const char *name;
    int to, x, y, arrays;
    double x_factor, y_factor;
} kernels[HR_STREAM_STEPS] = {{"copy", C, A, A, 2, 1, 0},
                              {"scale", B, C, C, 2, HR_STREAM_SCALAR, 0},
                              {"add", C, A, B, 3, 1, 1},
                              {"triad", A, B, C, 3, 1, HR_STREAM_SCALAR}};

typedef enum { STORES_PLAIN, STORES_STREAMING, STORES_BY_SIZE } store_choice;

typedef struct {
    hr_device_choice device;
    store_choice stores;
} stream_options;

typedef struct {
    double *arrays[ARRAYS];
    size_t size;
    const struct kernel *kernel;
    hr_stream_run *loop;
    hr_stream_device on; /* its device is NULL with --on cpu */
} pass;

/* The loops are those that measure the machine. They take whole steps, and leave a few elements. */
static void pass_run(void *context, size_t calls)
{
    enum { STEP = HR_STREAM_STEP_BYTES / sizeof(double) };
    const pass *self = context;
    const struct kernel kernel = *self->kernel;
#pragma omp parallel
    {
        hr_bench_part part = hr_bench_part_own(self->size, STEP);
        double *to = self->arrays[kernel.to] + part.first;
        const double *x = self->arrays[kernel.x] + part.first;
        const double *y = self->arrays[kernel.y] + part.first;
        size_t whole = part.count / STEP * STEP;
        for (size_t call = 0; call < calls; call++) {
            self->loop(to, x, y, whole * sizeof *to, 1);
#pragma omp simd
            for (size_t i = whole; i < part.count; i++)
                to[i] = kernel.x_factor * x[i] + kernel.y_factor * y[i];
        }
    }
}

static void device_pass_run(void *context, size_t calls)
{
    pass *self = context;
    const struct kernel *kernel = self->kernel;
    hr_stream_device_run(&self->on, (int)(kernel - kernels),
                         (int[]){kernel->to, kernel->x, kernel->y}, scalar, calls);
}

/* Elements differ, so that one in the wrong place is found. */
static double first_value(size_t i)
{
    return 1 + (double)(i % 1021) / 1024;
}

/* A round takes a to 15 a, and leaves b at 3 and c at 4 times the a before it. */
static size_t wrong_count(const pass *self)
{
    double before = pow(scalar * (scalar + 2), ROUNDS - 1);
    double factors[ARRAYS] = {before * scalar * (scalar + 2), before * scalar,
                              before * (scalar + 1)};
    size_t wrong = 0;
#pragma omp parallel for schedule(static) reduction(+ : wrong)
    for (size_t i = 0; i < self->size; i++)
        for (int k = 0; k < ARRAYS; k++) {
            double expected = factors[k] * first_value(i);
            wrong += !(fabs(self->arrays[k][i] - expected) <= tolerance * expected);
        }
    return wrong;
}

static void rounds_time(const hr_bench *bench, pass *self, const hr_stream_step *steps,
                        bool streaming, hr_bench_result **results)
{
    hr_bench_work work = {self->on.device ? device_pass_run : pass_run, NULL, self};
    if (self->on.device)
        hr_stream_device_open(&self->on, self->arrays, self->size);
    for (int round = 0; round < ROUNDS; round++)
        for (int k = 0; k < HR_STREAM_STEPS; k++) {
            self->kernel = &kernels[k];
            self->loop = streaming ? steps[k].streaming : steps[k].plain;
            hr_bench_timing timing =
                hr_bench_time(bench, work, bench->seconds / ROUNDS / HR_STREAM_STEPS);
            double bytes = (double)self->size * kernels[k].arrays * sizeof(double);
            results[k]->time_s = timing.total_s + (round ? results[k]->time_s : 0);
            if (round == 0) /* STREAM does not score its first round */
                continue;
            results[k]->bytes_per_s = fmax(results[k]->bytes_per_s, bytes / timing.best_s);
            results[k]->had_cores |= timing.had_cores;
            results[k]->own_s = fmin(results[k]->own_s, timing.own_s);
        }
    if (self->on.device)
        hr_stream_device_close(&self->on, self->arrays);
}

static double stream_memory_bytes(const hr_bench *bench)
{
    return (double)bench->size * ARRAYS * sizeof(double);
}

static double rule_size(const hr_bench *bench)
{
    if (hr_device_chosen(bench))
        return floor(hr_device_far_bytes(hr_device_chosen(bench)) / 2 / sizeof(double));
    double cache_bytes = hr_bench_last_cache_bytes(bench);
    return fmax(LEAST_SIZE, ceil(CACHE_MULTIPLE * cache_bytes / sizeof(double)));
}

static bool stream_run(const hr_bench *bench, hr_bench_report *report, hr_error *error)
{
    const hr_device *device = hr_device_chosen(bench);
    double device_roof = device ? hr_device_bandwidth_measure(device) : NAN;
    pass self = {.size = bench->size, .on.device = device};
    for (int k = 0; k < ARRAYS; k++)
        self.arrays[k] = hr_bench_array(self.size, sizeof(double));
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < self.size; i++)
        self.arrays[A][i] = first_value(i);
    store_choice stores = ((const stream_options *)bench->options)->stores;
    bool streaming = stores == STORES_BY_SIZE
                         ? hr_bench_level(bench, stream_memory_bytes(bench)) == HR_LEVEL_MEMORY
                         : stores == STORES_STREAMING;
    const hr_stream_step *steps = hr_kernels_find(HR_FP_F64, bench->width)->steps;
    streaming &= steps->streaming && !device;
    hr_bench_result *results[HR_STREAM_STEPS];
    for (int k = 0; k < HR_STREAM_STEPS; k++)
        results[k] = hr_bench_result_add(bench, report, kernels[k].name);
    rounds_time(bench, &self, steps, streaming, results);
    if (hr_bench_planted("stream"))
        self.arrays[B][self.size - 1] *= 1 + 1e-10;
    size_t wrong = wrong_count(&self);
    for (int k = 0; k < HR_STREAM_STEPS; k++) {
        hr_bench_result *result = results[k];
        result->score = HR_RATE_BYTES;
        result->aside = k != HR_TRIAD;
        hr_bench_check(result, !wrong, "wrong elements in the arrays: %zu", wrong);
        /* STREAM does not count the line that a plain store fetches first; the roofs do. */
        double arrays = kernels[k].arrays, bytes = (double)self.size * arrays * sizeof(double);
        bool allocates =
            HR_STORES_ALLOCATE && !streaming && hr_bench_level(bench, bytes) > HR_LEVEL_L1;
        double moved = allocates ? arrays + 1 : arrays;
        hr_bench_roof_traffic(
            bench, result, HR_FP_F64, bytes, arrays / moved,
            (hr_traffic_mix){.written_fraction = 1 / moved, .streams = streaming});
        hr_bench_text_add(result, "stores", "stores", streaming ? "streaming" : "plain");
        if (device)
            hr_device_result_mark(bench, result, device_roof, report);
    }
    if ((double)self.size < rule_size(bench))
        hr_bench_note_add(report,
                          "A STREAM result needs arrays of four times the caches, here "
                          "--size %.0f; smaller ones partly measure the caches.",
                          rule_size(bench));
    for (int k = 0; k < ARRAYS; k++)
        hr_bench_array_free(self.arrays[k]);
    return !device || hr_device_wait(device, NULL, error);
}

static bool stream_plan(hr_bench *bench, hr_error *error)
{
    (void)error;
    if (!bench->size)
        bench->size = (size_t)fmax(
            1, fmin(rule_size(bench), bench->memory_bytes / 2 / ARRAYS / sizeof(double)));
    return true;
}

static const char *const store_names[] = {
    [STORES_PLAIN] = "plain", [STORES_STREAMING] = "streaming"};

static const hr_option options[] = {
    {"stores", "KIND", "plain or streaming (default: streaming beyond the caches)",
     HR_CHOICE(store_names, HR_LENGTH(store_names)), HR_INTO(stream_options, stores)},
    {0},
};

const hr_benchmark hr_stream_benchmark = {
    .name = "stream",
    .summary = "Memory bandwidth: copy, scale, add and triad",
    .doc = "Memory bandwidth, by STREAM's rules and with its byte counts.\v"
           "Example:  headroom bench stream --threads 1..16",
    .size_doc = "Doubles in each of a rank's three arrays (default: four times its caches)",
    .seconds = 1,
    .options = {.rows = options, .shared = &hr_device_option_table},
    .options_bytes = sizeof(stream_options),
    .defaults = &(const stream_options){.stores = STORES_BY_SIZE},
    .load = hr_device_choice_load,
    .unload = hr_device_choice_unload,
    .copies = true,
    .in_suite = true,
    .plan = stream_plan,
    .memory_bytes = stream_memory_bytes,
    .run = stream_run,
};
