#include "base/files/text_table.h"

#include <ctype.h>

/* The first bytes of a line, after its blanks and any byte-order mark. */
typedef struct {
    char text[16];
    const char *at;
} line_start;

static line_start start_of(const hr_text_reader *line)
{
    line_start start = {.at = line->at};
    if (line->end - start.at >= 3 && memcmp(start.at, "\xef\xbb\xbf", 3) == 0)
        start.at += 3;
    while (start.at < line->end && (*start.at == ' ' || *start.at == '\t'))
        start.at++;
    size_t left = (size_t)(line->end - start.at);
    memcpy(start.text, start.at, left < sizeof start.text ? left : sizeof start.text - 1);
    return start;
}

/* A spreadsheet's error, such as #DIV/0! or #N/A, is no comment. */
static bool is_comment(const char *text)
{
    if (*text != '#')
        return *text == '%' || hr_starts_with(text, "//");
    size_t word = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return !(word >= 3 && (strspn(text + 1 + word, "!?") || hr_starts_with(text, "#N/A")));
}

hr_line_kind hr_line_kind_of(const hr_text_reader *line)
{
    line_start start = start_of(line);
    if (is_comment(start.text))
        return HR_LINE_COMMENT;
    if (hr_starts_with(start.text, "```"))
        return HR_LINE_EMPTY;
    hr_line_kind kind = HR_LINE_EMPTY;
    for (const char *at = start.at; at < line->end && *at != '\n' && *at != '\r'; at++) {
        if (!*at || !strchr("-=+:_ \t,;|\"\x1a", *at))
            return HR_LINE_FILLED;
        kind = *at == '-' || *at == '=' ? HR_LINE_RULE : kind;
    }
    return kind;
}

void hr_line_split(hr_text_reader *line, const hr_row_layout *layout, hr_cells *cells)
{
    line_start start = start_of(line);
    if (is_comment(start.text))
        line->at = start.at + strspn(start.text, "#%/");
    else if (layout->is_framed && *start.text == '|')
        line->at = start.at + 1;
    hr_text_reader whole = *line;
    hr_cells_take(cells, line, layout->separator);
    /* Widths matter only where a cell is empty or has a blank. */
    if (layout->ends.count && cells->filled != layout->ends.count) {
        *line = whole;
        hr_cells_cut(cells, line, layout->ends.items, layout->ends.count);
    }
    if (layout->separator == '|')
        hr_cells_unmark(cells);
}

static bool is_header_again(const hr_text_table *table)
{
    for (size_t i = 0; i < table->header.filled; i++)
        if (strcmp(hr_cell(&table->row, i), hr_cell(&table->header, i)) != 0)
            return false;
    return table->header.filled > 0;
}

/* A table of Markdown ends at the first line of prose. */
static void frame_leave(hr_text_table *table)
{
    while (hr_text_line_next(&table->text))
        if (!table->next_table && *start_of(&table->text).text == '|')
            table->next_table = table->text.line;
}

bool hr_text_table_row_next(hr_text_table *table)
{
    while (hr_text_line_next(&table->text)) {
        hr_line_kind kind = hr_line_kind_of(&table->text);
        const char *start = start_of(&table->text).at;
        if (table->layout.is_framed && kind >= HR_LINE_COMMENT && *start != '|' &&
            (kind == HR_LINE_FILLED || *start == '#')) {
            frame_leave(table);
            return false;
        }
        if (kind != HR_LINE_FILLED)
            continue;
        hr_line_split(&table->text, &table->layout, &table->row);
        if (table->row.filled && !is_header_again(table))
            return true;
    }
    return false;
}

bool hr_text_table_row_fits(const hr_text_table *table)
{
    return table->row.filled <= table->width ||
           hr_text_fail(&table->text,
                        "this row has %zu cells and the %s %zu; if a number has a comma in it, "
                        "put it in quotes",
                        table->row.filled, table->header.filled ? "header" : "first", table->width);
}

void hr_text_table_tell(const hr_text_table *table, hr_input_columns *columns)
{
    if (table->has_title)
        HR_SAY(columns->notes, "The table starts at line %zu; what is above it is not read.",
               table->first_line);
    if (table->next_table)
        HR_SAY(columns->notes, "Another table starts at line %zu, and is not read.",
               table->next_table);
}

bool hr_cell_names_total(const char *cell)
{
    static const char *const words[] = {"total", "totals", "sum", "grand total", "mean", "average"};
    return isalpha((unsigned char)*cell) &&
           hr_string_place(cell, words, HR_LENGTH(words)) < HR_LENGTH(words);
}

void hr_text_table_free(hr_text_table *table)
{
    hr_cells_free(&table->row);
    hr_cells_free(&table->header);
    free(table->layout.ends.items);
}
