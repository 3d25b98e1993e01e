#include "bench/view/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const rate_units[] = {"FLOP/s", "B/s", "pairs/s"};

static char *printable(char *text)
{
    char *result = hr_words_printable(text, 200);
    free(text);
    return result;
}

static hr_word value_word(double value, const char *unit)
{
    if (!isfinite(value))
        return (hr_word){"-"};
    if (strcmp(unit, "%") == 0)
        return hr_word_fine_percent(value);
    if (strcmp(unit, "s") == 0)
        return hr_word_fine_seconds(value);
    if (*unit)
        return hr_word_si(value, unit);
    return hr_word_format(value == floor(value) && fabs(value) < 1e15 ? "%.0f" : "%.3g", value);
}

/* The first figure with a label, if the result has no rate; else NULL. */
static const hr_bench_figure *main_figure(const hr_bench_result *result)
{
    HR_EACH (figure, result->figures)
        if (result->score == HR_RATE_NONE && figure->label && !figure->text)
            return figure;
    return NULL;
}

bool hr_bench_is_further(const hr_bench_result *result, const hr_bench_figure *figure)
{
    return figure->label && figure != main_figure(result);
}

const char *hr_bench_unit(const hr_bench_result *result)
{
    if (result->score != HR_RATE_NONE)
        return rate_units[result->score];
    const hr_bench_figure *figure = main_figure(result);
    return figure ? figure->unit : "s";
}

double hr_bench_value(const hr_bench_result *result)
{
    if (result->failure || result->disturbed || result->score != HR_RATE_NONE)
        return hr_bench_score(result);
    const hr_bench_figure *figure = main_figure(result);
    return figure ? figure->value : result->time_s;
}

hr_word hr_bench_score_word(const hr_bench_result *result)
{
    if (result->failure)
        return (hr_word){"FAILED"};
    return value_word(hr_bench_value(result), hr_bench_unit(result));
}

bool hr_bench_is_suite(const hr_bench_report *report)
{
    return strcmp(report->name, "suite") == 0;
}

bool hr_bench_is_shown(const hr_bench_report *report, const hr_bench_result *result)
{
    return !hr_bench_is_suite(report) || !result->aside || result->failure;
}

char *hr_bench_name(const hr_bench_report *report, const hr_bench_result *result)
{
    bool named = hr_bench_is_suite(report) || !*result->variant;
    return printable(hr_string_format("%s%s%s", named ? result->benchmark : "",
                                      named && *result->variant ? " " : "", result->variant));
}

char *hr_bench_figure_text(const hr_bench_result *result, const hr_bench_figure *figure)
{
    double value = hr_bench_figure_value(result, figure);
    return hr_words_printable(figure->text ? figure->text : value_word(value, figure->unit).text,
                              200);
}

char *hr_bench_setting(const hr_bench_report *report)
{
    const char *processor = report->processor ? report->processor : "an unnamed processor";
    if (report->places.count < 2)
        return printable(hr_string_format("%s, %s", processor, report->isa));
    return printable(hr_string_format("%s, %s, %zu ranks on %s", processor, report->isa,
                                      report->places.count,
                                      hr_word_plural(report->nodes, "node").text));
}

char *hr_bench_laggard_text(const hr_bench_laggard *laggard)
{
    return printable(hr_string_format("Slow node: %s runs %s at %s of the speed of its peers.",
                                      laggard->host, laggard->benchmark,
                                      hr_word_percent(laggard->speed).text));
}

void hr_bench_row_write(hr_sheet *sheet, const hr_bench_report *report,
                        const hr_bench_result *result)
{
    bool has_roof = result->score != HR_RATE_NONE && result->roof > 0;
    double share = hr_bench_score(result) / result->roof;
    hr_sheet_row(sheet);
    HR_CELL_TAKE(sheet, hr_bench_name(report, result), NULL, "Benchmark", .text_title = "");
    HR_CELL(sheet, result->size, NULL, "Size", .text_title = "size");
    HR_CELL(sheet, result->threads, NULL, "Threads", .text_title = "threads");
    HR_CELL(sheet, fmax(hr_bench_value(result), 0), NULL, "Result", .basis = HR_MEASURED,
            .text_title = "result", .words = hr_bench_score_word(result).text);
    HR_CELL(sheet, share, NULL, "of roof", hr_word_percent, .only = HR_AS_TEXT, .blank = !has_roof);
    HR_CELL(sheet, share, NULL, "Of roof", hr_word_fine_percent, HR_MEASURED, .only = HR_AS_HTML,
            .bar = true);
    char *roof = hr_string_format("%s %s", hr_word_si(result->roof, hr_bench_unit(result)).text,
                                  result->roof_name ? result->roof_name : "");
    HR_CELL_TAKE(sheet, roof, NULL, "Roof", .basis = HR_MEASURED, .text_title = "roof",
                 .blank = !has_roof);
}
