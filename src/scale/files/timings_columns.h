/* The header of a table of timings. */
#ifndef HR_SCALE_FILES_TIMINGS_COLUMNS_H
#define HR_SCALE_FILES_TIMINGS_COLUMNS_H

#include "base/files/cells.h"

typedef enum {
    HR_TIMING_CORES,
    HR_TIMING_RANKS,
    HR_TIMING_THREADS,
    HR_TIMING_SIZE,
    HR_TIMING_CASE,
    HR_TIMING_STATUS,
    HR_TIMING_TIME, /* the only one that may come several times, numbered */
    HR_TIMING_ROLES
} hr_timing_role;

#define HR_NO_COLUMN SIZE_MAX

typedef struct {
    size_t column;
    double unit_s;
} hr_time_column;

typedef struct {
    char separator;
    size_t count;
    size_t places[HR_TIMING_TIME];
    HR_ARRAY(hr_time_column) times;
} hr_timings_columns;

/* Leaves the reader at the header's end, past any title. Two columns of numbers need no header:
 * then it is left at the start. The caller frees columns->times.items either way. */
bool hr_timings_header_read(hr_text_reader *reader, const char *size_column,
                            hr_timings_columns *columns);

#endif
