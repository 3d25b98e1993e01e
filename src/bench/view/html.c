#include "output/html.h"
#include "bench/view/charts.h"
#include "bench/view/report.h"
#include "bench/view/words.h"

#include <math.h>
#include <stdlib.h>

static void paragraph_write(hr_output *out, const char *class, char *text)
{
    hr_markup(out, "<p class=\"%s\">%s</p>\n", class, text);
    free(text);
}

static void tiles_write(hr_output *out, const hr_bench_report *report)
{
    hr_markup(out, "<dl class=\"tiles\">");
    const char *benchmark = NULL;
    HR_EACH (at, report->results) {
        const hr_bench_result *best =
            (*at)->benchmark == benchmark ? NULL : hr_bench_headline(report, (*at)->benchmark);
        benchmark = (*at)->benchmark;
        if (!best)
            continue;
        double share = hr_bench_score(best) / best->roof;
        char *name = hr_bench_name(report, best);
        char *remark =
            share > 0 && best->roof_name
                ? hr_string_format("%s of the %s roof, at size %zu", hr_word_percent(share).text,
                                   best->roof_name, best->size)
                : hr_string_format("at size %zu", best->size);
        hr_html_tile(out, name, HR_MEASURED, hr_bench_score_word(best).text, remark);
        free(remark);
        free(name);
    }
    hr_markup(out, "</dl>\n");
}

static void result_write(hr_html_table *table, const hr_bench_report *report,
                         const hr_bench_result *result)
{
    char *name = hr_bench_name(report, result);
    const hr_bench_figure *main_figure = hr_bench_main_figure(result);
    double score = main_figure && !result->failure ? main_figure->value : hr_bench_score(result);
    hr_html_row(table);
    hr_markup(table->out, "<td>%s", name);
    free(name);
    HR_HTML_NUMBERS(table, hr_word_plain, (double)result->size, result->threads);
    hr_markup(table->out, "<td data-v=\"%g\">%s", score > 0 ? score : 0,
              hr_bench_score_word(result).text);
    hr_html_share(table, hr_bench_score(result) / result->roof);
    hr_markup(table->out, "<td>");
    if (result->score != HR_RATE_NONE && result->roof > 0 && result->roof_name)
        hr_markup(table->out, "%s %s",
                  hr_word_si(result->roof, hr_bench_rate_units[result->score]).text,
                  result->roof_name);
    hr_markup(table->out, "<td>");
    const char *comma = "";
    HR_EACH (figure, result->figures) {
        if (!figure->label || figure == main_figure)
            continue;
        char *text = hr_bench_figure_text(result, figure);
        hr_markup(table->out, "%s<small>%s</small> %s", comma, figure->label, text);
        free(text);
        comma = ", ";
    }
}

static void results_write(hr_output *out, const hr_bench_report *report)
{
    static const hr_html_column columns[] = {
        {"Benchmark", 0, true},          {"Size", 0, false},
        {"Threads", 0, false},           {"Result", HR_MEASURED, false},
        {"Of roof", HR_MEASURED, false}, {"Roof", HR_MEASURED, true},
        {"Further figures", 0, true}};
    hr_html_table table = hr_html_table_open(out, "All results", columns, HR_LENGTH(columns));
    table.shown = 32;
    HR_EACH (result, report->results)
        result_write(&table, report, *result);
    hr_html_table_close(&table);
}

static void places_write(hr_output *out, const hr_bench_report *report)
{
    static const hr_html_column columns[] = {
        {"Rank", 0, false}, {"Host", 0, true}, {"CPUs", 0, true}};
    hr_html_section_open(out, "placement", "Placement", NULL);
    hr_html_table table = hr_html_table_open(out, "Ranks", columns, HR_LENGTH(columns));
    HR_EACH (place, report->places) {
        hr_html_row(&table);
        hr_html_number(&table, (double)(place - report->places.items), hr_word_plain);
        hr_html_name(&table, place->host);
        hr_markup(out, "<td>%s", place->cpus ? place->cpus : "as OpenMP's settings say");
    }
    hr_html_table_close(&table);
    hr_html_section_close(out);
}

static void lines_write(hr_output *out, const hr_bench_report *report)
{
    if (!report->lines.count)
        return;
    hr_html_section_open(out, "lines", "Printed lines", NULL);
    hr_markup(out, "<pre class=\"card scroll\">");
    HR_EACH (line, report->lines)
        hr_markup(out, "%s<br>", *line);
    hr_markup(out, "</pre>\n");
    hr_html_section_close(out);
}

void hr_bench_write_html(FILE *file, const hr_bench_report *report)
{
    hr_output stream = {.out = file}, *out = &stream;
    hr_html_open(out, report->name);
    hr_markup(out, "<h1>headroom bench %s</h1>\n", hr_bench_is_suite(report) ? "" : report->name);
    paragraph_write(out, "lead", hr_bench_setting(report));
    tiles_write(out, report);
    hr_html_section_open(out, "results", "Results", NULL);
    HR_EACH (result, report->results)
        if ((*result)->failure)
            hr_markup(out, "<p class=\"note\">FAILED: %s %s, %s.</p>\n", (*result)->benchmark,
                      (*result)->variant, (*result)->failure);
    HR_EACH (laggard, report->laggards)
        paragraph_write(out, "note", hr_bench_laggard_text(laggard));
    hr_bench_picture_draw(out, report);
    hr_bench_sweeps_draw(out, report);
    hr_bench_shares_draw(out, report);
    results_write(out, report);
    HR_EACH (note, report->notes)
        hr_markup(out, "<p class=\"lead\">%s</p>\n", *note);
    hr_html_section_close(out);
    lines_write(out, report);
    places_write(out, report);
    hr_html_close(out);
}
