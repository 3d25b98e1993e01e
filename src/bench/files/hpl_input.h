/* HPL.dat, or HPCC's hpccinf.txt, which starts the same. Only the first 13 lines are read: the rest
 * choose among variants of HPL's own code. */
#ifndef HR_BENCH_FILES_HPL_INPUT_H
#define HR_BENCH_FILES_HPL_INPUT_H

#include "base/error.h"

#include <stddef.h>

enum { HR_HPL_MOST_VALUES = 64, HR_HPL_LARGEST_VALUE = 2147483647, HR_HPL_GRID_LINE = 11 };

typedef struct {
    size_t count;
    size_t values[HR_HPL_MOST_VALUES]; /* each at least 1 */
} hr_hpl_list;

typedef struct {
    bool to_stdout;
    hr_hpl_list orders, blocks;
    bool column_major; /* ranks fill the grid column by column */
    hr_hpl_list grid_rows, grid_columns;
    double threshold;
} hr_hpl_input;

bool hr_hpl_input_read(const char *path, hr_hpl_input *input, hr_error *error);

#endif
