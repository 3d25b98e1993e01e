/* The cells of a table of timings, whatever format they came in.
 *
 * A table of text fills it here; timings_json.c and timings_extrap.c fill it from other tools'
 * files. timings_columns.h then finds what the columns mean, and timings_file.c makes the study. */
#ifndef HR_SCALE_FILES_TIMINGS_GRID_H
#define HR_SCALE_FILES_TIMINGS_GRID_H

#include "base/dictionary.h"
#include "base/files/text_table.h"

typedef struct {
    size_t first, count; /* of its cells */
    size_t line;
} hr_grid_row;

typedef struct {
    hr_text_reader text; /* for messages */
    hr_input_columns *columns;
    HR_ARRAY(hr_grid_row) rows;
    HR_ARRAY(uint32_t) cells; /* places among the texts, of which the first is "" */
    hr_strings texts;
    hr_dictionary text_places;

    size_t header_line;
    char separator;
    char *title;         /* what stands above the header, or NULL */
    size_t first_metric; /* in Extra-P's files each row fills one column from here on; else 0 */
    bool is_in_seconds;  /* by its format */
} hr_timings_grid;

/* Starts a row at the reader's line. Both fail past a limit. */
bool hr_grid_row_add(hr_timings_grid *grid);
bool hr_grid_cell_set(hr_timings_grid *grid, size_t column, const char *text); /* in that row */

/* Adds the column if it is new; HR_NO_COLUMN past the limit, which hr_grid_cell_set() refuses. */
size_t hr_grid_column(hr_timings_grid *grid, const char *name);

/* Equal texts have equal places, and an empty cell has 0. */
uint32_t hr_grid_place(const hr_timings_grid *grid, const hr_grid_row *row, size_t column);
const char *hr_grid_cell(const hr_timings_grid *grid, const hr_grid_row *row, size_t column);

void hr_grid_free(hr_timings_grid *grid);

/* Each fills the grid from its reader, which is at the file's start. */
bool hr_grid_table_read(hr_timings_grid *grid);
bool hr_grid_json_read(hr_timings_grid *grid);
bool hr_grid_extrap_read(hr_timings_grid *grid);

/* Leaves out rows that are no runs, such as totals and the steps of Slurm's jobs, and makes
 * hyperfine's commands the names of cases. */
void hr_grid_tidy(hr_timings_grid *grid);

uint32_t hr_grid_text_place(hr_timings_grid *grid, const char *text);

#endif
