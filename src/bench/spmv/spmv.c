/* A sparse matrix times a vector, in three ways, each beside what the bandwidth allows it. */
#include "base/clock.h"
#include "base/words.h"
#include "bench/bench.h"
#include "bench/spmv/matrices.h"
#include "bench/spmv/products.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_ROWS = 1000000, CACHE_MULTIPLE = 4, ROUNDS = 3 };

typedef struct {
    const char *path;
    const hr_spmv_pattern *pattern;
    hr_matrix_market file;
} settings;

static const struct way {
    const char *name;
    void (*run)(void *product, size_t calls);
    double (*matrix_bytes)(const hr_spmv_product *product);
} ways[] = {{"plain loop", hr_spmv_plain_run, hr_spmv_csr_bytes},
            {"CSR", hr_spmv_csr_run, hr_spmv_csr_bytes},
            {"sliced", hr_spmv_sliced_run, hr_spmv_sliced_bytes}};

enum { PLAIN, CSR, SLICED, WAYS };

/* Two sums of n terms, in any order, differ by at most n roundings of the sum of the magnitudes. A
 * row in which that overflows cannot be judged. */
static size_t wrong_count(const hr_spmv_product *product)
{
    const hr_csr *matrix = product->matrix;
    size_t wrong = 0;
#pragma omp parallel for schedule(static) reduction(+ : wrong)
    for (size_t row = 0; row < matrix->rows; row++) {
        double sum = 0, magnitude = DBL_MIN;
        for (size_t k = matrix->starts[row + 1]; k-- > matrix->starts[row];) {
            double term = matrix->values[k] * product->x[matrix->indices[k]];
            sum += term;
            magnitude += fabs(term);
        }
        double allowed = (double)(hr_csr_row_length(matrix, row) + 1) * DBL_EPSILON * magnitude;
        wrong += isfinite(magnitude) && !(fabs(product->y[row] - sum) <= allowed);
    }
    return wrong;
}

static void way_check(const struct way *way, hr_spmv_product *product, hr_bench_result *result)
{
    for (size_t row = 0; row < product->matrix->rows; row++)
        product->y[row] = NAN;
    way->run(product, 1);
    if (hr_bench_planted("spmv"))
        product->y[product->matrix->rows - 1] += 1e-9;
    size_t wrong = wrong_count(product);
    hr_bench_check(result, !wrong, "wrong rows in the product: %zu", wrong);
}

/* The bound takes the matrix, x and y to move once each. */
static void result_fill(const hr_bench *bench, const struct way *way,
                        const hr_spmv_product *product, hr_bench_result *result)
{
    const hr_csr *matrix = product->matrix;
    double entries = (double)matrix->starts[matrix->rows],
           matrix_bytes = way->matrix_bytes(product);
    double read_columns = fmin((double)matrix->columns, entries);
    double bytes = matrix_bytes + ((double)matrix->rows + read_columns) * sizeof(double);
    result->size = matrix->rows;
    result->aside = way == &ways[PLAIN];
    result->bytes_per_s = result->flops_per_s * bytes / (2 * entries);
    hr_traffic_mix mix = {.written_fraction = (double)matrix->rows * sizeof(double) / bytes};
    hr_bench_roof_traffic(bench, result, HR_FP_F64, bytes, 2 * entries / bytes, mix);
    const settings *asked = bench->options;
    hr_label name = hr_label_of(asked->path ? basename(asked->path) : asked->pattern->name, 32);
    hr_bench_text_add(result, "matrix", "matrix", "%s", name.text);
    hr_bench_figure_add(result, "columns", NULL, "", (double)matrix->columns);
    hr_bench_figure_add(result, "nonzeros", "nonzeros", "", entries);
    hr_bench_figure_add(result, "matrix_bytes", "stored", "B", matrix_bytes);
}

static bool spmv_run(const hr_bench *bench, hr_bench_report *report, hr_error *error)
{
    (void)error;
    const settings *asked = bench->options;
    hr_csr matrix = asked->path ? hr_spmv_matrix_copy(&asked->file)
                                : hr_spmv_matrix_generate(asked->pattern, bench->size);
    hr_spmv_product product = hr_spmv_product_create(&matrix, bench->width, bench->threads);
    double start_s = hr_clock_s();
    hr_spmv_product_slice(&product);
    double slicing_s = hr_clock_s() - start_s, flops = 2 * (double)matrix.starts[matrix.rows];
    hr_bench_result *results[WAYS];
    for (int i = 0; i < WAYS; i++) {
        results[i] = hr_bench_result_add(bench, report, ways[i].name);
        results[i]->time_s = 0;
        way_check(&ways[i], &product, results[i]);
    }
    /* The ways take turns, since bandwidth drifts. */
    for (int turn = 0; turn < ROUNDS * WAYS; turn++) {
        hr_bench_result *result = results[turn % WAYS];
        hr_bench_work work = {ways[turn % WAYS].run, NULL, &product};
        hr_bench_timing timing = hr_bench_time(bench, work, bench->seconds / ROUNDS / WAYS);
        result->time_s += timing.total_s;
        result->flops_per_s = fmax(result->flops_per_s, flops / timing.best_s);
        result->had_cores |= timing.had_cores;
        result->own_s = fmin(result->own_s, timing.own_s);
    }
    for (int i = 0; i < WAYS; i++)
        result_fill(bench, &ways[i], &product, results[i]);
    hr_bench_figure_add(results[SLICED], "conversion_s", "conversion", "s", slicing_s);
    hr_spmv_product_free(&product);
    hr_csr_free(&matrix);
    return true;
}

