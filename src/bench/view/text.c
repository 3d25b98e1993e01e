#include "base/memory.h"
#include "bench/view/report.h"
#include "bench/view/words.h"
#include "output/prose.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_COLUMNS = 100, GAP = 2 };

typedef HR_ARRAY(const char *) labels;

/* Of the further figures of all results, each once. */
static labels labels_find(const hr_bench_report *report)
{
    labels all = {0};
    HR_EACH (result, report->results)
        HR_EACH (figure, (*result)->figures) {
            bool is_new = hr_bench_is_further(*result, figure);
            HR_EACH (label, all)
                is_new = is_new && strcmp(*label, figure->label) != 0;
            if (is_new)
                HR_PUSH(all, figure->label);
        }
    return all;
}

static char *labelled_text(const hr_bench_result *result, const char *label)
{
    HR_EACH (figure, result->figures)
        if (hr_bench_is_further(result, figure) && strcmp(figure->label, label) == 0)
            return hr_bench_figure_text(result, figure);
    return hr_string_copy("");
}

/* The heading and a line for each result that is shown, with a column for each label. */
static char *table_text(const hr_bench_report *report, labels further)
{
    char *text;
    size_t bytes;
    FILE *memory = open_memstream(&text, &bytes);
    if (!memory)
        hr_out_of_memory();
    hr_sheet sheet = hr_sheet_text(memory);
    HR_EACH (result, report->results) {
        if (!hr_bench_is_shown(report, *result))
            continue;
        hr_bench_row_write(&sheet, report, *result);
        HR_EACH (label, further)
            HR_CELL_TAKE(&sheet, labelled_text(*result, *label), NULL, *label, .right = true);
    }
    hr_sheet_close(&sheet);
    fclose(memory);
    return text;
}

static void figures_print(FILE *out, const hr_bench_result *result)
{
    enum { INDENT = 6 };
    int used = 0;
    HR_EACH (figure, result->figures) {
        if (!hr_bench_is_further(result, figure))
            continue;
        char *text = hr_bench_figure_text(result, figure);
        int columns = hr_characters(figure->label) + 1 + hr_characters(text);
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

/* Further figures are columns if there are rows to compare, and they fit; else they follow each
 * row. A suite has none. */
static void table_print(FILE *out, const hr_bench_report *report)
{
    char *setting = hr_bench_setting(report);
    fprintf(out, "%s on %s\n\n", report->name, setting);
    free(setting);
    labels further = hr_bench_is_suite(report) ? (labels){0} : labels_find(report);
    char *text = table_text(report, further);
    if (!further.count || (report->results.count > 1 && strcspn(text, "\n") <= LINE_COLUMNS)) {
        fputs(text, out);
    } else {
        free(text);
        char *rest = text = table_text(report, (labels){0});
        fprintf(out, "%s\n", strsep(&rest, "\n"));
        HR_EACH (result, report->results) {
            fprintf(out, "%s\n", strsep(&rest, "\n"));
            figures_print(out, *result);
        }
    }
    free(text);
    free(further.items);
}

static void remarks_print(FILE *out, const hr_bench_report *report)
{
    hr_strings remarks = {0};
    const char *told = "";
    HR_EACH (result, report->results)
        if ((*result)->failure && strcmp((*result)->failure, told) != 0) {
            told = (*result)->failure;
            HR_SAY(remarks, "FAILED: %s, %s.", (*result)->benchmark, told);
        }
    HR_EACH (laggard, report->laggards)
        HR_PUSH(remarks, hr_bench_laggard_text(laggard));
    HR_EACH (note, report->notes)
        HR_SAY(remarks, "%s", *note);
    if (remarks.count)
        fputc('\n', out);
    HR_EACH (remark, remarks)
        hr_paragraph_print(out, GAP, *remark);
    hr_strings_free(&remarks);
}

void hr_bench_print(FILE *out, const hr_bench_report *report)
{
    bool suite = hr_bench_is_suite(report);
    for (size_t i = 0; !suite && i < report->lines.count; i++)
        hr_line_print(out, "%s", report->lines.items[i]);
    if (suite || !report->lines_suffice) {
        fputs(!suite && report->lines.count ? "\n" : "", out);
        table_print(out, report);
    }
    remarks_print(out, report);
}
