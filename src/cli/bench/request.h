/* The command line of `headroom bench`. That command executes headroom-bench, whose main.c reads
 * the line into a request, checks the ranks with launch.h, and runs the benchmarks. */
#ifndef HR_CLI_BENCH_REQUEST_H
#define HR_CLI_BENCH_REQUEST_H

#include "bench/bench.h"

typedef struct {
    const hr_benchmark *benchmark;
    void *options;
} hr_bench_entry;

typedef struct {
    HR_ARRAY(hr_bench_entry) entries; /* the benchmark named, or those of the suite */
    bool suite, json;
    hr_counts sizes, threads; /* empty for the default */
    double seconds;           /* 0 for the default */
    hr_width width;           /* HR_WIDTHS for the widest */
    hr_mpi_library mpi;       /* HR_MPI_LIBRARIES for any */
    const char *page, *machine_file;
} hr_bench_request;

/* Exits on misuse, and after --help. */
hr_bench_request hr_bench_request_parse(int argc, char **argv);
void hr_bench_request_free(hr_bench_request *asked);

#endif