/* Sorting leaves under two padding entries a row. */
static double spmv_memory_bytes(const hr_bench *bench)
{
    const settings *asked = bench->options;
    const hr_matrix_market *file = &asked->file;
    double rows =
        (double)(asked->path ? file->rows : hr_spmv_pattern_rows(asked->pattern, bench->size));
    double columns = asked->path ? (double)file->columns : rows;
    double entries = asked->path ? (double)file->entries.count : rows * asked->pattern->row_entries;
    double slices_bytes =
        hr_sliced_memory_bytes(rows / bench->threads, (entries + 2 * rows) / bench->threads);
    return hr_csr_bytes(rows, entries) + bench->threads * slices_bytes +
           (2 * rows + columns) * sizeof(double) +
           (double)file->entries.count * sizeof(hr_matrix_entry);
}

static bool spmv_plan(hr_bench *bench, hr_error *error)
{
    const settings *asked = bench->options;
    if (asked->path) {
        if (bench->size)
            return hr_fail(error, "a matrix from a file has its own size; leave out --size");
        bench->size = asked->file.rows;
    } else if (!bench->size) {
        double row_bytes = hr_csr_bytes(1, asked->pattern->row_entries);
        double cache_bytes = hr_bench_last_cache_bytes(bench);
        double rows = fmax(USUAL_ROWS, CACHE_MULTIPLE * cache_bytes / row_bytes);
        bench->size = (size_t)fmax(1, fmin(rows, bench->memory_bytes / 4 / row_bytes));
    }
    return bench->size <= HR_MATRIX_MOST_ROWS || spmv_memory_bytes(bench) > bench->memory_bytes ||
           hr_fail(error, "the largest size for spmv is %d rows", HR_MATRIX_MOST_ROWS);
}

static bool spmv_load(const hr_bench *bench, hr_error *error)
{
    settings *asked = bench->options;
    return !asked->path ||
           (hr_matrix_market_read(asked->path, bench->memory_bytes, &asked->file, error) &&
            (asked->file.entries.count ||
             hr_fail(error, "the matrix has no entries, so there is nothing to time")));
}

static void spmv_unload(void *options)
{
    free(((settings *)options)->file.entries.items);
}

#define PATTERNS "27-point, 7-point, banded, random or skewed"

static void pattern_read(const hr_option_use *use)
{
    settings *asked = use->input;
    for (asked->pattern = hr_spmv_patterns; asked->pattern->name; asked->pattern++)
        if (strcasecmp(use->text, asked->pattern->name) == 0)
            return;
    hr_option_expect(use, PATTERNS);
}

static void options_check(const hr_option_use *use)
{
    if (hr_options_given(use, "matrix") && hr_options_given(use, "pattern"))
        hr_option_refuse(use, "give --matrix or --pattern, not both");
}

static const hr_option options[] = {
    {"matrix", "FILE", "Take the matrix from a Matrix Market file", HR_TEXT,
     HR_INTO(settings, path)},
    {"pattern", "NAME", "Generate it: " PATTERNS " (default: the first)", .read = pattern_read},
    {0},
};

const hr_benchmark hr_spmv_benchmark = {
    .name = "spmv",
    .summary = "A sparse matrix times a vector, in CSR and in slices",
    .doc = "A sparse matrix times a vector, in CSR and in slices, beside the bandwidth's bound.\v"
           "Example:  headroom bench spmv --matrix stiffness.mtx --threads 1..16",
    .size_doc =
        "Rows of a generated matrix (default: a million, or more where the caches are large)",
    .seconds = 1,
    .options = {.rows = options, .check = options_check},
    .options_bytes = sizeof(settings),
    .defaults = &(const settings){.pattern = hr_spmv_patterns},
    .copies = true,
    .in_suite = true,
    .load = spmv_load,
    .unload = spmv_unload,
    .plan = spmv_plan,
    .memory_bytes = spmv_memory_bytes,
    .run = spmv_run,
};
