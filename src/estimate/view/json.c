#include "output/json.h"
#include "estimate/view/report.h"

#include <math.h>
#include <stdlib.h>

static void work_write(hr_json *json, const hr_cost_work *work)
{
    double counts[HR_COUNTS];
    hr_cost_counts(work, counts);
    hr_json_group(json, "counts", hr_count_names, counts, HR_COUNTS);
    hr_json_number(json, "flops", hr_cost_flops(work));
    hr_json_number(json, "array_bytes", work->of[HR_WORK_ARRAY_BYTES]);
    hr_json_number(json, "flops_per_byte", hr_cost_intensity(work));
}

static void figures_write(hr_json *json, const hr_cost_figures *figures, const size_t *order,
                          size_t machines)
{
    work_write(json, &figures->work);
    hr_json_number(json, "footprint_bytes", figures->footprint_bytes);
    HR_JSON_ARRAY (json, "times_s")
        for (size_t i = 0; i < machines; i++)
            hr_json_number(json, NULL, figures->times_s[order[i]]);
}

static void routine_write(hr_json *json, const hr_cost_report *report,
                          const hr_cost_routine *routine, const size_t *order)
{
    size_t machines = report->cost->machines.count;
    hr_json_string(json, "name", routine->name);
    hr_json_string(json, "file", hr_cost_path(report, routine->file));
    hr_json_number(json, "line", routine->line);
    hr_json_flag(json, "root", routine->is_root);
    hr_json_number(json, "calls", routine->calls);
    figures_write(json, &routine->figures, order, machines);
    HR_JSON_EACH (json, "loops", loop, routine->loops) {
        hr_json_string(json, "file", hr_cost_path(report, loop->file));
        hr_json_number(json, "line", loop->line);
        hr_json_number(json, "depth", loop->depth);
        hr_json_number(json, "entries", loop->entries);
        hr_json_number(json, "trips", loop->trips);
        hr_json_string(json, "trips_formula", loop->formula);
        hr_json_flag(json, "guessed", loop->is_guess);
        figures_write(json, &loop->figures, order, machines);
    }
}

static void machine_write(hr_json *json, const hr_cost_report *report, size_t number)
{
    const hr_cost_machine *timed = &report->cost->machines.items[number];
    bool is_sum = timed->timing == HR_TIMING_SUM;
    hr_json_string(json, "name", hr_cost_machine_name(report, number));
    hr_json_string(json, "file", report->labels[number]);
    hr_json_number(json, "time_s", timed->time_s);
    hr_json_string(json, "model", is_sum ? "sum" : "overlap");
    double parts_s[HR_UNITS];
    HR_ARRAY(char *) missing = {0};
    for (hr_unit unit = 0; unit < HR_UNITS; unit++) {
        parts_s[unit] = is_sum && timed->is_missing[unit] ? NAN : timed->parts_s[unit];
        if (timed->is_missing[unit])
            HR_PUSH(missing, (char *)hr_unit_names[unit]);
    }
    hr_json_group(json, "parts_s", is_sum ? hr_unit_names : hr_limit_names, parts_s,
                  is_sum ? HR_UNIT_FORMAT : HR_LIMITS);
    hr_json_strings(json, "left_out", missing.items, missing.count);
    free(missing.items);
}

static void guess_write(hr_json *json, const hr_cost_report *report, const hr_cost_guess *guess)
{
    hr_json_string(json, "kind", hr_guess_names[guess->kind]);
    hr_json_string(json, "routine", report->cost->routines.items[guess->routine].name);
    hr_json_string(json, "file", hr_cost_path(report, guess->file));
    hr_json_number(json, "line", guess->line);
    hr_json_number(json, "value", guess->value);
    hr_json_string(json, "name", guess->name);
    hr_json_strings(json, "set", (char *const *)guess->open.items, guess->open.count);
    hr_json_take(json, "text", hr_cost_guess_sentence(guess));
}

void hr_cost_write_json(FILE *out, const hr_cost_report *report)
{
    const hr_cost *cost = report->cost;
    size_t *order = hr_cost_ranking(cost);
    hr_json *json = hr_json_start(out);
    hr_json_number(json, "format", 1);
    work_write(json, &cost->total);
    HR_JSON_ARRAY (json, "machines")
        for (size_t i = 0; i < cost->machines.count; i++)
            HR_JSON_OBJECT (json, NULL)
                machine_write(json, report, order[i]);
    HR_JSON_EACH (json, "routines", routine, cost->routines)
        routine_write(json, report, routine, order);
    HR_JSON_EACH (json, "guesses", guess, cost->guesses)
        guess_write(json, report, guess);
    hr_json_finish(json);
    free(order);
}
