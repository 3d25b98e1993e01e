#include "base/words.h"
#include "output/json_members.h"
#include "output/prose.h"
#include "recording/source.h"
#include "tune/view/report.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 10, MOST_STEPS = 6, PLACE_COLUMNS = 30 };

static const struct {
    const char *key, *words;
} reasons[HR_HELD_REASONS] = {
    [HR_HELD_BY_USER] = {"option", "--keep-threads"},
    [HR_HELD_ALONE] = {"one_thread", "it has one thread"},
    [HR_HELD_CLAUSE] = {"num_threads", "it has num_threads"},
    [HR_HELD_NOT_DYNAMIC] = {"not_dynamic", "dynamic teams are off"},
    [HR_HELD_ASKS] = {"thread_numbers", "it may use thread numbers"},
    [HR_HELD_ASKED_LATE] = {"thread_numbers_late", "it came to use thread numbers"},
    [HR_HELD_THREADPRIVATE] = {"threadprivate", "thread-local data"},
    [HR_HELD_NESTS] = {"nests", "it holds another region"},
    [HR_HELD_NO_LOOP] = {"no_loop", "it shares out no loop"},
    [HR_HELD_COMPILED] = {"compiled", "it is compiled in"},
    [HR_HELD_SET_BY_PROGRAM] = {"set_by_program", "the program sets it"},
    [HR_HELD_STATIC_PAIR] = {"static_loops", "static loops may go together"},
    [HR_HELD_STATIC_OWNERS] = {"static_owners", "threads may count on their iterations"},
};

static hr_source source_of(const hr_tuned_regions *all, const hr_tuned_row *row)
{
    return hr_source_at(&all->recording, row->module, row->leader.address);
}

static char *place_text(const hr_tuned_regions *all, const hr_tuned_row *row)
{
    hr_source source = source_of(all, row);
    const char *function = hr_function_name_at(&all->recording, row->module, row->leader.address);
    const char *module = basename(all->recording.modules.items[row->module].path);
    char *text = source.file ? hr_string_format("%s:%u", basename(source.file), source.line)
                 : function  ? hr_string_copy(function)
                             : hr_string_format("%s+%#lx", module, row->leader.address);
    char *printable = hr_words_printable(text, PLACE_COLUMNS);
    free(text);
    return printable;
}

/* What to write in the directive, or NULL. */
static char *clauses_text(const hr_tuned_region *region)
{
    if (!hr_tuned_is_changed(region))
        return NULL;
    char *schedule = hr_schedule_text(region->chosen);
    char *text =
        !region->chosen.threads ? hr_string_format("schedule(%s)", schedule)
        : region->chosen.schedule
            ? hr_string_format("num_threads(%u) schedule(%s)", region->chosen.threads, schedule)
            : hr_string_format("num_threads(%u)", region->chosen.threads);
    free(schedule);
    return text;
}

static void choice_print(FILE *out, const hr_tuned_row *row)
{
    const hr_tuned_region *region = &row->leader;
    char *was = hr_schedule_text(region->original), *now = hr_schedule_text(region->chosen);
    if (region->chosen.threads)
        fprintf(out, "%u of %u threads%s", region->chosen.threads, region->original.threads,
                region->chosen.schedule ? ", " : "");
    if (region->chosen.schedule)
        fprintf(out, "%s in place of %s", now, was);
    if (hr_tuned_is_changed(region) && row->agreeing < row->processes)
        fprintf(out, " (%u of %u processes)", row->agreeing, row->processes);
    if (!hr_tuned_is_changed(region)) {
        if (region->schedule_held > HR_HELD_COMPILED || region->schedule_held == HR_HELD_ASKED_LATE)
            fprintf(out, "schedule kept: %s", reasons[region->schedule_held].words);
        else if (region->threads_held && (!region->duels || region->schedule_held))
            fprintf(out, "kept: %s", reasons[region->threads_held].words);
        else if (region->saved_s > 0)
            fputs("changed for part of the run, and then put back", out);
        else
            fputs(region->duels ? "as it was: nothing tried was faster"
                                : "as it was: too few calls to risk a trial",
                  out);
    }
    fputc('\n', out);
    free(was);
    free(now);
}

static void table_print(FILE *out, const hr_tuned_regions *all)
{
    int width = (int)strlen("region");
    for (size_t i = 0; i < all->rows.count && i < MOST_ROWS; i++) {
        char *place = place_text(all, &all->rows.items[i]);
        width = (int)fmax(width, (double)strlen(place));
        free(place);
    }
    fprintf(out, "  %7s %8s %7s  %-*s  %s\n", "calls", "time", "faster", width, "region", "choice");
    for (size_t i = 0; i < all->rows.count && i < MOST_ROWS; i++) {
        const hr_tuned_row *row = &all->rows.items[i];
        char *place = place_text(all, row);
        bool is_changed = hr_tuned_is_changed(&row->leader);
        fprintf(out, "  %7s %8s %6s%c  %-*s  ", hr_word_count(row->calls / row->processes).text,
                hr_word_seconds(row->time_s / row->processes).text,
                is_changed ? hr_word_number(row->leader.speedup).text : "", is_changed ? 'x' : '-',
                width, place);
        choice_print(out, row);
        free(place);
    }
    if (all->rows.count > MOST_ROWS)
        fprintf(out, "  and %zu more, which --json lists\n", all->rows.count - MOST_ROWS);
}

