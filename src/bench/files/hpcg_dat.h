/* HPCG's input file: two lines of any text, a rank's points along x, y and z, the seconds to run,
 * and optionally the ranks along x, y and z. Whatever follows a line's values is a comment. */
#ifndef HR_BENCH_FILES_HPCG_DAT_H
#define HR_BENCH_FILES_HPCG_DAT_H

#include "base/error.h"

#include <stddef.h>

typedef struct {
    size_t points[3];
    double seconds;
    size_t ranks[3]; /* all 0 if they are not given */
} hr_hpcg_dat;

bool hr_hpcg_dat_read(const char *path, hr_hpcg_dat *input, hr_error *error);

#endif
