/* What the cells of a column hold, before its role is known. */
#include "base/files/duration.h"
#include "scale/files/timings_columns.h"

#include <math.h>
#include <stdio.h>

bool hr_cell_is_one_of(const char *list, const char *cell)
{
    char word[32];
    return snprintf(word, sizeof word, "|%s|", cell) < (int)sizeof word && strcasestr(list, word);
}

bool hr_cell_is_void(const char *cell)
{
    return hr_cell_is_one_of("||-|--|–|—|na|n/a|#n/a|nan|null|none|pending|running|not run|", cell);
}

double hr_cell_value(const char *cell)
{
    char mark = hr_decimal_mark(cell) == ',' ? ',' : '.';
    double value = hr_signed_number_read(cell, mark);
    return isnan(value) && *cell ? hr_duration_read(cell, mark, 1) : value;
}

hr_column_values hr_column_values_of(const hr_timings_grid *grid, size_t column)
{
    hr_column_values found = {0};
    uint32_t first = 0;
    HR_EACH (row, grid->rows) {
        const char *cell = hr_grid_cell(grid, row, column);
        double value = hr_cell_value(cell);
        if (isnan(value) && hr_cell_is_void(cell))
            continue;
        first = found.filled++ ? first : hr_grid_place(grid, row, column);
        found.varies |= hr_grid_place(grid, row, column) != first;
        if (isnan(value))
            continue;
        found.numbers++;
        found.most = fmax(found.most, value);
        if (value >= 0 && value == floor(value) && !cell[strspn(cell, "0123456789.,' eE+")])
            found.wholes++;
    }
    return found;
}
