#include "scale/files/timings_file.h"

#include "base/dictionary.h"
#include "base/files/duration.h"
#include "base/string_list.h"
#include "base/words.h"
#include "scale/files/timings_columns.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 64 << 20, MOST_POINTS = 20000, MOST_CORES = 1 << 24 };

/* What stands in place of a time, or in the column of the status. */
static const char NOT_RUN[] = "||-|--|–|—|na|n/a|#n/a|nan|null|none|pending|running|not run|";
static const char SUCCEEDED[] = "||ok|completed|success|done|passed|0|";
static const char TIMED_OUT[] = "|timeout|timed out|timed_out|time limit|";
static const char FAILED[] = "|fail|failed|error|crash|crashed|oom|killed|cancelled|dnf|";

static const char SUMMARIES[] = "|total|totals|sum|grand total|mean|average|";

typedef struct {
    hr_text_reader text;
    hr_timings_columns columns;
    hr_cells cells;
    char mark; /* the decimal one; 0 if the table leaves it in doubt */
    hr_dictionary index;
    hr_study *study;
} reader;

static bool is_one_of(const char *list, const char *cell)
{
    char *word = hr_string_format("|%s|", cell);
    bool found = strcasestr(list, word) != NULL;
    free(word);
    return found;
}

static const char *cell_of(const reader *r, hr_timing_role role)
{
    return hr_cell(&r->cells, r->columns.places[role]);
}

static bool refuse(const reader *r, const char *cell, const char *why)
{
    char *shown = hr_words_printable(cell, 32);
    hr_text_error_set(&r->text, "\"%s\" %s", shown, why);
    free(shown);
    return false;
}

/* Passes over comments, rules, totals and empty rows. */
static bool row_next(reader *r)
{
    while (hr_text_line_next(&r->text)) {
        hr_cells_take(&r->cells, &r->text, r->columns.separator);
        bool content = false;
        for (size_t i = 0; i < r->cells.filled; i++)
            content |= hr_cell(&r->cells, i)[strspn(hr_cell(&r->cells, i), "-=+:_")] != '\0';
        const char *first = hr_cell(&r->cells, 0);
        if (content && *first != '#' && !hr_starts_with(first, "```") &&
            !is_one_of(SUMMARIES, first))
            return true;
    }
    return false;
}

/* One time that shows its decimal mark settles the others. Else the separator does, if it can. */
static char mark_find(reader *r)
{
    hr_text_reader start = r->text;
    char mark = 0, doubtful = 0;
    while (!mark && row_next(r)) {
        HR_EACH (time, r->columns.times) {
            if (time->column >= r->cells.filled)
                break;
            const char *cell = hr_cell(&r->cells, time->column);
            char own = (char)(strpbrk(cell, "0123456789") ? hr_decimal_mark(cell) : 0);
            doubtful = (char)(own == '?' ? *strpbrk(cell, ".,") : doubtful);
            mark = (char)(own && own != '?' ? own : mark);
        }
    }
    r->text = start;
    char usual = r->columns.separator == ';' ? ',' : '.';
    if (mark)
        return mark;
    return (char)(!doubtful || doubtful == usual ? usual : 0);
}

/* A count has no fraction, so a mark before three digits parts thousands. */
static bool count_read(const reader *r, hr_timing_role role, int *count)
{
    const char *cell = cell_of(r, role);
    *count = 0;
    if (r->columns.places[role] == HR_NO_COLUMN ||
        (!*cell && role != HR_TIMING_CORES && *cell_of(r, HR_TIMING_CORES)))
        return true;
    char mark = hr_decimal_mark(cell);
    double value = hr_number_read(cell, (char)(mark == '?' ? r->mark : mark));
    value = value == floor(value) ? value : hr_number_read(cell, mark);
    if (!(value >= 1 && value <= MOST_CORES) || value != floor(value))
        return refuse(r, cell,
                      "is not a number of cores, ranks or threads; write a whole number "
                      "from 1, or remove the row");
    *count = (int)value;
    return true;
}

static bool shape_read(const reader *r, hr_study_point *point)
{
    if (!count_read(r, HR_TIMING_CORES, &point->cores) ||
        !count_read(r, HR_TIMING_RANKS, &point->ranks) ||
        !count_read(r, HR_TIMING_THREADS, &point->threads))
        return false;
    long ranks = point->ranks, threads = point->threads, cores = point->cores;
    if (cores && !ranks && !threads)
        return true;
    if (!threads)
        threads = cores ? cores / ranks : 1;
    if (!ranks)
        ranks = cores ? cores / threads : 1;
    if (ranks * threads > MOST_CORES || (cores && ranks * threads != cores))
        return hr_text_fail(&r->text,
                            "ranks x threads is not the number of cores; correct the row");
    *point = (hr_study_point){
        .ranks = (int)ranks, .threads = (int)threads, .cores = (int)(ranks * threads)};
    return true;
}

static bool size_read(const reader *r, double *size)
{
    const char *cell = cell_of(r, HR_TIMING_SIZE);
    char mark = hr_decimal_mark(cell);
    *size = r->study->size_name ? hr_number_read(cell, (char)(mark == '?' ? r->mark : mark)) : NAN;
    return !r->study->size_name || *size > 0 ||
           refuse(r, cell, "is not a size; write a number above 0, or head the column \"case\"");
}

