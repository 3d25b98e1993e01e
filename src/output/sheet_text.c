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
    char *text;
    size_t column;
} text_cell;

struct hr_sheet_grid {
    HR_ARRAY(text_column) columns;
    HR_ARRAY(text_cell) cells; /* row by row */
};

static void column_widen(text_column *column, const char *text)
{
    int width = hr_characters(text);
    if (width > column->width)
        column->width = width;
}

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
    column_widen(&created, created.title);
    return created;
}

void hr_sheet_text_cell(hr_sheet *sheet, const hr_sheet_cell *cell, const hr_column *column)
{
    if (!sheet->grid)
        sheet->grid = hr_allocate(1, sizeof *sheet->grid);
    struct hr_sheet_grid *grid = sheet->grid;
    if (sheet->column == grid->columns.count)
        HR_PUSH(grid->columns, column_create(sheet, cell, column));
    char *text = hr_string_format("%*s%s%s", 2 * (int)column->depth, "", cell->text,
                                  column->suffix ? column->suffix : "");
    text_cell kept = {hr_words_printable(text, SIZE_MAX), sheet->column};
    free(text);
    column_widen(&grid->columns.items[sheet->column], kept.text);
    HR_PUSH(grid->cells, kept);
}

void hr_sheet_skip_to_last(hr_sheet *sheet)
{
    while (sheet->grid && sheet->column + 1 < sheet->grid->columns.count)
        HR_CELL_TEXT(sheet, "", NULL, "");
}

/* Spaces are owed until text follows them, so that no line ends in any. */
static void cell_print(FILE *file, const text_column *column, const char *text, int *owed)
{
    int padding = column->width - hr_characters(text);
    *owed += column->gap + (column->right ? padding : 0);
    if (*text) {
        fprintf(file, "%*s%s", *owed, "", text);
        *owed = 0;
    }
    *owed += column->right ? 0 : padding;
}

static void heading_print(const hr_sheet *sheet)
{
    bool has_titles = false;
    HR_EACH (column, sheet->grid->columns)
        has_titles |= *column->title != '\0';
    if (!has_titles)
        return;
    int owed = 0;
    fputs(sheet->bold ? "\033[1m" : "", sheet->file);
    HR_EACH (column, sheet->grid->columns)
        cell_print(sheet->file, column, column->title, &owed);
    fputs(sheet->bold ? "\033[0m\n" : "\n", sheet->file);
}

void hr_sheet_text_close(hr_sheet *sheet)
{
    struct hr_sheet_grid *grid = sheet->grid;
    if (!grid)
        return;
    heading_print(sheet);
    int owed = 0;
    HR_EACH (cell, grid->cells) {
        if (cell->column == 0 && cell > grid->cells.items) {
            fputc('\n', sheet->file);
            owed = 0;
        }
        cell_print(sheet->file, &grid->columns.items[cell->column], cell->text, &owed);
        free(cell->text);
    }
    fputc('\n', sheet->file);
    HR_EACH (column, grid->columns)
        free(column->title);
    free(grid->columns.items);
    free(grid->cells.items);
    free(grid);
}
