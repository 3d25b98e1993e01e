#include "output/json.h"
#include "bench/view/report.h"

#include <math.h>

/* A rate appears where it applies, and is null if a check failed or other work disturbed it. */
static void rate_write(hr_json *json, const char *key, double rate, bool valid)
{
    if (!isnan(rate))
        hr_json_number(json, key, valid ? rate : NAN);
}

static void result_write(hr_json *json, const hr_bench_result *result, bool valid)
{
    hr_json_string(json, "variant", result->variant);
    hr_json_number(json, "size", (double)result->size);
    hr_json_number(json, "ranks", result->ranks);
    hr_json_number(json, "threads", result->threads);
    hr_json_number(json, "time_s", result->time_s);
    hr_json_flag(json, "disturbed", result->disturbed);
    valid &= !result->disturbed;
    rate_write(json, "flops_per_s", result->flops_per_s, valid);
    rate_write(json, "bytes_per_s", result->bytes_per_s, valid);
    rate_write(json, "interactions_per_s", result->interactions_per_s, valid);
    static const char *const roof_keys[] = {"roof_flops_per_s", "roof_bytes_per_s",
                                            "roof_interactions_per_s"};
    if (result->score != HR_RATE_NONE) {
        hr_json_string(json, "roof", isnan(result->roof) ? NULL : result->roof_name);
        hr_json_number(json, roof_keys[result->score], result->roof);
        hr_json_number(json, "roof_fraction", valid ? hr_bench_score(result) / result->roof : NAN);
    }
    HR_EACH (figure, result->figures)
        if (figure->text)
            hr_json_string(json, figure->key, figure->text);
        else
            hr_json_number(
                json, figure->key,
                valid || !strstr(figure->unit, "/s") ? hr_bench_figure_value(result, figure) : NAN);
    if (result->failure)
        hr_json_string(json, "failure", result->failure);
}

static void lists_write(hr_json *json, const hr_bench_report *report)
{
    HR_JSON_EACH (json, "results", at, report->results) {
        hr_json_string(json, "benchmark", (*at)->benchmark);
        hr_json_flag(json, "valid", !(*at)->failure);
        hr_json_flag(json, "aside", (*at)->aside);
        result_write(json, *at, !(*at)->failure);
    }
    HR_JSON_EACH (json, "placement", place, report->places) {
        hr_json_string(json, "host", place->host);
        hr_json_string(json, "cpus", place->cpus);
    }
    HR_JSON_EACH (json, "slow_nodes", laggard, report->laggards) {
        hr_json_string(json, "host", laggard->host);
        hr_json_string(json, "benchmark", laggard->benchmark);
        hr_json_number(json, "speed_fraction", laggard->speed);
    }
}

void hr_bench_write_json(FILE *file, const hr_bench_report *report)
{
    bool valid = hr_bench_report_is_valid(report);
    hr_json *json = hr_json_start(file);
    hr_json_number(json, "format", 1);
    hr_json_string(json, "benchmark", report->name);
    hr_json_flag(json, "valid", valid);
    const hr_bench_result *headline = hr_bench_headline(report, report->name);
    if (headline) {
        result_write(json, headline, valid);
    } else {
        double time_s = 0;
        HR_EACH (result, report->results)
            time_s += (*result)->time_s;
        hr_json_number(json, "time_s", time_s);
    }
    hr_json_string(json, "processor", report->processor);
    hr_json_string(json, "isa", report->isa);
    hr_json_number(json, "nodes", report->nodes);
    lists_write(json, report);
    hr_json_strings(json, "lines", report->lines.items, report->lines.count);
    hr_json_strings(json, "notes", report->notes.items, report->notes.count);
    hr_json_finish(json);
}