/* This row's case as it was first spelled, whatever its letter case or final stop. */
static const char *case_find(reader *r)
{
    const char *cell = cell_of(r, HR_TIMING_CASE);
    char *key = hr_string_format("=%s", cell);
    size_t length = strlen(key);
    for (size_t i = 0; i < length; i++)
        key[i] = (char)tolower((unsigned char)key[i]);
    size_t points = r->study->points.count; /* a new case is a new point */
    uint32_t first =
        hr_dictionary_index(&r->index, key, key[length - 1] == '.' ? length - 1 : length, points);
    free(key);
    return first < points ? r->study->points.items[first].group : cell;
}

/* The point of this row, which is added if it is new; NULL on failure. */
static hr_study_point *point_find(reader *r)
{
    hr_study_point point = {0};
    if (!shape_read(r, &point) || !size_read(r, &point.size))
        return NULL;
    const char *name = case_find(r);
    char *key = hr_string_format("%d %d %a %s", point.cores, point.threads, point.size, name);
    uint32_t *index = hr_dictionary_at(&r->index, key, strlen(key));
    free(key);
    hr_study *study = r->study;
    if (*index != HR_DICTIONARY_NEW)
        return &study->points.items[*index];
    if (study->points.count == MOST_POINTS) {
        hr_text_error_set(&r->text, "the table has over %d different points; split it",
                          MOST_POINTS);
        return NULL;
    }
    *index = (uint32_t)study->points.count;
    point.group = hr_string_copy(name);
    if (study->parameters.count)
        HR_PUSH(point.values, study->size_name ? hr_string_format("%.15g", point.size)
                                               : hr_string_copy(cell_of(r, HR_TIMING_SIZE)));
    HR_PUSH(study->points, point);
    return &study->points.items[*index];
}

static void failure_add(hr_study_point *point, const char *word)
{
    point->failures++;
    point->timed_out = is_one_of(TIMED_OUT, word);
    free(point->failure);
    point->failure = hr_string_copy(point->timed_out ? "timed out" : word);
}

static bool time_add(const reader *r, hr_study_point *point, hr_time_column column)
{
    const char *cell = hr_cell(&r->cells, column.column);
    double time_s = hr_duration_read(cell, (char)(r->mark ? r->mark : '.'), column.unit_s);
    char own = hr_decimal_mark(cell);
    if (own == '?' && !r->mark)
        return refuse(r, cell,
                      "can be read with a decimal mark or with thousands; write it with "
                      "no thousands mark, or with another number of decimals");
    if (time_s >= 1e-12 && time_s < 1e12)
        HR_PUSH(point->times_s, time_s);
    else if (is_one_of(FAILED, cell) || is_one_of(TIMED_OUT, cell))
        failure_add(point, cell);
    else if (!is_one_of(NOT_RUN, cell))
        return refuse(r, cell,
                      own && own != '?' && own != r->mark
                          ? "has another decimal mark than the times before it; use one throughout"
                          : "is not a time; use seconds above 0, h:mm:ss or \"failed\"");
    return true;
}

static bool row_read(reader *r)
{
    if (r->cells.filled > r->columns.count)
        return hr_text_fail(&r->text,
                            "this row has %zu cells and the header %zu; if a number has a "
                            "comma in it, put it in quotes",
                            r->cells.filled, r->columns.count);
    hr_study_point *point = point_find(r);
    const char *status = cell_of(r, HR_TIMING_STATUS);
    if (point && !is_one_of(SUCCEEDED, status)) {
        if (!is_one_of(NOT_RUN, status))
            failure_add(point, status);
        return true;
    }
    bool ok = point != NULL;
    for (size_t i = 0;
         ok && i < r->columns.times.count && r->columns.times.items[i].column < r->cells.filled;
         i++)
        ok = time_add(r, point, r->columns.times.items[i]);
    return ok;
}

/* Our own CSV has a column of sizes, which may be empty throughout. */
static bool has_sizes(reader *r)
{
    hr_text_reader start = r->text;
    bool found = false;
    while (!found && row_next(r))
        found = *cell_of(r, HR_TIMING_SIZE);
    r->text = start;
    return found;
}

bool hr_timings_read(const char *path, hr_timings_options options, hr_study *study, hr_error *error)
{
    *study = (hr_study){.title = hr_string_copy(basename(path)), .weak = options.weak};
    reader r = {.study = study};
    if (!hr_text_open(&r.text, path, MOST_BYTES, error))
        return false;
    bool ok =
        hr_cells_fit(r.text) && hr_timings_header_read(&r.text, options.size_column, &r.columns);
    if (ok && has_sizes(&r)) {
        const char *name = options.size_column ? options.size_column : "size";
        HR_PUSH(study->parameters, hr_string_copy(name));
        study->size_name = options.weak ? NULL : hr_string_copy(name);
    }
    r.mark = (char)(ok ? mark_find(&r) : 0);
    while (ok && row_next(&r))
        ok = row_read(&r);
    ok = ok && (study->points.count || hr_fail(error, "%s has a header and no rows", r.text.path));
    hr_dictionary_free(&r.index);
    hr_cells_free(&r.cells);
    free(r.columns.times.items);
    hr_text_close(&r.text);
    return ok;
}
