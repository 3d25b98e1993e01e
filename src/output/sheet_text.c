/* A sheet as text. The cells are kept until it is closed, when their widths are known. */
#include "output/prose.h"
#include "output/sheet_render.h"

#include <stdlib.h>

typedef struct {
    char *title;
    int gap, width;
    bool right;
} text_column;

typedef struct {
    size_t start; /* in `texts` */
    size_t column;
    int width;
} text_cell;

struct hr_sheet_grid {
    HR_ARRAY(text_column) columns;
    HR_ARRAY(text_cell) cells; /* row by row */
    HR_ARRAY(char) texts;      /* printable, and each ends in a NUL */
    hr_output out;
    int owed; /* spaces, kept back until text follows so that no line ends in any */
};

static text_column column_create(const hr_sheet *sheet, const hr_sheet_cell *cell,
                                 const hr_column *column)
{
    const char *title = column->text_title ? column->text_title : column->title;
    text_column created = {.title = hr_words_printable(title, SIZE_MAX),
                           .gap = column->gap,
                           .width = column->width,
                           .right = column->right || cell->kind == HR_CELL_IS_NUMBER};
    if (!sheet->column)
        created.gap = sheet->indent;
    else if (!column->gap)
        created.gap = created.right && column->width ? 1 : 2;
    if (hr_characters(created.title) > created.width)
        created.width = hr_characters(created.title);
    return created;
}

static void text_keep(struct hr_sheet_grid *grid, const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    char *printable = text[length] ? hr_words_printable(text, SIZE_MAX) : NULL;
    if (printable)
        length = strlen(printable);
    HR_APPEND(grid->texts, printable ? printable : text, length);
    free(printable);
}

void hr_sheet_text_cell(hr_sheet *sheet, const hr_sheet_cell *cell, const hr_column *column)
{
    if (!sheet->grid)
        sheet->grid = hr_allocate(1, sizeof *sheet->grid);
    struct hr_sheet_grid *grid = sheet->grid;
    if (sheet->column == grid->columns.count)
        HR_PUSH(grid->columns, column_create(sheet, cell, column));
    text_cell kept = {.start = grid->texts.count, .column = sheet->column};
    for (unsigned level = 0; level < column->depth; level++)
        text_keep(grid, "  ");
    text_keep(grid, cell->text);
    if (column->suffix)
        text_keep(grid, column->suffix);
    HR_PUSH(grid->texts, '\0');
    kept.width = hr_characters(grid->texts.items + kept.start);
    if (kept.width > grid->columns.items[sheet->column].width)
        grid->columns.items[sheet->column].width = kept.width;
    HR_PUSH(grid->cells, kept);
}

void hr_sheet_skip_to_last(hr_sheet *sheet)
{
    while (sheet->grid && sheet->column + 1 < sheet->grid->columns.count)
        HR_CELL_TEXT(sheet, "", NULL, "");
}

static void cell_print(struct hr_sheet_grid *grid, const text_column *column, const char *text,
                       int width)
{
    int padding = column->width - width;
    grid->owed += column->gap + (column->right ? padding : 0);
    for (; *text && grid->owed > 0; grid->owed--)
        hr_output_put(&grid->out, " ", 1);
    for (; *text; text++) /* a name may be longer than the buffer */
        hr_output_put(&grid->out, text, 1);
    grid->owed += column->right ? 0 : padding;
}

static void line_end(struct hr_sheet_grid *grid)
{
    hr_output_put(&grid->out, "\n", 1);
    grid->owed = 0;
}

static void heading_print(struct hr_sheet_grid *grid, bool bold)
{
    bool has_titles = false;
    HR_EACH (column, grid->columns)
        has_titles |= *column->title != '\0';
    if (!has_titles)
        return;
    hr_output_text(&grid->out, bold ? "\033[1m" : "");
    HR_EACH (column, grid->columns)
        cell_print(grid, column, column->title, hr_characters(column->title));
    hr_output_text(&grid->out, bold ? "\033[0m" : "");
    line_end(grid);
}

void hr_sheet_text_close(hr_sheet *sheet)
{
    struct hr_sheet_grid *grid = sheet->grid;
    if (!grid)
        return;
    grid->out.out = sheet->file;
    heading_print(grid, sheet->bold);
    HR_EACH (cell, grid->cells) {
        if (cell->column == 0 && cell > grid->cells.items)
            line_end(grid);
        cell_print(grid, &grid->columns.items[cell->column], grid->texts.items + cell->start,
                   cell->width);
    }
    line_end(grid);
    hr_output_flush(&grid->out);
    HR_EACH (column, grid->columns)
        free(column->title);
    free(grid->columns.items);
    free(grid->cells.items);
    free(grid->texts.items);
    free(grid);
}
