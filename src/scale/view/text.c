#include "base/string_list.h"
#include "output/prose.h"
#include "scale/view/report.h"
#include "scale/view/words.h"

#include <stdlib.h>
#include <string.h>

enum { WIDEST_CELL = 28, MOST_PARAMETERS = 4 };

typedef struct {
    const hr_scaling *scaling;
    bool has_cases, has_shapes, shown[HR_SCALE_COLUMNS];
} layout;

static void cell_add(hr_strings *row, const char *text)
{
    HR_PUSH(*row, hr_words_printable(text, WIDEST_CELL));
}

/* With no point, the titles. */
static void row_add(hr_strings *row, const layout *l, const hr_scaled *s)
{
    const hr_study *study = l->scaling->study;
    if (l->has_cases)
        cell_add(row, s ? s->point->group : "case");
    for (size_t i = 0; i < study->parameters.count && i < MOST_PARAMETERS; i++)
        cell_add(row, s ? s->point->values.items[i] : study->parameters.items[i]);
    HR_PUSH(*row, s ? hr_string_format("%d", s->point->cores) : hr_string_copy("cores"));
    if (l->has_shapes)
        HR_PUSH(*row, s ? hr_string_format("%d x %d", s->point->ranks, s->point->threads)
                        : hr_string_copy("ranks x thr"));
    for (size_t i = 0; i < HR_SCALE_COLUMNS; i++) {
        const hr_scale_column *column = &hr_scale_columns[i];
        if (l->shown[i])
            cell_add(row, s ? column->word(hr_scale_value(s, column)).text : column->title);
    }
}

static void table_print(FILE *out, const hr_scaling *scaling)
{
    layout l = {.scaling = scaling};
    HR_EACH (point, scaling->study->points) {
        l.has_cases |= *point->group && !scaling->study->folder;
        l.has_shapes |= point->threads > 1;
    }
    for (size_t i = 0; i < HR_SCALE_COLUMNS; i++)
        l.shown[i] = hr_scale_column_shown(scaling, &hr_scale_columns[i]);
    hr_strings all = {0};
    row_add(&all, &l, NULL);
    size_t columns = all.count;
    HR_EACH (s, scaling->points)
        row_add(&all, &l, s);
    int *widths = hr_allocate(columns, sizeof *widths);
    for (size_t i = 0; i < all.count; i++)
        widths[i % columns] = (int)fmax(widths[i % columns], hr_characters(all.items[i]));
    for (size_t row = 0; row <= scaling->points.count; row++) {
        for (size_t column = 0; column < columns; column++) {
            char *cell = all.items[row * columns + column];
            fprintf(out, "  %*s", HR_PADDED(widths[column], cell));
            free(cell);
        }
        char *marks = row ? hr_scale_marks(&scaling->points.items[row - 1]) : hr_string_copy("");
        char *shown = hr_words_printable(marks, 60);
        fprintf(out, "%s%s\n", *shown ? "  " : "", shown);
        free(shown);
        free(marks);
    }
    free(widths);
    free(all.items);
}

static void findings_print(void *out, const char *name, hr_strings findings)
{
    char *shown = hr_words_printable(name, 96);
    fprintf(out, *name ? "\n  %s:\n" : "\n", shown);
    free(shown);
    HR_EACH (sentence, findings)
        hr_paragraph_print(out, 2, *sentence);
}

void hr_scale_write_text(FILE *file, const hr_scaling *scaling, const char *page)
{
    char *title = hr_words_printable(scaling->study->title, 100),
         *setting = hr_scale_setting(scaling);
    fprintf(file, "%s%s%s\n\n", title, strlen(title) + strlen(setting) > 94 ? "\n" : "      ",
            setting);
    free(setting);
    free(title);
    table_print(file, scaling);
    hr_scale_findings_each(scaling, false, findings_print, file);
    hr_strings notes = hr_scale_notes(scaling);
    if (notes.count)
        findings_print(file, "", notes);
    hr_strings_free(&notes);
    char *shown = page ? hr_words_printable(page, SIZE_MAX) : NULL;
    if (shown)
        fprintf(file, "\n  Plots and full report: %s\n", shown);
    free(shown);
}
