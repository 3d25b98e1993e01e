#include "base/sort.h"
#include "base/words.h"
#include "output/json_members.h"
#include "output/prose.h"
#include "tune/view/report.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 6, MOST_FAILURES = 3, CELL_COLUMNS = 24 };

typedef struct {
    double time_s;
    size_t candidate;
} ranked;

static char *cell_text(const hr_tune_study *study, size_t candidate, size_t column)
{
    const char *cell = hr_tune_cell(study, candidate, column);
    return hr_words_printable(cell ? cell : "default", CELL_COLUMNS);
}

/* 0 if all candidates are alike in it. */
static int column_width(const hr_tune_study *study, size_t column)
{
    const char *first = hr_tune_cell(study, 0, column);
    size_t width = strlen(study->columns.items[column]);
    bool varies = false;
    for (size_t i = 0; i < study->count; i++) {
        const char *cell = hr_tune_cell(study, i, column);
        varies |= cell && first ? strcmp(cell, first) != 0 : cell != first;
        width = cell && strlen(cell) > width ? strlen(cell) : width;
    }
    return varies ? (int)fmin((double)width, CELL_COLUMNS) : 0;
}

void hr_tune_run_print(FILE *out, const hr_tune_study *study, size_t candidate,
                       hr_search_stage stage, hr_search_timing timing, size_t columns)
{
    static const char *const stages[HR_STAGES] = {"search", "race", "confirm"};
    hr_word time = hr_word_fine_seconds(timing.time_s);
    char *line = hr_string_format("%-7s %8s ", stages[stage],
                                  timing.outcome == HR_RUN_ENDED ? time.text
                                  : timing.outcome == HR_RUN_CUT ? "stopped"
                                                                 : "failed");
    for (size_t column = 0; column < study->columns.count; column++) {
        const char *cell = hr_tune_cell(study, candidate, column);
        if (cell && column_width(study, column))
            hr_string_append(&line, " %s=%s", study->columns.items[column], cell);
    }
    char *printable = hr_words_printable(line, columns);
    fputs(printable, out);
    free(printable);
    free(line);
}

static void row_print(FILE *out, const hr_tune_study *study, const int *widths, size_t candidate)
{
    const hr_search_score *score = &study->result.scores[candidate];
    if (score->outcome == HR_RUN_FAILED)
        fprintf(out, "  %9s %7s %5s", "failed", "", "");
    else
        fprintf(out, "  %*s %6.2fx %5u", HR_PADDED(9, hr_word_fine_seconds(score->time_s).text),
                study->result.scores[study->start].time_s / score->time_s, score->runs);
    for (size_t column = 0; column < study->columns.count; column++) {
        char *cell = cell_text(study, candidate, column);
        if (widths[column])
            fprintf(out, "  %*s", HR_PADDED(widths[column], cell));
        free(cell);
    }
    const char *failure = study->failures[candidate];
    char *remark = hr_words_printable(failure                     ? failure
                                      : candidate == study->start ? "the start"
                                                                  : "",
                                      60);
    fprintf(out, "%s%s\n", *remark ? "   " : "", remark);
    free(remark);
}

static uint64_t rank_key(const void *item, int level)
{
    (void)level;
    return ~hr_sort_falling(((const ranked *)item)->time_s);
}

static void table_print(FILE *out, const hr_tune_study *study)
{
    const hr_search_result *result = &study->result;
    int *widths = hr_allocate(study->columns.count, sizeof *widths);
    fprintf(out, "  %9s %7s %5s", "time", "speed", "runs");
    for (size_t column = 0; column < study->columns.count; column++)
        if ((widths[column] = column_width(study, column)))
            fprintf(out, "  %*s", widths[column], study->columns.items[column]);
    fputc('\n', out);
    HR_ARRAY(ranked) order = {0};
    for (size_t i = 0; i < study->count; i++)
        if (result->scores[i].runs && !study->failures[i])
            HR_PUSH(order, (ranked){i == result->best ? 0 : result->scores[i].time_s, i});
    HR_SORT(order, rank_key, 1);
    HR_EACH (row, order)
        if (row < order.items + MOST_ROWS || row->candidate == study->start)
            row_print(out, study, widths, row->candidate);
    for (size_t i = 0, shown = 0; i < study->count && shown < MOST_FAILURES; i++) {
        if (study->failures[i]) {
            row_print(out, study, widths, i);
            shown++;
        }
    }
    free(order.items);
    free(widths);
}

static void tally_print(FILE *out, const hr_tune_study *study)
{
    size_t tried = 0, cut = 0, failed = 0;
    for (size_t i = 0; i < study->count; i++) {
        tried += study->result.scores[i].is_tried;
        cut += study->result.scores[i].outcome == HR_RUN_CUT;
        failed += study->result.scores[i].outcome == HR_RUN_FAILED;
    }
    fprintf(out, "  Tried %zu of %zu settings%s", tried, study->count,
            study->result.is_out_of_time ? " before the budget ran out" : "");
    if (cut)
        fprintf(out, "; %zu stopped early as too slow", cut);
    if (failed)
        fprintf(out, "; %zu failed", failed);
    if (!isnan(study->result.noise))
        fprintf(out, ". Runs vary by %s", hr_word_percent(study->result.noise).text);
    fputs(".\n", out);
}

