/* One row of a table, as spreadsheets save it and people type it. */
#ifndef HR_BASE_FILES_CELLS_H
#define HR_BASE_FILES_CELLS_H

#include "base/array.h"
#include "base/files/text_reader.h"

/* A zeroed one is empty. */
typedef struct {
    HR_ARRAY(char) text;
    HR_ARRAY(size_t) starts;
    size_t filled; /* the cells up to the last that is not empty */
} hr_cells;

/* Fails unless each of the reader's lines is short enough for a row. */
bool hr_cells_fit(hr_text_reader reader);

/* A separator that is a tab, or two blanks or more. */
enum { HR_WIDE_GAP = '\v' };

/* Takes the rest of the reader's line, and further lines within quotes. With a blank for its
 * separator, any run of blanks is one. Cells lose their quotes and the space around them. */
void hr_cells_take(hr_cells *cells, hr_text_reader *reader, char separator);

/* The same for a line of fixed widths. Each cell but the last ends so many bytes into it. */
void hr_cells_cut(hr_cells *cells, hr_text_reader *reader, const size_t *ends, size_t count);

/* Removes Markdown's marks from around each cell, as in **4**. */
void hr_cells_unmark(hr_cells *cells);
void hr_cells_free(hr_cells *cells);

/* Empty past the last. */
const char *hr_cell(const hr_cells *cells, size_t column);

#endif
