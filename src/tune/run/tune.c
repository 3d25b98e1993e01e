#include "tune/run/tune.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/words.h"
#include "launch/folder.h"
#include "launch/mpirun.h"
#include "tune/run/tuner.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TAIL_BYTES = 400 };

bool hr_tuning_is_launched(const hr_trial_plan *plan, const hr_trial_space *given)
{
    return given->ranks.count || given->cores.count || plan->launcher ||
           hr_mpirun_is(plan->command);
}

/* A count that comes from a placeholder, or that is added for the user, differs between the two. */
int hr_tuning_typed_ranks(const hr_tuning *tuning)
{
    int asked[2] = {0};
    for (int i = 0; i < 2; i++) {
        hr_configuration configuration = tuning->space.all.items[0];
        configuration.ranks = 1 + i;
        hr_trial_command command;
        hr_error none;
        if (hr_trial_command_create(tuning->plan, &configuration, ".", &command, &none))
            asked[i] = hr_trial_ranks_asked(&command);
        hr_trial_command_free(&command);
    }
    return asked[0] == asked[1] ? asked[0] : 0;
}

/* The end of the last trial's output, for free(). */
static char *output_tail(const hr_tuning *tuning)
{
    char *path = hr_string_format("%s/" HR_TRIAL_OUTPUT, tuning->folder), tail[TAIL_BYTES + 1] = "";
    hr_mapped_file file;
    hr_error none;
    if (hr_file_map(path, &file, &none)) {
        size_t length = 0;
        for (size_t i = file.size > TAIL_BYTES ? file.size - TAIL_BYTES : 0; i < file.size; i++)
            if (file.bytes[i] > ' ' || (length && tail[length - 1] != ' '))
                tail[length++] = (char)(file.bytes[i] > ' ' ? file.bytes[i] : ' ');
        if (length && tail[length - 1] == ' ')
            tail[length - 1] = '\0';
        hr_file_unmap(&file);
    }
    free(path);
    return hr_words_printable(tail, TAIL_BYTES);
}

static char *failure_text(const hr_tuning *tuning, hr_trial_result result)
{
    char *why = hr_trial_failure(result), *tail = output_tail(tuning);
    char *text = hr_string_format("%s%s%s", why, *tail ? ": " : "", tail);
    free(why);
    free(tail);
    return text;
}

static bool start_refuse(const hr_tuning *tuning, const char *failure, hr_error *error)
{
    hr_trial_command command;
    const hr_configuration *start = &tuning->space.all.items[tuning->space.start];
    if (hr_trial_command_create(tuning->plan, start, ".", &command, error)) {
        char *line = hr_trial_command_line(&command), *printable = hr_words_printable(line, 300);
        hr_error_set(error, "the first setting must work, and this did not: %s\n  %s", printable,
                     failure ? failure : "it was interrupted or timed out");
        free(printable);
        free(line);
    }
    hr_trial_command_free(&command);
    return false;
}

static void facts_learn(hr_tuning *tuning)
{
    hr_tuned_regions seen = {0};
    hr_tuner_read(tuning->folder, &seen);
    tuning->facts.has_openmp = seen.rows.count > 0;
    HR_EACH (row, seen.rows) {
        if (row->leader.schedule_held != HR_HELD_BY_USER || tuning->own_schedule)
            continue;
        tuning->facts.has_runtime_loops = true;
        tuning->facts.own_schedule = tuning->own_schedule = hr_schedule_text(row->leader.original);
    }
    hr_tuned_regions_free(&seen);
    if (!tuning->facts.has_openmp)
        HR_SAY(tuning->study.notes, "No OpenMP region was seen on this host, so schedules and the "
                                    "binding of threads were not tried.");
    else if (!tuning->facts.has_runtime_loops)
        HR_SAY(tuning->study.notes, "No loop takes its schedule from OMP_SCHEDULE; write "
                                    "schedule(runtime) to have it tuned.");
    if (tuning->facts.typed_ranks)
        HR_PUSH(tuning->study.notes,
                hr_string_copy(
                    "The number of ranks is as you typed it; leave it out to have it tuned."));
}

bool hr_tuning_probe(hr_tuning *tuning, hr_error *error)
{
    hr_configuration start = hr_configuration_copy(&tuning->space.all.items[tuning->space.start]);
    hr_trial_result result;
    bool ok = hr_tuner_environment(tuning->folder, HR_TUNE_NOTHING, &start.environment, error) &&
              hr_trial_run(tuning->plan, &start, (hr_trial_request){.folder = tuning->folder},
                           &result, error);
    hr_configuration_free(&start);
    if (!ok)
        return false;
    if (result.status == HR_TRIAL_INTERRUPTED) {
        tuning->signal = result.signal;
        return hr_fail(error, "interrupted");
    }
    if (result.status != HR_TRIAL_OK) {
        char *failure = failure_text(tuning, result);
        start_refuse(tuning, failure, error);
        free(failure);
        return false;
    }
    tuning->study.spent_s = result.wall_s;
    facts_learn(tuning);
    return true;
}

/* A disturbed run is made again. Under a steady load that stops, until a run is undisturbed. */
static bool trial_run(hr_tuning *tuning, size_t candidate, hr_trial_request request,
                      hr_trial_result *result, hr_error *error)
{
    enum { MOST_REPEATS = 2 };
    for (;; tuning->repeats_in_vain++) {
        if (!hr_trial_run(tuning->plan, &tuning->space.all.items[candidate], request, result,
                          error))
            return false;
        if (!result->load.is_disturbed)
            tuning->repeats_in_vain = 0;
        if (!result->load.is_disturbed || tuning->repeats_in_vain == MOST_REPEATS ||
            result->status == HR_TRIAL_FAILED || result->status == HR_TRIAL_INTERRUPTED)
            return true;
        tuning->study.spent_s += result->wall_s;
        tuning->study.repeated_runs++;
    }
}

