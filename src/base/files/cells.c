#include "base/files/cells.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_ROW = 1 << 16 };

bool hr_cells_fit(hr_text_reader reader)
{
    for (bool goes_on = hr_text_line_next(&reader); goes_on;) {
        hr_text_reader line = reader;
        goes_on = hr_text_line_next(&reader);
        if (reader.at - line.at > LONGEST_ROW)
            return hr_text_fail(&line, "this line is over the limit of 64 KiB; is it a table?");
    }
    return true;
}

/* The bytes of the blank that the text starts with: also the no-break and zero-width ones. */
static size_t blank_length(const char *at, const char *end)
{
    static const char *const blanks[] = {
        " ", "\t", "\x1a", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x8b", "\xef\xbb\xbf"};
    for (size_t i = 0; i < HR_LENGTH(blanks); i++)
        if (*at == *blanks[i] && (size_t)(end - at) >= strlen(blanks[i]) &&
            memcmp(at, blanks[i], strlen(blanks[i])) == 0)
            return strlen(blanks[i]);
    return 0;
}

/* As in "time (s)", which is one cell. */
static bool is_before_bracket(const char *next, const char *end)
{
    return next < end && (*next == '(' || *next == '[');
}

static bool is_gap(char separator, const char *at, const char *next, const char *end)
{
    if (separator == HR_WIDE_GAP)
        return *at == '\t' || (next < end && blank_length(next, end));
    return !is_before_bracket(next, end);
}

static void cell_end(hr_cells *cells, size_t start)
{
    if (cells->text.count > start && cells->text.items[cells->text.count - 1] == ' ')
        cells->text.count--;
    HR_PUSH(cells->starts, start);
    cells->filled = cells->text.count > start ? cells->starts.count : cells->filled;
    HR_PUSH(cells->text, '\0');
}

static void cells_add(hr_cells *cells, hr_text_reader *reader, char separator)
{
    size_t start = cells->text.count;
    bool quoted = false, by_blanks = separator == ' ' || separator == HR_WIDE_GAP;
    const char *at = reader->at,
               *end = reader->end - at > LONGEST_ROW ? at + LONGEST_ROW : reader->end;
    for (size_t length; at < end && (quoted || (*at != '\n' && *at != '\r')); at += length) {
        size_t blank = *at == '\n' || *at == '\r' ? 1 : blank_length(at, end);
        bool is_empty = cells->text.count == start;
        length = blank ? blank : 1;
        if (*at == '\n')
            reader->line++;
        if (*at == '"' && quoted && at + 1 < end && at[1] == '"') {
            HR_PUSH(cells->text, '"');
            length = 2;
        } else if (*at == '"' &&
                   (quoted || (is_empty && memchr(at + 1, '"', (size_t)(end - at - 1))))) {
            quoted = !quoted;
        } else if (!quoted &&
                   (by_blanks ? blank && !is_empty && is_gap(separator, at, at + blank, end)
                              : *at == separator)) {
            cell_end(cells, start);
            start = cells->text.count;
        } else if (!blank || (!is_empty && cells->text.items[cells->text.count - 1] != ' ')) {
            int shown = *at ? *at : '?';
            HR_PUSH(cells->text, (char)(blank ? ' ' : shown));
        }
    }
    cell_end(cells, start);
    reader->at = at;
}

void hr_cells_take(hr_cells *cells, hr_text_reader *reader, char separator)
{
    cells->text.count = cells->starts.count = cells->filled = 0;
    cells_add(cells, reader, separator);
}

void hr_cells_cut(hr_cells *cells, hr_text_reader *reader, const size_t *ends, size_t count)
{
    cells->text.count = cells->starts.count = cells->filled = 0;
    hr_text_reader part = *reader;
    while (reader->at < reader->end && *reader->at != '\n' && *reader->at != '\r')
        reader->at++;
    const char *line = part.at;
    for (size_t i = 0; i < count; i++) {
        bool is_last = i + 1 == count || ends[i] > (size_t)(reader->at - line);
        part.end = is_last ? reader->at : line + ends[i];
        cells_add(cells, &part, '\n');
    }
}

void hr_cells_unmark(hr_cells *cells)
{
    HR_EACH (start, cells->starts) {
        char *cell = cells->text.items + *start;
        for (size_t length = strlen(cell);
             length > 2 && strchr("*_`", *cell) && cell[length - 1] == *cell; length -= 2) {
            cell[length - 1] = '\0';
            cell++;
            (*start)++;
        }
    }
}

void hr_cells_free(hr_cells *cells)
{
    free(cells->text.items);
    free(cells->starts.items);
}

const char *hr_cell(const hr_cells *cells, size_t column)
{
    return column < cells->filled ? cells->text.items + cells->starts.items[column] : "";
}
