/* Extra-P's text format: PARAMETER and POINTS, then for each REGION and METRIC a line of DATA a
 * point. The parameters and the region are the first columns, and each metric has one more. */
#include "scale/files/timings_grid.h"

typedef struct {
    hr_timings_grid *grid;
    hr_cells words;
    size_t parameters;
    hr_strings coordinates; /* of all points, in turn */
    char *region, *metric;
    size_t next_point;
} reader;

static bool parameters_read(reader *r)
{
    if (r->coordinates.count)
        return hr_text_fail(&r->grid->text, "PARAMETER comes after POINTS; move it up");
    for (size_t i = 1; i < r->words.filled; i++)
        if (hr_grid_column(r->grid, hr_cell(&r->words, i)) != r->parameters++)
            return hr_text_fail(&r->grid->text, "a parameter comes twice, or there are too many");
    return true;
}

/* Brackets only group the numbers, which the count of parameters does too. */
static bool points_read(reader *r, const char *line)
{
    for (const char *at = line; *(at += strspn(at, "() "));) {
        int length = (int)strcspn(at, "() ");
        HR_SAY(r->coordinates, "%.*s", length, at);
        at += length;
    }
    return (r->parameters && r->coordinates.count % r->parameters == 0) ||
           hr_text_fail(&r->grid->text, "each point needs a number for each PARAMETER");
}

static bool section_end(reader *r)
{
    size_t read = r->next_point;
    r->next_point = 0;
    return !read || read * r->parameters == r->coordinates.count ||
           hr_text_fail(&r->grid->text, "the section above has DATA for %zu of the %zu points",
                        read, r->coordinates.count / r->parameters);
}

static bool name_read(reader *r, char **name, const char *rest)
{
    free(*name);
    *name = hr_string_copy(rest);
    return section_end(r);
}

static bool data_read(reader *r)
{
    hr_timings_grid *grid = r->grid;
    size_t first = r->next_point++ * r->parameters;
    if (first >= r->coordinates.count)
        return hr_text_fail(&grid->text, "there are more lines of DATA than POINTS");
    size_t region = hr_grid_column(grid, "region");
    grid->first_metric = region + 1;
    size_t metric = hr_grid_column(grid, r->metric && *r->metric ? r->metric : "value");
    bool ok = true;
    for (size_t word = 1; ok && word < r->words.filled; word++) {
        ok = hr_grid_row_add(grid) && hr_grid_cell_set(grid, region, r->region ? r->region : "") &&
             hr_grid_cell_set(grid, metric, hr_cell(&r->words, word));
        for (size_t i = 0; ok && i < r->parameters; i++)
            ok = hr_grid_cell_set(grid, i, r->coordinates.items[first + i]);
    }
    return ok;
}

static bool line_read(reader *r, const char *line)
{
    size_t length = strcspn(line, " ");
    const char *rest = line + length + strspn(line + length, " ");
    if (hr_string_listed("PARAMETER", line, length))
        return parameters_read(r);
    if (hr_string_listed("POINTS", line, length))
        return points_read(r, rest);
    if (hr_string_listed("REGION", line, length))
        return name_read(r, &r->region, rest);
    if (hr_string_listed("METRIC", line, length))
        return name_read(r, &r->metric, rest);
    if (hr_string_listed("DATA", line, length))
        return data_read(r);
    return hr_text_fail(&r->grid->text, "a line of Extra-P's format starts with PARAMETER, POINTS, "
                                        "REGION, METRIC or DATA");
}

bool hr_grid_extrap_read(hr_timings_grid *grid)
{
    reader r = {.grid = grid};
    hr_cells line = {0};
    grid->header_line = 1;
    bool ok = hr_cells_fit(grid->text);
    while (ok && hr_text_line_next(&grid->text)) {
        if (hr_line_kind_of(&grid->text) != HR_LINE_FILLED)
            continue;
        hr_text_reader again = grid->text;
        hr_cells_take(&r.words, &again, ' ');
        hr_cells_take(&line, &grid->text, '\n');
        ok = line_read(&r, hr_cell(&line, 0));
    }
    ok = ok && section_end(&r);
    hr_cells_free(&line);
    hr_cells_free(&r.words);
    hr_strings_free(&r.coordinates);
    free(r.region);
    free(r.metric);
    return ok;
}
