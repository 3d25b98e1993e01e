#include "bench/view/report.h"
#include "bench/view/words.h"
#include "output/prose.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAME, SIZE, THREADS, RATE, SHARE, ROOF, FIXED_COLUMNS, MOST_COLUMNS = 16 };
enum { LINE_COLUMNS = 100, GAP = 2 };

typedef struct {
    char *cells[MOST_COLUMNS];
    const hr_bench_result *result; /* NULL in the heading */
} row;

typedef struct {
    HR_ARRAY(row) rows;
    size_t columns; /* past FIXED_COLUMNS they are figures */
    int widths[MOST_COLUMNS];
    bool overfull;
} table;

static int text_columns(const char *text)
{
    return text ? hr_characters(text) : 0;
}

static bool is_listed(const hr_bench_result *result, const hr_bench_figure *figure)
{
    return figure->label && figure != hr_bench_main_figure(result);
}

static void figure_cells_fill(table *all, row *own)
{
    char **titles = all->rows.items[0].cells;
    HR_EACH (figure, own->result->figures) {
        if (!is_listed(own->result, figure))
            continue;
        size_t column = FIXED_COLUMNS;
        while (column < all->columns && strcmp(titles[column], figure->label) != 0)
            column++;
        all->overfull |= column == MOST_COLUMNS;
        if (all->overfull)
            return;
        if (column == all->columns)
            titles[all->columns++] = hr_string_copy(figure->label);
        free(own->cells[column]);
        own->cells[column] = hr_bench_figure_text(own->result, figure);
    }
}

static row row_make(const hr_bench_report *report, const hr_bench_result *result)
{
    row own = {{hr_bench_name(report, result), hr_string_format("%zu", result->size),
                hr_string_format("%d", result->threads),
                hr_string_copy(hr_bench_score_word(result).text)},
               result};
    if (result->score != HR_RATE_NONE && result->roof > 0) {
        own.cells[SHARE] =
            hr_string_copy(hr_word_percent(hr_bench_score(result) / result->roof).text);
        own.cells[ROOF] = hr_string_format(
            "%s %s", hr_word_si(result->roof, hr_bench_rate_units[result->score]).text,
            result->roof_name ? result->roof_name : "");
    }
    return own;
}

/* Figures are columns if there are rows to compare, and they fit. */
static table table_make(const hr_bench_report *report, bool with_figures)
{
    static const char *const titles[] = {"", "size", "threads", "result", "of roof", "roof"};
    table all = {.columns = FIXED_COLUMNS};
    HR_PUSH(all.rows, (row){0});
    for (size_t column = 0; column < FIXED_COLUMNS; column++)
        all.rows.items[0].cells[column] = hr_string_copy(titles[column]);
    HR_EACH (result, report->results) {
        if (!hr_bench_is_shown(report, *result))
            continue;
        row own = row_make(report, *result);
        if (with_figures)
            figure_cells_fill(&all, &own);
        HR_PUSH(all.rows, own);
    }
    int total = 0;
    for (size_t column = 0; column < all.columns; column++) {
        HR_EACH (own, all.rows)
            all.widths[column] = (int)fmax(all.widths[column], text_columns(own->cells[column]));
        total += GAP + all.widths[column];
    }
    all.overfull |= all.columns > FIXED_COLUMNS && (total > LINE_COLUMNS || all.rows.count < 3);
    return all;
}

static void row_print(FILE *out, const table *all, const row *own)
{
    int owed = 0;
    for (size_t column = 0; column < (all->overfull ? FIXED_COLUMNS : all->columns); column++) {
        const char *cell = own->cells[column];
        int padding = all->widths[column] - text_columns(cell);
        bool left = column == NAME || column == ROOF;
        owed += GAP + (left ? 0 : padding);
        if (cell && *cell) {
            fprintf(out, "%*s%s", owed, "", cell);
            owed = 0;
        }
        owed += left ? padding : 0;
    }
    fputc('\n', out);
}

static void figures_print(FILE *out, const hr_bench_result *result)
{
    enum { INDENT = 6 };
    int used = 0;
    HR_EACH (figure, result->figures) {
        if (!is_listed(result, figure))
            continue;
        char *text = hr_bench_figure_text(result, figure);
        int columns = text_columns(figure->label) + 1 + text_columns(text);
        if (used && used + columns + 3 <= LINE_COLUMNS) {
            used += fprintf(out, ", ");
        } else {
            fprintf(out, "%s%*s", used ? ",\n" : "", INDENT, "");
            used = INDENT;
        }
        fprintf(out, "%s %s", figure->label, text);
        used += columns;
        free(text);
    }
    fputs(used ? "\n" : "", out);
}

static void table_print(FILE *out, const hr_bench_report *report)
{
    char *setting = hr_bench_setting(report);
    fprintf(out, "%s on %s\n\n", report->name, setting);
    free(setting);
    table all = table_make(report, !hr_bench_is_suite(report));
    HR_EACH (own, all.rows) {
        row_print(out, &all, own);
        if (own->result && all.overfull)
            figures_print(out, own->result);
        for (size_t column = 0; column < all.columns; column++)
            free(own->cells[column]);
    }
    free(all.rows.items);
}

static void sentence_print(FILE *out, char *sentence, bool *first)
{
    fputs(*first ? "\n" : "", out);
    *first = false;
    hr_paragraph_print(out, GAP, sentence);
    free(sentence);
}

void hr_bench_print(FILE *out, const hr_bench_report *report)
{
    bool suite = hr_bench_is_suite(report), first = true;
    for (size_t i = 0; !suite && i < report->lines.count; i++) {
        char *line = hr_words_printable(report->lines.items[i], SIZE_MAX);
        fprintf(out, "%s\n", line);
        free(line);
    }
    if (suite || !report->lines_suffice) {
        fputs(!suite && report->lines.count ? "\n" : "", out);
        table_print(out, report);
    }
    const char *told = "";
    HR_EACH (result, report->results)
        if ((*result)->failure && strcmp((*result)->failure, told) != 0)
            sentence_print(out,
                           hr_string_format("FAILED: %s, %s.", (*result)->benchmark,
                                            told = (*result)->failure),
                           &first);
    HR_EACH (laggard, report->laggards)
        sentence_print(out, hr_bench_laggard_text(laggard), &first);
    HR_EACH (note, report->notes)
        sentence_print(out, hr_string_copy(*note), &first);
}
