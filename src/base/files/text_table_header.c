/* Where a table starts, and what parts its cells. Each line near the top is tried as the header,
 * with each separator, against the row below it. */
#include "base/files/duration.h"
#include "base/files/text_table.h"

#include <math.h>

enum { MOST_TITLE_LINES = 1000 };

static const char SEPARATORS[] = {'\t', ';', ',', '|', ' ', HR_WIDE_GAP, '\0'};

/* How the row below agrees with a header. */
typedef enum { ROW_DIFFERS, ROW_IS_SHORTER, ROW_MATCHES } agreement;

typedef struct {
    hr_text_reader line; /* at its start; line 0 if there is none */
    hr_header_fit fit;
    agreement agrees;
    char separator, row_separator;
    bool is_ruled;
} candidate;

typedef struct {
    const hr_table_format *format;
    hr_cells names, row;
    hr_text_reader below; /* the first filled line after the one being tried */
    bool has_row;
} search;

static size_t numbers_count(const hr_cells *cells)
{
    size_t count = 0;
    for (size_t i = 0; i < cells->filled; i++) {
        const char *cell = hr_cell(cells, i);
        if (*cell &&
            (!isnan(hr_signed_number_read(cell, '.')) || !isnan(hr_signed_number_read(cell, ',')) ||
             !isnan(hr_duration_read(cell, '.', 1))))
            count++;
    }
    return count;
}

static hr_row_layout layout_of(hr_text_reader line, char separator, hr_cells *cells)
{
    hr_cells_take(cells, &line, separator);
    return (hr_row_layout){.separator = separator,
                           .is_framed = separator == '|' && !*hr_cell(cells, 0)};
}

static void split(hr_text_reader line, char separator, hr_cells *cells)
{
    hr_line_split(&line, &(hr_row_layout){.separator = separator, .is_framed = true}, cells);
}

/* The one that gives a row the most numbers. It leaves the row split. */
static char row_separator_find(hr_text_reader line, hr_cells *cells)
{
    char best = *SEPARATORS;
    size_t most = 0;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        split(line, *separator, cells);
        size_t count = cells->filled > 1 ? numbers_count(cells) : 0;
        if (count > most) {
            most = count;
            best = *separator;
        }
    }
    split(line, best, cells);
    return best;
}

/* Takes the widths from a rule such as sacct's, "----- ---", if one is under the line. */
static bool widths_find(hr_text_reader line, hr_row_layout *layout)
{
    if (!hr_text_line_next(&line) || hr_line_kind_of(&line) != HR_LINE_RULE)
        return false;
    const char *at = line.at;
    for (; at < line.end && (*at == '-' || *at == '=' || *at == ' '); at++)
        if (*at != ' ' && (at + 1 == line.end || at[1] != *at))
            HR_PUSH(layout->ends, (size_t)(at + 1 - line.at));
    if (layout->ends.count < 2 || (at < line.end && *at != '\n' && *at != '\r'))
        layout->ends.count = 0;
    return layout->ends.count > 0;
}

/* The first row may lack its last cells, such as the speed-up of one core. It is in `row`. */
static bool second_row_matches(search *s)
{
    hr_text_reader second = s->below;
    if (numbers_count(&s->row) < s->row.filled || s->row.filled > s->names.filled ||
        !hr_text_line_next(&second) || hr_line_kind_of(&second) != HR_LINE_FILLED)
        return false;
    split(second, ' ', &s->row);
    return s->row.filled == s->names.filled;
}

/* With the header in `names`. Its separator may differ from the rows', as under NumPy's header. */
static void rows_compare(search *s, candidate *c)
{
    c->row_separator = c->separator;
    if (!s->has_row || c->is_ruled) {
        c->agrees = ROW_MATCHES;
        return;
    }
    split(s->below, c->separator, &s->row);
    size_t own = s->row.filled;
    if ((own == s->names.filled && numbers_count(&s->row)) ||
        (c->separator == ' ' && second_row_matches(s))) {
        c->agrees = ROW_MATCHES;
        return;
    }
    bool by_blanks = c->separator == ' ' || c->separator == HR_WIDE_GAP;
    bool is_parted = s->row.starts.count > 1 && numbers_count(&s->row);
    if (is_parted && !by_blanks && own <= s->names.starts.count)
        c->agrees = ROW_IS_SHORTER;
    char other = row_separator_find(s->below, &s->row);
    bool may_differ = hr_line_kind_of(&c->line) == HR_LINE_COMMENT || c->separator == HR_WIDE_GAP;
    if (may_differ && s->row.filled == s->names.filled && numbers_count(&s->row)) {
        c->agrees = ROW_MATCHES;
        c->row_separator = other;
    }
}

/* A title such as "Time against cores" names both, so blanks must give as many cells as below. */
static bool is_credible(const search *s, const candidate *c)
{
    bool is_comment = hr_line_kind_of(&c->line) == HR_LINE_COMMENT;
    if (c->fit == HR_NAMES_ALL)
        return c->agrees == ROW_MATCHES || (c->separator != ' ' && c->separator != HR_WIDE_GAP);
    if (c->fit == HR_NAMES_SOME)
        return c->agrees >= (is_comment ? ROW_MATCHES : ROW_IS_SHORTER);
    return c->agrees == ROW_MATCHES && s->has_row && !is_comment && !numbers_count(&s->names);
}

