/* JSON and CSV. Both take a row's fields from one list. */
#include "compare/view/report.h"
#include "compare/view/words.h"
#include "output/json_members.h"

#include <math.h>
#include <stdlib.h>

static const char *const presence_names[HR_PRESENCES] = {"both", "new", "gone", "unsampled"};
static const char *const time_verdicts[HR_VERDICTS] = {NULL, "noise", "faster", "slower"};
static const char *const total_verdicts[HR_VERDICTS] = {NULL, "noise", "lower", "higher"};

enum { ROW_TEXTS = 6, ROW_NUMBERS = 5 + HR_SIDES * HR_METRICS };

static const char *const text_keys[ROW_TEXTS] = {"name",    "module", "file",
                                                 "inlined", "status", "verdict"};
static const char *const number_keys[ROW_NUMBERS] = {
    "depth",        "line_a",         "line_b",         "time_error_s",  "p_value",
    "time_a_s",     "time_b_s",       "flops_a",        "flops_b",       "bytes_a",
    "bytes_b",      "instructions_a", "instructions_b", "entries_a",     "entries_b",
    "iterations_a", "iterations_b",   "memory_bytes_a", "memory_bytes_b"};

typedef struct {
    const char *texts[ROW_TEXTS];
    double numbers[ROW_NUMBERS];
} fields;

/* Names are B's where it has the code. */
static fields fields_of(const hr_comparison *comparison, const hr_difference *function,
                        const hr_difference *row)
{
    int named = function->pair.of[HR_B] ? HR_B : HR_A, placed = row->pair.of[HR_B] ? HR_B : HR_A;
    const hr_side *sides = comparison->sides;
    fields f = {{hr_side_text(&sides[named], function->pair.of[named]->name),
                 hr_side_text(&sides[named], function->pair.of[named]->module),
                 hr_side_text(&sides[placed], row->pair.of[placed]->file),
                 row->depth ? hr_side_text(&sides[placed], row->pair.of[placed]->name) : NULL,
                 presence_names[hr_difference_presence(comparison, row)],
                 time_verdicts[row->time.verdict]},
                {row->depth}};
    double *next = f.numbers + 1;
    for (int s = 0; s < HR_SIDES; s++)
        *next++ = row->pair.of[s] && row->pair.of[s]->file ? (double)row->pair.of[s]->line : NAN;
    *next++ = row->time.error;
    *next++ = row->time.p_value;
    for (hr_metric metric = 0; metric < HR_METRICS; metric++)
        for (int s = 0; s < HR_SIDES; s++)
            *next++ = hr_difference_mean(comparison, row, s, metric);
    return f;
}

static size_t functions_wanted(const hr_comparison *comparison, hr_compare_options options)
{
    size_t count = comparison->functions.count;
    return options.top && options.top < count ? options.top : count;
}

static void side_put(hr_output *stream, const char *key, const hr_side *side)
{
    const hr_conditions *setting = &side->setting;
    key_write(stream, key);
    object_open(stream, "runs");
    hr_output_number(stream, side->runs, "null");
    string_write(stream, "folder", setting->folder);
    strings_write(stream, "command", setting->command.items, setting->command.count);
    string_write(stream, "host", *setting->host ? setting->host : NULL);
    string_write(stream, "processor", *setting->processor ? setting->processor : NULL);
    number_write(stream, "threads", setting->threads);
    number_write(stream, "ranks", setting->ranks ? (double)setting->ranks : NAN);
    flag_write(stream, "succeeded", !side->run_fault);
    flag_write(stream, "counted", hr_side_counted(side));
    hr_output_text(stream, "}");
}

static void totals_put(hr_output *stream, const hr_comparison *comparison)
{
    key_write(stream, "totals");
    for (hr_total total = 0; total < HR_TOTALS; total++) {
        hr_change change = comparison->totals[total];
        (total ? key_write : object_open)(stream, hr_total_names[total].key);
        object_open(stream, "a");
        hr_output_number(stream, change.a, "null");
        number_write(stream, "b", change.b);
        number_write(stream, "change_fraction", hr_change_fraction(change));
        number_write(stream, "error", change.error);
        number_write(stream, "p_value", change.p_value);
        string_write(stream, "verdict", total_verdicts[change.verdict]);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "}");
}

