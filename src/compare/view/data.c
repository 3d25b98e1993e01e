/* JSON and CSV. Both have the columns of row_cells(). */
#include "compare/view/report.h"
#include "compare/view/words.h"
#include "output/sheet.h"

#include <math.h>

static const char *const presence_names[HR_PRESENCES] = {"both", "new", "gone", "unsampled"};
static const char *const time_verdicts[HR_VERDICTS] = {NULL, "noise", "load", "faster", "slower"};
static const char *const total_verdicts[HR_VERDICTS] = {NULL, "noise", "load", "lower", "higher"};

static const char *const metric_keys[HR_METRICS][HR_SIDES] = {
    [HR_METRIC_TIME] = {"time_a_s", "time_b_s"},
    [HR_METRIC_FLOPS] = {"flops_a", "flops_b"},
    [HR_METRIC_BYTES] = {"bytes_a", "bytes_b"},
    [HR_METRIC_INSTRUCTIONS] = {"instructions_a", "instructions_b"},
    [HR_METRIC_ENTRIES] = {"entries_a", "entries_b"},
    [HR_METRIC_ITERATIONS] = {"iterations_a", "iterations_b"},
    [HR_METRIC_MEMORY_BYTES] = {"memory_bytes_a", "memory_bytes_b"},
};

static double line_of(const hr_side_entry *entry)
{
    return entry && entry->file ? (double)entry->line : NAN;
}

/* Names are B's where it has the code. */
static void row_cells(hr_sheet *sheet, const hr_comparison *comparison,
                      const hr_difference *function, const hr_difference *row)
{
    int named = function->pair.of[HR_B] ? HR_B : HR_A, placed = row->pair.of[HR_B] ? HR_B : HR_A;
    const hr_side *sides = comparison->sides;
    const char *inlined = hr_side_text(&sides[placed], row->pair.of[placed]->name);
    HR_CELL_TEXT(sheet, row->depth ? "loop" : "function", "kind", .only = HR_AS_CSV);
    HR_CELL_TEXT(sheet, hr_side_text(&sides[named], function->pair.of[named]->name), "name");
    HR_CELL_TEXT(sheet, hr_side_text(&sides[named], function->pair.of[named]->module), "module");
    HR_CELL_TEXT(sheet, hr_side_text(&sides[placed], row->pair.of[placed]->file), "file");
    HR_CELL_TEXT(sheet, row->depth ? inlined : NULL, "inlined");
    HR_CELL_TEXT(sheet, presence_names[hr_difference_presence(comparison, row)], "status");
    HR_CELL_TEXT(sheet, time_verdicts[row->time.verdict], "verdict");
    HR_CELL(sheet, row->depth, "depth");
    HR_CELL(sheet, line_of(row->pair.of[HR_A]), "line_a");
    HR_CELL(sheet, line_of(row->pair.of[HR_B]), "line_b");
    HR_CELL(sheet, row->time.error, "time_error_s");
    HR_CELL(sheet, row->time.p_value, "p_value");
    for (hr_metric metric = 0; metric < HR_METRICS; metric++)
        for (int s = 0; s < HR_SIDES; s++)
            HR_CELL(sheet, hr_difference_mean(comparison, row, s, metric), metric_keys[metric][s]);
}

static void loops_write(hr_sheet *sheet, const hr_comparison *comparison,
                        const hr_difference *function)
{
    for (size_t i = 1; i <= function->loops; i++) {
        hr_sheet_row(sheet);
        row_cells(sheet, comparison, function, function + i);
    }
}

/* JSON nests a function's loops in it, and CSV puts them after it. */
static void functions_write(hr_sheet sheet, const hr_comparison *comparison, size_t top)
{
    for (size_t i = 0; i < comparison->functions.count && (!top || i < top); i++) {
        const hr_difference *function = comparison->functions.items[i];
        hr_sheet_row(&sheet);
        row_cells(&sheet, comparison, function, function);
        if (sheet.json) {
            hr_sheet loops = hr_sheet_json(sheet.json, "loops");
            loops_write(&loops, comparison, function);
            hr_sheet_close(&loops);
        } else {
            loops_write(&sheet, comparison, function);
        }
    }
    if (!sheet.rows && sheet.format == HR_AS_CSV) {
        const hr_difference none = {.pair.of[HR_B] = &(hr_side_entry){0}};
        hr_sheet_heading_row(&sheet);
        row_cells(&sheet, comparison, &none, &none);
    }
    hr_sheet_close(&sheet);
}

static void side_write(hr_json *json, const hr_side *side)
{
    const hr_conditions *setting = &side->setting;
    hr_json_number(json, "runs", side->runs);
    hr_json_string(json, "folder", setting->folder);
    hr_json_strings(json, "command", setting->command.items, setting->command.count);
    hr_json_string(json, "host", *setting->host ? setting->host : NULL);
    hr_json_string(json, "processor", *setting->processor ? setting->processor : NULL);
    hr_json_number(json, "threads", setting->threads);
    hr_json_number(json, "ranks", setting->ranks ? (double)setting->ranks : NAN);
    hr_json_flag(json, "succeeded", !side->run_fault);
    hr_json_flag(json, "counted", hr_side_counted(side));
    if (side->load_unknown && !side->load.is_disturbed)
        hr_json_null(json, "disturbed");
    else
        hr_json_flag(json, "disturbed", side->load.is_disturbed);
    hr_json_number(json, "lost_s", side->load_unknown ? NAN : side->load.lost_s);
}

static void change_write(hr_json *json, hr_change change)
{
    hr_json_number(json, "a", change.a);
    hr_json_number(json, "b", change.b);
    hr_json_number(json, "change_fraction", hr_change_fraction(change));
    hr_json_number(json, "error", change.error);
    hr_json_number(json, "p_value", change.p_value);
    hr_json_string(json, "verdict", total_verdicts[change.verdict]);
}

void hr_compare_write_json(FILE *out, const hr_comparison *comparison, hr_compare_options options)
{
    hr_json *json = hr_json_start(out);
    hr_json_number(json, "format", 1);
    for (int s = 0; s < HR_SIDES; s++)
        HR_JSON_OBJECT (json, s == HR_A ? "a" : "b")
            side_write(json, &comparison->sides[s]);
    HR_JSON_OBJECT (json, "totals")
        for (hr_total total = 0; total < HR_TOTALS; total++)
            HR_JSON_OBJECT (json, hr_total_names[total].key)
                change_write(json, comparison->totals[total]);
    hr_json_number(json, "least_wall_ratio", comparison->least_ratio);
    hr_json_number(json, "most_wall_ratio", comparison->most_ratio);
    HR_JSON_EACH (json, "gates", gate, options.gates) {
        hr_gate_outcome outcome = hr_gate_judge(comparison, *gate);
        hr_json_string(json, "total", hr_total_names[gate->total].key);
        hr_json_number(json, "limit_fraction", gate->limit_fraction);
        hr_json_flag(json, "passed", outcome.passed);
        hr_json_string(json, "obstacle", outcome.obstacle);
    }
    hr_strings notes = hr_compare_notes_create(comparison);
    hr_json_strings(json, "notes", notes.items, notes.count);
    hr_strings_free(&notes);
    functions_write(hr_sheet_json(json, "functions"), comparison, options.top);
    hr_json_finish(json);
}

void hr_compare_write_csv(FILE *out, const hr_comparison *comparison, hr_compare_options options)
{
    functions_write(hr_sheet_csv(out), comparison, options.top);
}
