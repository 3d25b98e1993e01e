/* What the columns of a table of timings mean, by the option, their headings and their values.
 *
 * timings_columns.c finds the cores and the size, timings_time.c the time and its unit, and
 * timings_cases.c the other settings that part the rows. */
#ifndef HR_SCALE_FILES_TIMINGS_COLUMNS_H
#define HR_SCALE_FILES_TIMINGS_COLUMNS_H

#include "scale/files/timings_file.h"
#include "scale/files/timings_grid.h"
#include "scale/files/timings_headings.h"

typedef struct {
    size_t column;
    double unit_s;        /* NAN if each row gives its own */
    hr_named_count cores; /* if each column has its own */
} hr_time_column;

typedef struct {
    HR_ARRAY(hr_time_column) columns;
    enum { HR_TIMES_REPEAT, HR_TIMES_BY_CASE, HR_TIMES_BY_CORES } differ;
} hr_time_columns;

/* Gives the grid's columns their roles, and settles their decimal mark. Fails with the option to
 * use if something is in doubt. The caller frees times->columns.items either way. */
bool hr_timings_columns_find(hr_timings_grid *grid, hr_timings_options options,
                             hr_time_columns *times);

/* The parts of that. The first is false if no column could be the time. */
bool hr_time_columns_find(hr_timings_grid *grid, hr_time_columns *times);
void hr_case_columns_find(hr_timings_grid *grid, const hr_time_columns *times);

/* What a column holds. */
typedef struct {
    size_t filled;  /* cells, less those such as "n/a" */
    size_t numbers; /* and times such as 1:30 */
    size_t wholes;  /* from 0 */
    double most;
    bool varies;
} hr_column_values;

hr_column_values hr_column_values_of(const hr_timings_grid *grid, size_t column);

/* A cell's number or time, by the mark that it shows itself; NAN if it has none. */
double hr_cell_value(const char *cell);

/* Whether a cell is such as "", "-" or "n/a". */
bool hr_cell_is_void(const char *cell);

/* Whether a list such as "|one|two words|" has the cell, in any letter case. */
bool hr_cell_is_one_of(const char *list, const char *cell);

#endif
