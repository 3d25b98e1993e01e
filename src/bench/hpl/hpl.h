/* What the files of hpl share.
 *
 * options.c and plan.c list the runs, hpl.c solves each with dense/lu.h, and lines.c prints HPL's
 * lines. */
#ifndef HR_BENCH_HPL_HPL_H
#define HR_BENCH_HPL_HPL_H

#include "bench/dense/score.h"
#include "bench/files/hpl_input.h"

/* The command line, and from the input file whatever that leaves open. An empty list is ours to
 * choose. */
typedef struct {
    const char *path;
    hr_hpl_input input;
    double memory_share; /* to fill; 0 to go by time */
} hr_hpl_options;

typedef struct {
    size_t order, block;
    int grid_rows, grid_columns;
    bool column_major;
} hr_hpl_test;

/* options.c */
extern const hr_option hr_hpl_option_rows[];
bool hr_hpl_load(const hr_bench *bench, hr_error *error);

/* plan.c: each grid with each order and block, as HPL goes through them. */
size_t hr_hpl_test_count(const hr_bench *bench);
hr_hpl_test hr_hpl_test_at(const hr_bench *bench, size_t number);
bool hr_hpl_plan(hr_bench *bench, hr_error *error);
double hr_hpl_memory_bytes(const hr_bench *bench);

/* lines.c: as HPL 2.3 prints them. */
void hr_hpl_lines_add(hr_bench_report *report, hr_hpl_test test, hr_width width,
                      const hr_bench_result *result, double scaled_residual);
void hr_hpl_summary_add(hr_bench_report *report, size_t tests, size_t failed);

#endif
