#include "scale/files/timings_grid.h"

#include "scale/files/timings_headings.h"

enum { MOST_CELLS = 1 << 25, LONGEST_TITLE = 4096 };

uint32_t hr_grid_text_place(hr_timings_grid *grid, const char *text)
{
    if (!grid->texts.count)
        HR_PUSH(grid->texts, hr_string_copy(""));
    if (!*text)
        return 0;
    uint32_t place = hr_dictionary_index(&grid->text_places, text, strlen(text), grid->texts.count);
    if (place == grid->texts.count)
        HR_PUSH(grid->texts, hr_string_copy(text));
    return place;
}

bool hr_grid_row_add(hr_timings_grid *grid)
{
    HR_PUSH(grid->rows, (hr_grid_row){.first = grid->cells.count, .line = grid->text.line});
    return grid->cells.count < MOST_CELLS ||
           hr_text_fail(&grid->text, "the table is over the limit of %d cells; split it",
                        MOST_CELLS);
}

bool hr_grid_cell_set(hr_timings_grid *grid, size_t column, const char *text)
{
    if (column >= HR_MOST_COLUMNS)
        return hr_text_fail(&grid->text, "the table is over the limit of %d columns",
                            HR_MOST_COLUMNS);
    hr_grid_row *row = &grid->rows.items[grid->rows.count - 1];
    for (; row->count <= column; row->count++)
        HR_PUSH(grid->cells, 0);
    grid->cells.items[row->first + column] = hr_grid_text_place(grid, text);
    return true;
}

size_t hr_grid_column(hr_timings_grid *grid, const char *name)
{
    size_t count = grid->columns->all.count;
    for (size_t i = 0; i < count; i++)
        if (strcmp(grid->columns->all.items[i].name, name) == 0)
            return i;
    if (count == HR_MOST_COLUMNS)
        return HR_NO_COLUMN;
    hr_columns_add(grid->columns, name);
    return count;
}

uint32_t hr_grid_place(const hr_timings_grid *grid, const hr_grid_row *row, size_t column)
{
    return column < row->count ? grid->cells.items[row->first + column] : 0;
}

const char *hr_grid_cell(const hr_timings_grid *grid, const hr_grid_row *row, size_t column)
{
    uint32_t place = hr_grid_place(grid, row, column);
    return place ? grid->texts.items[place] : "";
}

void hr_grid_free(hr_timings_grid *grid)
{
    free(grid->rows.items);
    free(grid->cells.items);
    hr_strings_free(&grid->texts);
    hr_dictionary_free(&grid->text_places);
    free(grid->title);
}

static hr_header_fit header_judge(const hr_cells *names)
{
    bool has_cores = false, has_time = false;
    for (size_t i = 0; i < names->filled; i++) {
        const char *name = hr_cell(names, i);
        int role = hr_timings_role_named(name).role;
        has_cores |= role >= 0 && role <= HR_TIMING_SIZE;
        has_time |= hr_timings_count_named(name).count > 0;
        has_time |= role < 0 && hr_time_heading_read(name).kind != HR_CLAIM_NONE;
    }
    if (has_cores && has_time)
        return HR_NAMES_ALL;
    return has_cores || has_time ? HR_NAMES_SOME : HR_NAMES_NOTHING;
}

/* Between blanks an empty cell leaves no trace, so the later ones would shift. */
static bool row_is_whole(const hr_text_table *table)
{
    size_t filled = table->row.filled;
    if (table->layout.separator != ' ' || table->layout.ends.count || filled <= 2 ||
        filled >= table->width || hr_cell_names_total(hr_cell(&table->row, 0)) ||
        hr_time_heading_read(hr_cell(&table->header, filled)).number > 0)
        return true;
    return hr_text_fail(&table->text, "this row has %zu cells, not %zu; write - for an empty one",
                        filled, table->width);
}

bool hr_grid_table_read(hr_timings_grid *grid)
{
    static const hr_table_format format = {.judge = header_judge, .least_numbers = 2};
    hr_text_table table;
    bool ok = hr_text_table_start(&table, grid->text, &format, grid->columns);
    while (ok && table.first_line && hr_text_table_row_next(&table)) {
        grid->text.line = table.text.line;
        ok = hr_text_table_row_fits(&table) && row_is_whole(&table) && hr_grid_row_add(grid);
        for (size_t i = 0; ok && i < table.row.filled && i < grid->columns->all.count; i++)
            ok = hr_grid_cell_set(grid, i, hr_cell(&table.row, i));
    }
    hr_text_table_tell(&table, grid->columns);
    size_t title_bytes = (size_t)(table.title_end - table.title);
    int kept = title_bytes < LONGEST_TITLE ? (int)title_bytes : LONGEST_TITLE;
    grid->title = hr_allocate((size_t)kept + 1, 1);
    memcpy(grid->title, table.title_end - kept, (size_t)kept);
    grid->header_line = table.first_line ? table.first_line : 1;
    grid->separator = table.layout.separator;
    hr_text_table_free(&table);
    return ok;
}
