/* Matrix Market files (Boisvert, Pozo and Remington 1996) of real, integer or pattern matrices. */
#ifndef HR_BENCH_FILES_MATRIX_MARKET_H
#define HR_BENCH_FILES_MATRIX_MARKET_H

#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

enum { HR_MATRIX_MOST_ROWS = INT32_MAX }; /* and columns, and entries in a file */

typedef struct {
    uint32_t row, column; /* from 0 */
    double value;
} hr_matrix_entry;

typedef struct {
    size_t rows, columns;
    HR_ARRAY(hr_matrix_entry) entries; /* by row and then column, with no place twice */
} hr_matrix_market;

/* A symmetric or skew matrix comes back whole, duplicates are added up, and a pattern's entries are
 * 1. Refuses a file that would take more than `memory_bytes`. Free entries.items in any case. */
bool hr_matrix_market_read(const char *path, double memory_bytes, hr_matrix_market *matrix,
                           hr_error *error);

#endif
