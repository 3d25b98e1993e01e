#include "estimate/view/report.h"
#include "output/json_members.h"

#include <math.h>
#include <stdlib.h>

static void work_write(hr_output *stream, const hr_cost_work *work)
{
    double counts[HR_COUNTS];
    hr_cost_counts(work, counts);
    group_write(stream, "counts", hr_count_names, counts, HR_COUNTS);
    number_write(stream, "flops", hr_cost_flops(work));
    number_write(stream, "array_bytes", work->of[HR_WORK_ARRAY_BYTES]);
    number_write(stream, "flops_per_byte", hr_cost_intensity(work));
}

static void figures_write(hr_output *stream, const hr_cost_figures *figures, const size_t *order,
                          size_t machines)
{
    work_write(stream, &figures->work);
    number_write(stream, "footprint_bytes", figures->footprint_bytes);
    hr_output_text(stream, ",\"times_s\":[");
    for (size_t i = 0; i < machines; i++) {
        hr_output_text(stream, i ? "," : "");
        hr_output_number(stream, figures->times_s[order[i]], "null");
    }
    hr_output_text(stream, "]");
}

static void object_start(hr_output *stream, bool is_first, const char *key, const char *text)
{
    hr_output_text(stream, is_first ? "\n{\"" : ",\n{\"");
    hr_output_text(stream, key);
    hr_output_text(stream, "\":");
    hr_output_json_string(stream, text);
}

static void routine_write(hr_output *stream, const hr_cost_report *report,
                          const hr_cost_routine *routine, const size_t *order)
{
    size_t machines = report->cost->machines.count;
    object_start(stream, routine == report->cost->routines.items, "name", routine->name);
    string_write(stream, "file", hr_cost_path(report, routine->file));
    number_write(stream, "line", routine->line);
    flag_write(stream, "root", routine->is_root);
    number_write(stream, "calls", routine->calls);
    figures_write(stream, &routine->figures, order, machines);
    hr_output_text(stream, ",\"loops\":[");
    HR_EACH (loop, routine->loops) {
        object_start(stream, loop == routine->loops.items, "file",
                     hr_cost_path(report, loop->file));
        number_write(stream, "line", loop->line);
        number_write(stream, "depth", loop->depth);
        number_write(stream, "entries", loop->entries);
        number_write(stream, "trips", loop->trips);
        string_write(stream, "trips_formula", loop->formula);
        flag_write(stream, "guessed", loop->is_guess);
        figures_write(stream, &loop->figures, order, machines);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]}");
}

static void machine_write(hr_output *stream, const hr_cost_report *report, size_t number,
                          bool is_first)
{
    const hr_cost_machine *timed = &report->cost->machines.items[number];
    bool is_sum = timed->timing == HR_TIMING_SUM;
    object_start(stream, is_first, "name", hr_cost_machine_name(report, number));
    string_write(stream, "file", report->labels[number]);
    number_write(stream, "time_s", timed->time_s);
    string_write(stream, "model", is_sum ? "sum" : "overlap");
    double parts_s[HR_UNITS];
    HR_ARRAY(char *) missing = {0};
    for (hr_unit unit = 0; unit < HR_UNITS; unit++) {
        parts_s[unit] = is_sum && timed->is_missing[unit] ? NAN : timed->parts_s[unit];
        if (timed->is_missing[unit])
            HR_PUSH(missing, (char *)hr_unit_names[unit]);
    }
    group_write(stream, "parts_s", is_sum ? hr_unit_names : hr_limit_names, parts_s,
                is_sum ? HR_UNIT_FORMAT : HR_LIMITS);
    strings_write(stream, "left_out", missing.items, missing.count);
    hr_output_text(stream, "}");
    free(missing.items);
}

static void guess_write(hr_output *stream, const hr_cost_report *report, const hr_cost_guess *guess)
{
    char *sentence = hr_cost_guess_sentence(guess);
    object_start(stream, guess == report->cost->guesses.items, "kind", hr_guess_names[guess->kind]);
    string_write(stream, "routine", report->cost->routines.items[guess->routine].name);
    string_write(stream, "file", hr_cost_path(report, guess->file));
    number_write(stream, "line", guess->line);
    number_write(stream, "value", guess->value);
    string_write(stream, "name", guess->name);
    strings_write(stream, "set", (char *const *)guess->open.items, guess->open.count);
    string_write(stream, "text", sentence);
    hr_output_text(stream, "}");
    free(sentence);
}

void hr_cost_write_json(FILE *out, const hr_cost_report *report)
{
    const hr_cost *cost = report->cost;
    hr_output *stream = hr_allocate(1, sizeof *stream);
    stream->out = out;
    size_t *order = hr_cost_ranking(cost);
    hr_output_text(stream, "{\"format\":1");
    work_write(stream, &cost->total);
    hr_output_text(stream, ",\n\"machines\":[");
    for (size_t i = 0; i < cost->machines.count; i++)
        machine_write(stream, report, order[i], !i);
    hr_output_text(stream, "],\n\"routines\":[");
    HR_EACH (routine, cost->routines)
        routine_write(stream, report, routine, order);
    hr_output_text(stream, "],\n\"guesses\":[");
    HR_EACH (guess, cost->guesses)
        guess_write(stream, report, guess);
    hr_output_text(stream, "]}\n");
    hr_output_flush(stream);
    free(order);
    free(stream);
}
