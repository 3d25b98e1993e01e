#include "bench/view/words.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const hr_bench_rate_units[] = {"FLOP/s", "B/s", "pairs/s"};

static char *printable(char *text)
{
    char *result = hr_words_printable(text, 200);
    free(text);
    return result;
}

static hr_word value_word(double value, const char *unit)
{
    hr_word word = {"-"};
    if (!isfinite(value))
        return word;
    if (strcmp(unit, "%") == 0)
        return hr_word_fine_percent(value);
    if (strcmp(unit, "s") == 0)
        return hr_word_fine_seconds(value);
    if (*unit)
        return hr_word_si(value, unit);
    snprintf(word.text, sizeof word.text,
             value == floor(value) && fabs(value) < 1e15 ? "%.0f" : "%.3g", value);
    return word;
}

const hr_bench_figure *hr_bench_main_figure(const hr_bench_result *result)
{
    HR_EACH (figure, result->figures)
        if (result->score == HR_RATE_NONE && figure->label && !figure->text)
            return figure;
    return NULL;
}

hr_word hr_bench_score_word(const hr_bench_result *result)
{
    const hr_bench_figure *figure = hr_bench_main_figure(result);
    if (result->failure)
        return (hr_word){"FAILED"};
    if (result->score == HR_RATE_NONE)
        return value_word(figure ? figure->value : result->time_s, figure ? figure->unit : "s");
    return value_word(hr_bench_score(result), hr_bench_rate_units[result->score]);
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
    bool withheld = result->failure && strstr(figure->unit, "/s");
    return hr_words_printable(
        figure->text ? figure->text : value_word(withheld ? NAN : figure->value, figure->unit).text,
        200);
}

char *hr_bench_setting(const hr_bench_report *report)
{
    const char *processor = report->processor ? report->processor : "an unnamed processor";
    if (report->places.count < 2)
        return printable(hr_string_format("%s, %s", processor, report->isa));
    return printable(hr_string_format("%s, %s, %zu ranks on %d node%s", processor, report->isa,
                                      report->places.count, report->nodes,
                                      report->nodes > 1 ? "s" : ""));
}

char *hr_bench_laggard_text(const hr_bench_laggard *laggard)
{
    return printable(hr_string_format("Slow node: %s runs %s at %s of the speed of its peers.",
                                      laggard->host, laggard->benchmark,
                                      hr_word_percent(laggard->speed).text));
}
