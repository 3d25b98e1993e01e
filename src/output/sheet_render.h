/* What sheet.c asks of the renderers of text and HTML. */
#ifndef HR_OUTPUT_SHEET_RENDER_H
#define HR_OUTPUT_SHEET_RENDER_H

#include "output/sheet.h"

typedef struct {
    enum { HR_CELL_IS_NUMBER, HR_CELL_IS_TEXT, HR_CELL_IS_FLAG } kind;
    double number;    /* 0 or 1 for a flag */
    const char *text; /* by the time a renderer sees it, the words for people */
} hr_sheet_cell;

void hr_sheet_text_cell(hr_sheet *sheet, const hr_sheet_cell *cell, const hr_column *column);
void hr_sheet_text_close(hr_sheet *sheet);

void hr_sheet_html_title(const hr_sheet *sheet, hr_output *heading, const hr_sheet_cell *cell,
                         const hr_column *column);
void hr_sheet_html_row(hr_sheet *sheet);
void hr_sheet_html_cell(hr_sheet *sheet, const hr_sheet_cell *cell, const hr_column *column);
void hr_sheet_html_close(hr_sheet *sheet);

#endif
