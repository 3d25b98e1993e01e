#include "scale/files/timings_columns.h"

#include "base/files/duration.h"
#include "base/string_list.h"
#include "base/words.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_TITLE_LINES = 100, LONGEST_NAME = 64 };

static const char SEPARATORS[] = "\t;,| ";

/* A name is known without its case, its punctuation, its unit and these words. */
static const char FILLERS[] = " number num no of in total count mpi omp openmp per rank problem ";
static const char TIME_NAMES[] =
    " time t wall walltime wallclock wallclocktime elapsed elapsedtime elapsedraw runtime duration "
    "real realtime executiontime exectime ";
static const char *const names[HR_TIMING_ROLES] = {
    [HR_TIMING_CORES] = " cores core ncores cpus cpu ncpus alloccpus processors nprocessors p ",
    [HR_TIMING_RANKS] = " ranks nranks processes procs nprocs nproc np tasks ntasks ",
    [HR_TIMING_THREADS] = " threads nthreads nt ",
    [HR_TIMING_SIZE] = " size n ",
    [HR_TIMING_CASE] = " case series group program application variant version machine ",
    [HR_TIMING_STATUS] = " status state ",
    [HR_TIMING_TIME] = TIME_NAMES,
};

typedef struct {
    char key[LONGEST_NAME + 3]; /* between blanks */
    double unit_s;              /* NAN if it names none */
    bool is_numbered;
} heading;

static bool is_listed(const char *list, const char *word)
{
    return hr_string_listed(list, word, strlen(word));
}

/* The next run of letters or of digits, in lower case. A capital after a small letter starts one.
 */
static bool word_take(const char **text, char *word)
{
    const unsigned char *at = (const unsigned char *)*text;
    while (*at && *at < 0x80 && !isalnum(*at))
        at++;
    size_t length = 0;
    for (bool digits = isdigit(*at); *at >= 0x80 || isalnum(*at);) {
        if (!isdigit(*at) == digits || (length > 1 && isupper(*at) && islower(at[-1])))
            break;
        word[length++] = (char)tolower(*at++);
    }
    word[length] = '\0';
    *text = (const char *)at;
    return length > 0;
}

static heading heading_read(const char *cell)
{
    heading h = {" ", NAN, false};
    bool is_clock = strchr(cell, ':') != NULL; /* as in "time (h:mm:ss)" */
    char word[LONGEST_NAME + 1], *end = h.key + 1;
    for (const char *at = strlen(cell) > LONGEST_NAME ? "?" : cell; word_take(&at, word);) {
        double unit_s = hr_unit_seconds(word);
        if (isdigit((unsigned char)*word))
            h.is_numbered = true;
        else if (is_clock && (unit_s > 0 || is_listed(" hh mm ss ", word)))
            continue;
        else if (unit_s > 0 && (end > h.key + 1 || strlen(word) > 1 || *word == 's'))
            h.unit_s = unit_s;
        else if (!is_listed(FILLERS, word))
            end = stpcpy(end, word);
    }
    stpcpy(end, " ");
    return h;
}

static hr_timing_role role_of(const char *cell, const heading *h, const char *size_column)
{
    if (size_column && strcasecmp(cell, size_column) == 0)
        return HR_TIMING_SIZE;
    bool is_bare = strcmp(h->key, "  ") == 0;
    if ((is_bare && h->unit_s > 0) || (h->is_numbered && strstr(" run trial repeat ", h->key)))
        return HR_TIMING_TIME;
    for (hr_timing_role role = 0; role < HR_TIMING_ROLES; role++)
        if (strstr(names[role], h->key) && (role == HR_TIMING_TIME || !(h->unit_s > 0)) &&
            !(role == HR_TIMING_SIZE && size_column))
            return role;
    return HR_TIMING_ROLES;
}

typedef struct {
    bool has_cores;
    size_t twice; /* a column whose role an earlier one has */
} finding;