static void steps_print(FILE *out, const hr_tuned_regions *all)
{
    size_t steps = 0;
    HR_EACH (row, all->rows) {
        char *clauses = clauses_text(&row->leader), *place = place_text(all, row);
        if (clauses && steps++ == 0)
            fputs("\n  To keep the gain without Headroom, for this size of problem and machine:\n",
                  out);
        if (clauses && steps <= MOST_STEPS)
            fprintf(out, "    at %s, write %s%s\n", place, clauses,
                    row->leader.chosen.schedule ? " for schedule(runtime)" : "");
        free(clauses);
        free(place);
    }
    if (steps > MOST_STEPS)
        fprintf(out, "    and %zu more, which --json lists\n", steps - MOST_STEPS);
}

static void notes_print(FILE *out, const hr_tuned_regions *all)
{
    bool has_tried = false, could_vouch = false, lacks_lines = false;
    fputc('\n', out);
    HR_EACH (row, all->rows) {
        hr_held held = row->leader.threads_held;
        has_tried |= row->leader.duels > 0;
        could_vouch |= (held == HR_HELD_ASKS || held == HR_HELD_THREADPRIVATE) &&
                       row->time_s < 20e-6 * row->calls &&
                       row->time_s / all->processes > 0.05 * all->recording.run.wall_s;
        lacks_lines |= hr_tuned_is_changed(&row->leader) && !source_of(all, row).file;
        if (held != HR_HELD_ASKED_LATE && row->leader.schedule_held != HR_HELD_ASKED_LATE)
            continue;
        char *place = place_text(all, row);
        fprintf(out,
                "  Check the results: %s first used its thread number in a call that was tuned.\n"
                "  If it counts on %s.\n",
                place,
                held == HR_HELD_ASKED_LATE
                    ? "its team's size, run again with --keep-threads"
                    : "which thread runs an iteration, run again without --live");
        free(place);
    }
    if (could_vouch)
        fputs("  If the program is right with any size of team, --dynamic frees the short regions "
              "that were kept.\n",
              out);
    if (lacks_lines)
        fputs("  Build with -g to get source lines.\n", out);
    if (has_tried)
        fputs("  Reductions may have been summed in another order, which changes their last "
              "digits.\n",
              out);
}

void hr_tuned_regions_text_print(FILE *out, const hr_tuned_regions *all)
{
    const hr_run *run = &all->recording.run;
    char *command = hr_command_text(run->command.items, run->command.count, 48);
    double saved_s = hr_tuned_regions_saved_s(all);
    fprintf(out, "\n%s      %s", command, hr_word_seconds(run->wall_s).text);
    free(command);
    if (!all->rows.count) {
        fputs("\n\n  No OpenMP region was seen, so nothing was tuned. A runtime that is linked "
              "statically is hidden.\n",
              out);
        return;
    }
    if (all->processes > 1)
        fprintf(out, ", %u processes", all->processes);
    if (saved_s > 0.01 * run->wall_s)
        fprintf(out, "; tuning saved an estimated %s\n\n", hr_word_seconds(saved_s).text);
    else
        fputs("; tuning saved next to nothing\n\n", out);
    table_print(out, all);
    steps_print(out, all);
    notes_print(out, all);
}

static void setting_write(hr_output *stream, const char *key, const hr_tuned_region *region,
                          hr_region_setting setting)
{
    char *schedule = hr_schedule_text(setting.schedule ? setting : region->original);
    key_write(stream, key);
    hr_output_text(stream, "{\"threads\":");
    hr_output_number(stream, setting.threads ? setting.threads : region->original.threads, "null");
    string_write(stream, "schedule", region->schedule_held == HR_HELD_COMPILED ? NULL : schedule);
    hr_output_text(stream, "}");
    free(schedule);
}

static void row_write(hr_output *stream, const hr_tuned_regions *all, const hr_tuned_row *row)
{
    const hr_tuned_region *region = &row->leader;
    hr_source source = source_of(all, row);
    char *clauses = clauses_text(region);
    hr_output_text(stream, "{\"function\":");
    hr_output_json_string(stream,
                          hr_function_name_at(&all->recording, row->module, region->address));
    string_write(stream, "module", all->recording.modules.items[row->module].path);
    number_write(stream, "address", (double)region->address);
    string_write(stream, "file", source.file);
    number_write(stream, "line", source.file ? (double)source.line : NAN);
    number_write(stream, "processes", row->processes);
    number_write(stream, "agreeing", row->agreeing);
    number_write(stream, "calls", row->calls / row->processes);
    number_write(stream, "time_s", row->time_s / row->processes);
    number_write(stream, "saved_s", row->saved_s / row->processes);
    number_write(stream, "comparisons", region->duels);
    number_write(stream, "speedup", clauses ? region->speedup : NAN);
    setting_write(stream, "original", region, region->original);
    setting_write(stream, "chosen", region, region->chosen);
    string_write(stream, "threads_kept", reasons[region->threads_held].key);
    string_write(stream, "schedule_kept", reasons[region->schedule_held].key);
    string_write(stream, "clauses", clauses);
    hr_output_text(stream, "}");
    free(clauses);
}

void hr_tuned_regions_json_print(FILE *out, const hr_tuned_regions *all)
{
    const hr_run *run = &all->recording.run;
    hr_output stream = {.out = out};
    hr_output_text(&stream, "{\"format\":1");
    strings_write(&stream, "command", run->command.items, run->command.count);
    number_write(&stream, "wall_s", run->wall_s);
    number_write(&stream, "processes", all->processes);
    number_write(&stream, "saved_s", hr_tuned_regions_saved_s(all));
    key_write(&stream, "regions");
    hr_output_text(&stream, "[");
    HR_EACH (row, all->rows) {
        hr_output_text(&stream, row == all->rows.items ? "" : ",");
        row_write(&stream, all, row);
    }
    hr_output_text(&stream, "]}\n");
    hr_output_flush(&stream);
}
