/* The BLAS and LAPACK that are installed, for comparison. They are loaded only when asked for. */
#ifndef HR_BENCH_INSTALLED_H
#define HR_BENCH_INSTALLED_H

#include "bench/bench.h"

/* A routine such as "dgemv_" from "libblas.so.3" or "liblapack.so.3", set to use bench->threads.
 * Adds a note that names the file, or says that there is none. All ranks call it together, and get
 * NULL unless all have it. HEADROOM_BLAS names a library to take in place of either. */
void *hr_installed_find(const hr_bench *bench, const char *library, const char *routine,
                        hr_bench_report *report);

#endif