static bool is_better(const candidate *c, const candidate *best)
{
    return !best->line.line || c->fit > best->fit ||
           (c->fit == best->fit && c->agrees > best->agrees);
}

static void below_find(search *s, hr_text_reader line)
{
    if (s->below.line > line.line)
        return;
    s->below = line;
    do
        s->has_row = hr_text_line_next(&s->below);
    while (s->has_row && hr_line_kind_of(&s->below) != HR_LINE_FILLED);
}

/* A header may have numbers, as in "threads,100,200", but then its first cell is a known name. */
static bool starts_with_name(const search *s)
{
    hr_cells first = s->names;
    first.filled = 1;
    return s->format->judge(&first) != HR_NAMES_NOTHING;
}

static candidate line_try(search *s, hr_text_reader line)
{
    candidate best = {0};
    for (const char *separator = SEPARATORS; *separator; separator++) {
        candidate c = {.line = line, .separator = *separator};
        hr_row_layout layout = {.separator = *separator, .is_framed = true};
        c.is_ruled = *separator == ' ' && widths_find(line, &layout);
        hr_text_reader trial = line;
        hr_line_split(&trial, &layout, &s->names);
        free(layout.ends.items);
        if (s->names.filled < 2)
            continue;
        c.fit = s->format->judge(&s->names);
        if (c.fit < HR_NAMES_ALL && numbers_count(&s->names) && !starts_with_name(s))
            continue;
        if (hr_line_kind_of(&line) == HR_LINE_FILLED) /* in quotes it may have several lines */
            below_find(s, trial);
        rows_compare(s, &c);
        if (is_credible(s, &c) && is_better(&c, &best))
            best = c;
    }
    return best;
}

/* Of two equals the later is nearer the rows, and a line that is no comment beats one that is. */
static bool displaces(const candidate *later, const candidate *best)
{
    return !best->line.line || !is_better(best, later) ||
           (hr_line_kind_of(&best->line) == HR_LINE_COMMENT &&
            hr_line_kind_of(&later->line) == HR_LINE_FILLED);
}

/* Below a row of numbers, only a line that names all is a header. `before` is left on the line
 * above the first such row, and `bare` at that row. */
static candidate header_find(search *s, hr_text_reader text, hr_text_reader *before,
                             hr_text_reader *bare)
{
    candidate best = {0};
    size_t titles = 0;
    for (hr_text_reader above = text; titles <= MOST_TITLE_LINES && hr_text_line_next(&text);
         above = text) {
        hr_line_kind kind = hr_line_kind_of(&text);
        if (kind < HR_LINE_COMMENT)
            continue;
        below_find(s, text);
        if (kind == HR_LINE_COMMENT && s->below.line - text.line > MOST_TITLE_LINES)
            continue;
        candidate c = line_try(s, text);
        bool is_whole = c.line.line && c.fit == HR_NAMES_ALL;
        if (is_whole && kind == HR_LINE_FILLED && c.agrees != ROW_DIFFERS)
            return c;
        if (c.line.line && (is_whole || !bare->line) && displaces(&c, &best))
            best = c;
        if (kind == HR_LINE_COMMENT)
            continue;
        titles++;
        row_separator_find(text, &s->row);
        if (c.line.line || numbers_count(&s->row) < s->format->least_numbers)
            continue;
        if (best.fit == HR_NAMES_ALL && best.agrees != ROW_DIFFERS)
            break;
        if (!bare->line) {
            *before = above;
            *bare = text;
        }
    }
    return best;
}

static void header_take(hr_text_table *table, const candidate *c)
{
    table->layout = layout_of(c->line, c->separator, &table->row);
    if (c->is_ruled)
        widths_find(c->line, &table->layout);
    table->text = c->line;
    hr_line_split(&table->text, &table->layout, &table->header);
    table->layout.separator = c->row_separator;
    table->width = table->header.starts.count;
}

static void title_take(hr_text_table *table, hr_text_reader text, hr_text_reader first)
{
    table->first_line = first.line;
    table->title_end = first.at;
    while (hr_text_line_next(&text) && text.line < first.line)
        table->has_title |= hr_line_kind_of(&text) == HR_LINE_FILLED;
}

bool hr_text_table_start(hr_text_table *table, hr_text_reader text, const hr_table_format *format,
                         hr_input_columns *columns)
{
    *table = (hr_text_table){.text = text, .title = text.at, .title_end = text.at};
    if (!hr_cells_fit(text))
        return false;
    search s = {.format = format};
    hr_text_reader before = text, bare = {0};
    candidate header = header_find(&s, text, &before, &bare);
    hr_cells_free(&s.names);
    hr_cells_free(&s.row);
    size_t count = 0;
    if (header.line.line) {
        title_take(table, text, header.line);
        header_take(table, &header);
        count = table->header.filled;
    } else if (bare.line) {
        title_take(table, text, bare);
        table->layout = layout_of(bare, row_separator_find(bare, &table->row), &table->row);
        hr_line_split(&bare, &table->layout, &table->row);
        table->text = before;
        count = table->width = table->row.filled;
    }
    text.line = table->first_line;
    if (count > HR_MOST_COLUMNS)
        return hr_text_fail(&text, "this line is over the limit of %d columns; is it a table?",
                            HR_MOST_COLUMNS);
    for (size_t i = 0; i < count; i++)
        hr_columns_add(columns, hr_cell(&table->header, i));
    return true;
}