static void gates_put(hr_output *stream, const hr_comparison *comparison, hr_gates gates)
{
    key_write(stream, "gates");
    hr_output_text(stream, "[");
    HR_EACH (gate, gates) {
        hr_gate_outcome outcome = hr_gate_judge(comparison, *gate);
        item_open(stream, gate == gates.items, "total");
        hr_output_json_string(stream, hr_total_names[gate->total].key);
        number_write(stream, "limit_fraction", gate->limit_fraction);
        flag_write(stream, "passed", outcome.passed);
        string_write(stream, "obstacle", outcome.obstacle);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
}

/* Leaves the object open. */
static void fields_put(hr_output *stream, bool is_first, fields f)
{
    item_open(stream, is_first, text_keys[0]);
    hr_output_json_string(stream, f.texts[0]);
    for (size_t i = 1; i < ROW_TEXTS; i++)
        string_write(stream, text_keys[i], f.texts[i]);
    for (size_t i = 0; i < ROW_NUMBERS; i++)
        number_write(stream, number_keys[i], f.numbers[i]);
}

static void function_put(hr_output *stream, const hr_comparison *comparison,
                         const hr_difference *function, bool is_first)
{
    fields_put(stream, is_first, fields_of(comparison, function, function));
    hr_output_text(stream, ",\"loops\":[");
    for (size_t i = 1; i <= function->loops; i++) {
        fields_put(stream, i == 1, fields_of(comparison, function, function + i));
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]}");
}

void hr_compare_write_json(FILE *out, const hr_comparison *comparison, hr_compare_options options)
{
    hr_output stream = {.out = out};
    object_open(&stream, "format");
    hr_output_number(&stream, 1, "null");
    side_put(&stream, "a", &comparison->sides[HR_A]);
    side_put(&stream, "b", &comparison->sides[HR_B]);
    totals_put(&stream, comparison);
    gates_put(&stream, comparison, options.gates);
    hr_strings notes = hr_compare_notes_create(comparison);
    strings_write(&stream, "notes", notes.items, notes.count);
    hr_strings_free(&notes);
    hr_output_text(&stream, ",\n\"functions\":[");
    for (size_t i = 0; i < functions_wanted(comparison, options); i++)
        function_put(&stream, comparison, comparison->functions.items[i], i == 0);
    hr_output_text(&stream, "]}\n");
    hr_output_flush(&stream);
}

static void cells_put(hr_output *stream, const char *kind, fields f)
{
    hr_output_text(stream, kind);
    for (size_t i = 0; i < ROW_TEXTS + ROW_NUMBERS; i++) {
        hr_output_text(stream, ",");
        if (i < ROW_TEXTS)
            hr_output_csv_cell(stream, f.texts[i]);
        else
            hr_output_number(stream, f.numbers[i - ROW_TEXTS], "");
    }
    hr_output_text(stream, "\n");
}

void hr_compare_write_csv(FILE *out, const hr_comparison *comparison, hr_compare_options options)
{
    hr_output stream = {.out = out};
    hr_output_text(&stream, "kind");
    for (size_t i = 0; i < ROW_TEXTS + ROW_NUMBERS; i++) {
        hr_output_text(&stream, ",");
        hr_output_text(&stream, i < ROW_TEXTS ? text_keys[i] : number_keys[i - ROW_TEXTS]);
    }
    hr_output_text(&stream, "\n");
    for (size_t i = 0; i < functions_wanted(comparison, options); i++) {
        const hr_difference *function = comparison->functions.items[i];
        for (const hr_difference *row = function; row <= function + function->loops; row++)
            cells_put(&stream, row->depth ? "loop" : "function",
                      fields_of(comparison, function, row));
    }
    hr_output_flush(&stream);
}