static hr_search_timing candidate_run(void *context, size_t candidate, double limit_s,
                                      hr_search_stage stage)
{
    hr_tuning *tuning = context;
    bool is_ours = limit_s > 0 && (tuning->plan->limit_s <= 0 || limit_s < tuning->plan->limit_s);
    hr_trial_request request = {.folder = tuning->folder, .limit_s = is_ours ? limit_s : 0};
    hr_trial_result result;
    hr_error error;
    bool started = trial_run(tuning, candidate, request, &result, &error);
    hr_search_timing timing = {HR_RUN_FAILED, result.time_s, result.wall_s, result.load};
    if (started && result.status == HR_TRIAL_INTERRUPTED) {
        tuning->signal = result.signal;
        timing.outcome = HR_RUN_INTERRUPTED;
        return timing;
    }
    if (started && result.status == HR_TRIAL_OK) {
        timing.outcome = HR_RUN_ENDED;
    } else if (started && result.status == HR_TRIAL_TIMED_OUT && is_ours) {
        timing.outcome = HR_RUN_CUT;
    } else {
        free(tuning->study.failures[candidate]);
        tuning->study.failures[candidate] =
            started ? failure_text(tuning, result) : hr_string_copy(error.message);
    }
    tuning->progress(&tuning->study, candidate, stage, timing);
    return timing;
}

bool hr_tuning_search(hr_tuning *tuning, double budget_s, int pairs, hr_error *error)
{
    const hr_tune_space *space = &tuning->space;
    hr_tune_study *study = &tuning->study;
    hr_tune_space_describe(space, study);
    study->command = hr_trial_words_masked(tuning->plan);
    study->has_timer = tuning->plan->timer != NULL;
    study->failures = hr_allocate(study->count, sizeof(char *));
    hr_search_space searched = {.axes = space->axes.items,
                                .axis_count = space->axes.count,
                                .count = space->all.count,
                                .levels = space->levels.items,
                                .start = space->start};
    study->result =
        hr_search(&searched, (hr_search_request){candidate_run, tuning, budget_s, pairs});
    study->spent_s += study->result.spent_s;
    size_t disturbed = 0;
    HR_EACH (run, study->result.runs)
        disturbed += run->timing.load.is_disturbed;
    if (disturbed)
        HR_SAY(study->notes,
               "Other work took the cores during %s. Tune on idle cores, or set "
               "HEADROOM_IGNORE_LOAD=1 to tune for the machine as it is.",
               hr_word_plural((int64_t)disturbed, "run").text);
    return study->result.scores[space->start].runs ||
           start_refuse(tuning, study->failures[space->start], error);
}

/* PROGRAM.tuned, PROGRAM.2.tuned and so on; for free(). */
static char *folder_name(const hr_trial_plan *plan)
{
    for (int number = 1;; number++) {
        char *name = hr_folder_default_name(hr_trial_program(plan), number, "tuned");
        if (access(name, F_OK) != 0)
            return name;
        free(name);
    }
}

/* A program that wants its input under a fixed name gets it by a copy. */
static bool input_keep(hr_tuning *tuning, const hr_trial_command *command, const char *folder,
                       hr_error *error)
{
    char *path = hr_string_format("%s/%s", folder, basename(tuning->plan->input_template));
    if (hr_folder_entries_under(folder, 1))
        hr_directory_restrict(folder);
    bool ok =
        hr_directory_make(folder, error) &&
        (access(path, F_OK) != 0 ||
         hr_fail(error, "%s exists; name another folder with -o", path)) &&
        hr_file_replace_private(path, command->input_text, strlen(command->input_text), error);
    if (tuning->plan->input_name) {
        char *from = hr_words_quoted(path), *to = hr_words_quoted(command->input_path);
        char *line = hr_string_format("cp -- %s %s && %s", from, to, tuning->study.command_line);
        free(tuning->study.command_line);
        tuning->study.command_line = line;
        free(from);
        free(to);
    }
    free(path);
    return ok;
}

bool hr_tuning_command_line_set(hr_tuning *tuning, const char *folder, hr_error *error)
{
    char *name = folder ? hr_string_copy(folder) : folder_name(tuning->plan);
    const hr_configuration *chosen = &tuning->space.all.items[tuning->study.result.chosen];
    hr_trial_command command;
    bool ok = hr_trial_command_create(tuning->plan, chosen, name, &command, error);
    tuning->study.command_line = ok ? hr_trial_command_line(&command) : hr_string_copy("");
    ok = ok && (!command.input_text || input_keep(tuning, &command, name, error));
    hr_trial_command_free(&command);
    free(name);
    return ok;
}

void hr_tuning_free(hr_tuning *tuning)
{
    hr_tune_study *study = &tuning->study;
    for (size_t i = 0; study->failures && i < study->count; i++)
        free(study->failures[i]);
    free(study->failures);
    hr_strings_free(&study->columns);
    hr_strings_free(&study->cells);
    hr_strings_free(&study->notes);
    hr_strings_free(&study->command);
    free(study->command_line);
    hr_search_result_free(&study->result);
    hr_tune_space_free(&tuning->space);
    free(tuning->own_schedule);
}
