#include "bench/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void hr_bench_figure_add(hr_bench_result *result, const char *key, const char *label,
                         const char *unit, double value)
{
    HR_PUSH(result->figures, (hr_bench_figure){key, label, unit, value, NULL});
}

void hr_bench_text_add(hr_bench_result *result, const char *key, const char *label,
                       const char *format, ...)
{
    char *text = HR_FORMATTED(format);
    HR_PUSH(result->figures, (hr_bench_figure){key, label, "", NAN, text});
}

bool hr_bench_check(hr_bench_result *result, bool passed, const char *format, ...)
{
    if (!passed && !result->failure)
        result->failure = HR_FORMATTED(format);
    return passed;
}

void hr_bench_line_add(hr_bench_report *report, const char *format, ...)
{
    HR_PUSH(report->lines, HR_FORMATTED(format));
}

void hr_bench_note_add(hr_bench_report *report, const char *format, ...)
{
    char *text = HR_FORMATTED(format);
    HR_EACH (note, report->notes)
        if (strcmp(*note, text) == 0) {
            free(text);
            return;
        }
    HR_PUSH(report->notes, text);
}

double hr_bench_score(const hr_bench_result *result)
{
    double rates[] = {result->flops_per_s, result->bytes_per_s, result->interactions_per_s, NAN};
    return result->failure || result->disturbed ? NAN : rates[result->score];
}

double hr_bench_figure_value(const hr_bench_result *result, const hr_bench_figure *figure)
{
    bool is_rate = strstr(figure->unit, "/s");
    bool is_timed = is_rate || !strcmp(figure->unit, "s") || !strcmp(figure->unit, "%");
    return (result->failure && is_rate) || (result->disturbed && is_timed) ? NAN : figure->value;
}

void hr_bench_lines_review(hr_bench_report *report)
{
    bool is_disturbed = false;
    HR_EACH (result, report->results)
        is_disturbed |= (*result)->disturbed;
    if (!is_disturbed)
        return;
    HR_EACH (line, report->lines)
        free(*line);
    report->lines.count = 0;
    report->lines_suffice = false;
}

bool hr_bench_report_is_valid(const hr_bench_report *report)
{
    HR_EACH (result, report->results)
        if ((*result)->failure)
            return false;
    return true;
}

const hr_bench_result *hr_bench_headline(const hr_bench_report *report, const char *benchmark)
{
    const hr_bench_result *best = NULL;
    HR_EACH (at, report->results) {
        const hr_bench_result *result = *at;
        if (result->aside || strcmp(result->benchmark, benchmark) != 0)
            continue;
        if (!best || isnan(hr_bench_score(best)) || hr_bench_score(result) >= hr_bench_score(best))
            best = result;
    }
    return best;
}

static void result_free(hr_bench_result *result)
{
    HR_EACH (figure, result->figures)
        free(figure->text);
    free(result->figures.items);
    free(result->variant);
    free(result->failure);
    free(result);
}

void hr_bench_report_free(hr_bench_report *report)
{
    HR_EACH (result, report->results)
        result_free(*result);
    HR_EACH (place, report->places) {
        free(place->host);
        free(place->cpus);
    }
    HR_EACH (line, report->lines)
        free(*line);
    HR_EACH (note, report->notes)
        free(*note);
    HR_EACH (laggard, report->laggards)
        free(laggard->host);
    free(report->results.items);
    free(report->places.items);
    free(report->lines.items);
    free(report->notes.items);
    free(report->laggards.items);
    free(report->picture.items);
    free(report->processor);
    *report = (hr_bench_report){0};
}
