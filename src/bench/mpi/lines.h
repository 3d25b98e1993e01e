/* What `bench mpi` says of each test: its figures, and its printed lines. */
#ifndef HR_BENCH_MPI_LINES_H
#define HR_BENCH_MPI_LINES_H

#include "bench/bench.h"
#include "bench/mpi/curve.h"

typedef struct {
    const char *name, *title;
    hr_exchange_pattern pattern;
    bool blocking, in_suite;
} hr_mpi_test;

static inline bool hr_mpi_is_bandwidth(const hr_mpi_test *test)
{
    return test->pattern == HR_WINDOW || test->pattern == HR_WINDOWS;
}

void hr_mpi_heading_add(const hr_mpi_test *test, hr_bench_report *report);

/* Adds the point's figures to a result that has none, and its line to the report. */
void hr_mpi_point_add(const hr_mpi_test *test, const hr_exchange_point *point,
                      hr_bench_result *result, hr_bench_report *report);

#endif
