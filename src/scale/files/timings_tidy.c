/* Rows that are no runs, and what is particular to sacct's and hyperfine's tables. */
#include "base/words.h"
#include "scale/files/timings_grid.h"
#include "scale/files/timings_headings.h"

#include <ctype.h>

static uint32_t *text_mark(hr_dictionary *marks, const char *text, size_t length)
{
    return length ? hr_dictionary_at(marks, text, length) : hr_dictionary_at(marks, "\n", 1);
}

/* A step, such as 101.batch, is part of its job's run. */
static void steps_drop(hr_timings_grid *grid)
{
    size_t column = hr_column_named(grid->columns, "JobID"), kept = 0;
    column = column == HR_NO_COLUMN ? hr_column_named(grid->columns, "JobIDRaw") : column;
    if (column == HR_NO_COLUMN)
        return;
    hr_dictionary jobs = {0};
    HR_EACH (row, grid->rows) {
        const char *id = hr_grid_cell(grid, row, column);
        size_t length = strcspn(id, ".");
        uint32_t *job = text_mark(&jobs, id, length);
        if (!id[length])
            *job = 0;
        if (!id[length] || *job == HR_DICTIONARY_NEW)
            grid->rows.items[kept++] = *row;
    }
    if (kept < grid->rows.count)
        HR_SAY(grid->columns->notes, "Each job is one run; its steps are left out (%s).",
               hr_word_plural((int64_t)(grid->rows.count - kept), "row").text);
    grid->rows.count = kept;
    hr_dictionary_free(&jobs);
}

/* In the column of the cores, "sum" can only be a total. Elsewhere it may name a series, which has
 * several rows or is followed by others. */
static void totals_drop(hr_timings_grid *grid)
{
    int role = hr_timings_role_named(grid->columns->all.items[0].name).role;
    bool is_count = role >= 0 && role <= HR_TIMING_SIZE;
    size_t *uses = hr_allocate(grid->texts.count + 1, sizeof *uses), kept = 0, line = 0;
    const hr_grid_row *last_run = NULL;
    HR_EACH (row, grid->rows) {
        uses[hr_grid_place(grid, row, 0)]++;
        last_run = hr_cell_names_total(hr_grid_cell(grid, row, 0)) ? last_run : row;
    }
    HR_EACH (row, grid->rows) {
        bool ends_table = last_run && row > last_run && uses[hr_grid_place(grid, row, 0)] == 1;
        if (!hr_cell_names_total(hr_grid_cell(grid, row, 0)) || !(is_count || ends_table))
            grid->rows.items[kept++] = *row;
        else if (!line)
            line = row->line;
    }
    if (line)
        HR_SAY(grid->columns->notes, "Totals are left out (%s, from line %zu).",
               hr_word_plural((int64_t)(grid->rows.count - kept), "row").text, line);
    grid->rows.count = kept;
    free(uses);
}

static bool is_parameter(const hr_timings_grid *grid, size_t column)
{
    return hr_starts_with(grid->columns->all.items[column].name, "parameter_");
}

/* The command with {name} where a parameter's value stands, as it was given to hyperfine. */
static char *command_pattern(const hr_timings_grid *grid, const hr_grid_row *row, size_t command)
{
    const char *text = hr_grid_cell(grid, row, command);
    char *pattern = hr_string_copy("");
    for (const char *at = text; *at;) {
        size_t length = 1;
        while (isalnum((unsigned char)*at) && isalnum((unsigned char)at[length]) &&
               !isdigit((unsigned char)at[length]) == !isdigit((unsigned char)*at))
            length++;
        size_t i = 0;
        while (i < row->count &&
               !(is_parameter(grid, i) && strlen(hr_grid_cell(grid, row, i)) == length &&
                 strncmp(hr_grid_cell(grid, row, i), at, length) == 0))
            i++;
        if (i < row->count)
            hr_string_append(&pattern, "{%.32s}",
                             grid->columns->all.items[i].name + strlen("parameter_"));
        else
            hr_string_append(&pattern, "%.*s", (int)length, at);
        at += length;
    }
    return pattern;
}

/* hyperfine fills the parameters into each command, and runs the commands in the same order for
 * each setting. So the n-th command of every setting is one case. */
static void commands_unify(hr_timings_grid *grid, size_t command)
{
    hr_dictionary settings = {0}, commands = {0};
    HR_ARRAY(uint32_t) names = {0}, key = {0};
    hr_dictionary patterns = {0};
    HR_RESERVE(names, 1);
    HR_EACH (row, grid->rows) {
        if (row->count <= command)
            continue;
        key.count = 0;
        HR_PUSH(key, hr_grid_place(grid, row, command));
        for (size_t i = 0; i < row->count; i++)
            if (is_parameter(grid, i))
                HR_PUSH(key, hr_grid_place(grid, row, i));
        if (key.count == 1)
            continue;
        uint32_t *order = hr_dictionary_at(&commands, key.items, key.count * sizeof *key.items);
        if (*order == HR_DICTIONARY_NEW) {
            uint32_t *last =
                hr_dictionary_at(&settings, key.items + 1, (key.count - 1) * sizeof *key.items);
            *last = *last == HR_DICTIONARY_NEW ? 0 : *last + 1;
            *order = *last;
        }
        if (*order >= names.count) {
            char *pattern = command_pattern(grid, row, command);
            if (hr_dictionary_index(&patterns, pattern, strlen(pattern) + 1, *order) != *order)
                hr_string_append(&pattern, " (%u)", *order + 1);
            HR_PUSH(names, hr_grid_text_place(grid, pattern));
            free(pattern);
        }
        grid->cells.items[row->first + command] = names.items[*order];
    }
    free(key.items);
    free(names.items);
    hr_dictionary_free(&patterns);
    hr_dictionary_free(&commands);
    hr_dictionary_free(&settings);
}

void hr_grid_tidy(hr_timings_grid *grid)
{
    const hr_input_columns *columns = grid->columns;
    if (!columns->all.count)
        return;
    steps_drop(grid);
    if (grid->separator)
        totals_drop(grid);
    size_t command = hr_column_named(columns, "command");
    grid->is_in_seconds |= command != HR_NO_COLUMN &&
                           hr_column_named(columns, "stddev") != HR_NO_COLUMN &&
                           hr_column_named(columns, "system") != HR_NO_COLUMN;
    if (grid->is_in_seconds && command != HR_NO_COLUMN)
        commands_unify(grid, command);
    grid->is_in_seconds |= hr_column_named(columns, "ElapsedRaw") != HR_NO_COLUMN;
}
