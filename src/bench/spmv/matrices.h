/* The matrices that spmv multiplies. */
#ifndef HR_BENCH_SPMV_MATRICES_H
#define HR_BENCH_SPMV_MATRICES_H

#include "bench/files/matrix_market.h"
#include "bench/sparse/csr.h"

#include <stdbool.h>

/* A family of square matrices. */
typedef struct {
    const char *name;
    double row_entries; /* at most, on average */
    bool cubic;         /* its rows are the points of a cube */
    hr_csr_row_source *source;
} hr_spmv_pattern;

extern const hr_spmv_pattern hr_spmv_patterns[]; /* the default first; ends with no name */

/* The rows of the pattern's matrix that is nearest in size. */
size_t hr_spmv_pattern_rows(const hr_spmv_pattern *pattern, size_t size);
hr_csr hr_spmv_matrix_generate(const hr_spmv_pattern *pattern, size_t size);
hr_csr hr_spmv_matrix_copy(const hr_matrix_market *file);

#endif
