#include "bench/view/report.h"
#include "output/json_members.h"

#include <math.h>

/* A rate appears where it applies, and is null if a check failed. */
static void rate_write(hr_output *out, const char *key, double rate, bool valid)
{
    if (!isnan(rate))
        number_write(out, key, valid ? rate : NAN);
}

static void result_write(hr_output *out, const hr_bench_result *result, bool valid)
{
    string_write(out, "variant", result->variant);
    number_write(out, "size", (double)result->size);
    number_write(out, "ranks", result->ranks);
    number_write(out, "threads", result->threads);
    number_write(out, "time_s", result->time_s);
    rate_write(out, "flops_per_s", result->flops_per_s, valid);
    rate_write(out, "bytes_per_s", result->bytes_per_s, valid);
    rate_write(out, "interactions_per_s", result->interactions_per_s, valid);
    static const char *const roof_keys[] = {"roof_flops_per_s", "roof_bytes_per_s",
                                            "roof_interactions_per_s"};
    if (result->score != HR_RATE_NONE) {
        string_write(out, "roof", isnan(result->roof) ? NULL : result->roof_name);
        number_write(out, roof_keys[result->score], result->roof);
        number_write(out, "roof_fraction", valid ? hr_bench_score(result) / result->roof : NAN);
    }
    HR_EACH (figure, result->figures)
        if (figure->text)
            string_write(out, figure->key, figure->text);
        else
            number_write(out, figure->key,
                         valid || !strstr(figure->unit, "/s") ? figure->value : NAN);
    if (result->failure)
        string_write(out, "failure", result->failure);
}

static void lists_write(hr_output *out, const hr_bench_report *report)
{
    hr_output_text(out, ",\n\"results\":[");
    HR_EACH (at, report->results) {
        item_open(out, at == report->results.items, "benchmark");
        hr_output_json_string(out, (*at)->benchmark);
        flag_write(out, "valid", !(*at)->failure);
        flag_write(out, "aside", (*at)->aside);
        result_write(out, *at, !(*at)->failure);
        hr_output_text(out, "}");
    }
    hr_output_text(out, "],\n\"placement\":[");
    HR_EACH (place, report->places) {
        item_open(out, place == report->places.items, "host");
        hr_output_json_string(out, place->host);
        string_write(out, "cpus", place->cpus);
        hr_output_text(out, "}");
    }
    hr_output_text(out, "],\n\"slow_nodes\":[");
    HR_EACH (laggard, report->laggards) {
        item_open(out, laggard == report->laggards.items, "host");
        hr_output_json_string(out, laggard->host);
        string_write(out, "benchmark", laggard->benchmark);
        number_write(out, "speed_fraction", laggard->speed);
        hr_output_text(out, "}");
    }
    hr_output_text(out, "]");
}

void hr_bench_write_json(FILE *file, const hr_bench_report *report)
{
    hr_output stream = {.out = file}, *out = &stream;
    bool valid = hr_bench_report_is_valid(report);
    hr_output_text(out, "{\"format\":1");
    string_write(out, "benchmark", report->name);
    flag_write(out, "valid", valid);
    const hr_bench_result *headline = hr_bench_headline(report, report->name);
    if (headline) {
        result_write(out, headline, valid);
    } else {
        double time_s = 0;
        HR_EACH (result, report->results)
            time_s += (*result)->time_s;
        number_write(out, "time_s", time_s);
    }
    string_write(out, "processor", report->processor);
    string_write(out, "isa", report->isa);
    number_write(out, "nodes", report->nodes);
    lists_write(out, report);
    strings_write(out, "lines", report->lines.items, report->lines.count);
    strings_write(out, "notes", report->notes.items, report->notes.count);
    hr_output_text(out, "}\n");
    hr_output_flush(out);
}