static void verdict_print(FILE *out, const hr_search_result *result)
{
    if (result->verdict == HR_GAIN_NO_RIVAL) {
        fputs("  No gain: nothing tried was faster than the start. Keep to:\n", out);
        return;
    }
    if (result->verdict == HR_GAIN_UNTESTED) {
        fputs("  No gain is confirmed, as the fresh runs did not all end. The start was:\n", out);
        return;
    }
    fprintf(out,
            "  Predicted by the search: %.2fx. In %d fresh pairs of runs: %.2fx (95%%: %.2f to "
            "%.2f).\n",
            result->predicted, result->pairs, result->confirmed, result->confirmed_low,
            result->confirmed_high);
    if (result->verdict == HR_GAIN_CONFIRMED)
        fprintf(out, "  The gain is confirmed: %s in place of %s. Use:\n",
                hr_word_fine_seconds(result->best_s).text,
                hr_word_fine_seconds(result->start_s).text);
    else
        fputs("  No gain beyond the noise; more --pairs can show a small one. Keep to:\n", out);
}

/* A character that could steer a terminal is always within single quotes, and is spelled out. */
static void command_line_print(FILE *out, const char *line)
{
    fputs("\n    ", out);
    while (*line) {
        uint32_t character;
        size_t bytes = hr_utf8_read(line, &character);
        bool is_plain = bytes && character >= ' ' && (character < 0x7f || character >= 0xa0);
        if (is_plain)
            fwrite(line, 1, bytes, out);
        else
            fprintf(out, "'$'\\%03o''", (unsigned char)*line);
        line += is_plain ? bytes : 1;
    }
    fputc('\n', out);
}

void hr_tune_text_print(FILE *out, const hr_tune_study *study)
{
    char *command = hr_command_text(study->command.items, study->command.count, 56);
    fprintf(out, "%s      %zu runs in %s%s\n\n", command, study->result.runs.count + 1,
            hr_word_seconds(study->spent_s).text, study->has_timer ? ", by its own timer" : "");
    free(command);
    table_print(out, study);
    fputc('\n', out);
    tally_print(out, study);
    HR_EACH (note, study->notes)
        hr_paragraph_print(out, 2, *note);
    fputc('\n', out);
    verdict_print(out, &study->result);
    command_line_print(out, study->command_line);
}

static void setting_write(hr_output *stream, const hr_tune_study *study, size_t candidate)
{
    static const char *const outcomes[] = {"ended", "stopped", "failed"};
    const hr_search_score *score = &study->result.scores[candidate];
    hr_output_text(stream, "{\"ranks\":");
    hr_output_text(stream, hr_tune_cell(study, candidate, HR_COLUMN_RANKS));
    key_write(stream, "threads");
    hr_output_text(stream, hr_tune_cell(study, candidate, HR_COLUMN_THREADS));
    string_write(stream, "binding", hr_tune_cell(study, candidate, HR_COLUMN_BINDING));
    string_write(stream, "schedule", hr_tune_cell(study, candidate, HR_COLUMN_SCHEDULE));
    hr_output_text(stream, ",\"parameters\":{");
    for (size_t column = HR_OWN_COLUMNS; column < study->columns.count; column++) {
        hr_output_text(stream, column > HR_OWN_COLUMNS ? "," : "");
        hr_output_json_string(stream, study->columns.items[column]);
        hr_output_text(stream, ":");
        hr_output_json_string(stream, hr_tune_cell(study, candidate, column));
    }
    hr_output_text(stream, "}");
    string_write(stream, "outcome", outcomes[score->outcome]);
    string_write(stream, "failure", study->failures[candidate]);
    number_write(stream, "runs", score->runs);
    number_write(stream, "time_s", score->time_s);
    hr_output_text(stream, "}");
}

void hr_tune_json_print(FILE *out, const hr_tune_study *study)
{
    static const char *const verdicts[] = {"untested", "none", "within_noise", "confirmed"};
    static const char *const fresh_keys[] = {"speedup", "low",    "high",
                                             "start_s", "best_s", "pairs"};
    const hr_search_result *result = &study->result;
    hr_output stream = {.out = out};
    hr_output_text(&stream, "{\"format\":1");
    strings_write(&stream, "command", study->command.items, study->command.count);
    string_write(&stream, "command_line", study->command_line);
    string_write(&stream, "gain", verdicts[result->verdict]);
    number_write(&stream, "predicted_speedup", result->predicted);
    const double fresh[] = {result->confirmed, result->confirmed_low, result->confirmed_high,
                            result->start_s,   result->best_s,        result->pairs};
    if (isnan(result->confirmed))
        string_write(&stream, "fresh", NULL);
    else
        group_write(&stream, "fresh", fresh_keys, fresh, HR_LENGTH(fresh));
    number_write(&stream, "noise", result->noise);
    number_write(&stream, "settings", (double)study->count);
    number_write(&stream, "runs", (double)result->runs.count + 1);
    number_write(&stream, "spent_s", study->spent_s);
    strings_write(&stream, "notes", study->notes.items, study->notes.count);
    const char *const keys[] = {"start", "best", "chosen"};
    const size_t candidates[] = {study->start, result->best, result->chosen};
    for (size_t i = 0; i < HR_LENGTH(keys); i++) {
        key_write(&stream, keys[i]);
        setting_write(&stream, study, candidates[i]);
    }
    hr_output_text(&stream, ",\"tried\":[");
    for (size_t i = 0, written = 0; i < study->count; i++) {
        if (result->scores[i].is_tried) {
            hr_output_text(&stream, written++ ? "," : "");
            setting_write(&stream, study, i);
        }
    }
    hr_output_text(&stream, "]}\n");
    hr_output_flush(&stream);
}
