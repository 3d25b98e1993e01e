/* What `dot` and `gemv` share: both precisions, each done three ways and checked exactly.
 *
 * dot.c and gemv.c give it their data and their ways, of which the tuned are in loops/. */
#ifndef HR_BENCH_PRODUCTS_PRODUCT_H
#define HR_BENCH_PRODUCTS_PRODUCT_H

#include "bench/device/roofs.h"
#include "bench/products/loops.h"

enum { HR_LINE_BYTES = 64 };

typedef struct hr_gemv_device hr_gemv_device;

/* One of the ways' variations, of which the fastest is timed. */
typedef struct {
    const hr_product_loops *loops;
    int order; /* of a dot product's loads; or which of its two layouts BLAS's gemv is told of */
    int threads;
} hr_product_form;

typedef struct {
    size_t size, item_bytes;
    hr_product_form form;
    hr_product_way way;
    void *routine; /* the installed one */
    int threads;   /* the most that so much work may be worth */
    bool far;
    /* `left` has `rows` rows of `size` elements, `stride` apart, and `right` one such row.
     * `result` gets the product of each row with that, and `expected` holds what it must be. */
    void *left, *right, *result;
    size_t rows, stride;
    double *expected;
    hr_gemv_device *device; /* NULL with --on cpu */
} hr_product;

typedef struct {
    const char *routines[HR_FP_F32 + 1];
    bool square;                              /* `left` is a matrix */
    void (*run)(void *product, size_t calls); /* takes an hr_product */
} hr_product_kind;

/* Their input is an hr_product_choice. */
extern const hr_option hr_product_option_rows[];

typedef struct {
    hr_device_choice device;                   /* for gemv */
    unsigned skipped_precisions, skipped_ways; /* bits */
} hr_product_choice;

void hr_product_measure(const hr_bench *bench, const hr_product_kind *kind,
                        hr_bench_report *report);

/* A working set that is well beyond the caches, if memory has room for it. */
double hr_product_far_bytes(const hr_bench *bench);

/* Of the widest precision that is asked for. */
size_t hr_product_item_bytes(const hr_bench *bench);

void hr_product_element_set(const hr_product *product, void *array, size_t index, double value);

/* A copy of the operands on a device, with which a failure stays. */
hr_gemv_device *hr_gemv_device_open(const hr_device *device, const hr_product *product);
void hr_gemv_device_run(hr_gemv_device *self, const hr_product *product, size_t calls);
void hr_gemv_device_close(hr_gemv_device *self);

#endif