static finding columns_find(hr_timings_columns *columns, const hr_cells *cells,
                            const char *size_column)
{
    finding found = {false, HR_NO_COLUMN};
    for (hr_timing_role role = 0; role < HR_TIMING_TIME; role++)
        columns->places[role] = HR_NO_COLUMN;
    columns->times.count = 0;
    columns->count = cells->starts.count;
    for (size_t i = 0; i < cells->filled; i++) {
        heading h = heading_read(hr_cell(cells, i));
        hr_timing_role role = role_of(hr_cell(cells, i), &h, size_column);
        found.has_cores |= role <= HR_TIMING_SIZE;
        if (role == HR_TIMING_TIME ? columns->times.count && !h.is_numbered
                                   : role < HR_TIMING_TIME && columns->places[role] != HR_NO_COLUMN)
            found.twice = i;
        if (role == HR_TIMING_TIME)
            HR_PUSH(columns->times, (hr_time_column){i, h.unit_s > 0 ? h.unit_s : 1});
        else if (role < HR_TIMING_TIME)
            columns->places[role] = i;
    }
    return found;
}

static bool is_bare_row(const hr_cells *cells)
{
    const char *first = hr_cell(cells, 0);
    return cells->filled == 2 && *first && !first[strspn(first, "0123456789")] &&
           isdigit((unsigned char)*hr_cell(cells, 1));
}

static bool header_check(const hr_text_reader *reader, const hr_cells *cells, finding found,
                         const hr_timings_columns *columns, const char *size_column)
{
    if (size_column && columns->places[HR_TIMING_SIZE] == HR_NO_COLUMN)
        return hr_text_fail(reader, "no column has the name that --size gives");
    if (found.twice == HR_NO_COLUMN)
        return true;
    char *shown = hr_words_printable(hr_cell(cells, found.twice), LONGEST_NAME);
    hr_text_error_set(reader, "the column \"%s\" means the same as an earlier one; rename one",
                      shown);
    free(shown);
    return false;
}

/* Whether the next line with a digit has as many words, one of them a number. */
static bool row_follows(hr_text_reader reader, size_t words)
{
    hr_cells cells = {0};
    bool has_number = false;
    for (int tries = 0; tries < 3 && !has_number && hr_text_line_next(&reader); tries++) {
        hr_cells_take(&cells, &reader, ' ');
        for (size_t i = 0; i < cells.filled; i++)
            has_number |= isdigit((unsigned char)*hr_cell(&cells, i)) != 0;
    }
    hr_cells_free(&cells);
    return has_number && cells.filled == words;
}

typedef enum { NOT_IT, HEADER, BAD_HEADER, BARE } line_kind;

static line_kind line_judge(hr_text_reader *reader, hr_cells *cells, const char *size_column,
                            hr_timings_columns *columns, size_t *near_line)
{
    for (const char *separator = SEPARATORS; *separator; separator++) {
        hr_text_reader trial = *reader;
        if (*trial.at == '#') /* as gnuplot's files have it */
            trial.at++;
        hr_cells_take(cells, &trial, *separator);
        columns->separator = *separator;
        if (reader->line == 1 && !size_column && is_bare_row(cells))
            return BARE;
        finding found = columns_find(columns, cells, size_column);
        /* A title such as "Time against cores" has other words than the columns' names. */
        bool is_prose = *separator == ' ' && !row_follows(trial, cells->filled);
        if (found.has_cores && columns->times.count && !is_prose) {
            *reader = trial;
            return header_check(reader, cells, found, columns, size_column) ? HEADER : BAD_HEADER;
        }
        if (!*near_line && !is_prose && cells->filled > 1 &&
            (found.has_cores || columns->times.count))
            *near_line = reader->line;
    }
    return NOT_IT;
}

bool hr_timings_header_read(hr_text_reader *reader, const char *size_column,
                            hr_timings_columns *columns)
{
    *columns = (hr_timings_columns){0};
    hr_text_reader start = *reader;
    hr_cells cells = {0};
    line_kind kind = NOT_IT;
    size_t near_line = 0;
    while (kind == NOT_IT && reader->line < MOST_TITLE_LINES && hr_text_line_next(reader))
        kind = line_judge(reader, &cells, size_column, columns, &near_line);
    if (kind == BARE) {
        columns_find(columns, &cells, NULL);
        columns->places[HR_TIMING_CORES] = 0;
        columns->times.count = 0;
        HR_PUSH(columns->times, (hr_time_column){1, 1});
        *reader = start;
    }
    hr_cells_free(&cells);
    if (kind != NOT_IT)
        return kind != BAD_HEADER;
    reader->line = near_line ? near_line : 1;
    return hr_text_fail(reader, "no line names both the cores and the time; head those columns "
                                "\"cores\" (or \"ranks\" and \"threads\") and \"seconds\"");
}
