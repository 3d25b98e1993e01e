/* Running a study, with its progress on stderr. */
#include "base/file.h"
#include "base/words.h"
#include "cli/cli.h"
#include "cli/run.h"
#include "cli/scale.h"
#include "output/quantity.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SHOWN_LINES = 12 };

static void printable_tell(char *text, size_t columns, const char *end)
{
    char *shown = hr_words_printable(text, columns);
    fprintf(stderr, "%s%s", shown, end);
    free(shown);
    free(text);
}

static char *point_text(const hr_study *study, const hr_study_point *point)
{
    char *text = hr_string_format("%d x %d", point->ranks, point->threads);
    for (size_t i = 0; i < point->values.count; i++)
        hr_string_append(&text, " %s=%s", study->parameters.items[i], point->values.items[i]);
    return text;
}

/* The end of what a failed run printed. */
static void output_tell(const hr_study_point *point)
{
    char *path = hr_string_format("%s/" HR_STUDY_FAILED_OUTPUT, point->folder);
    hr_mapped_file file;
    hr_error none;
    if (hr_file_map(path, &file, &none) && file.size) {
        const char *start = (const char *)file.bytes, *end = start + file.size, *at = end - 1;
        for (int lines = 0; at > start && end - at < 200 * SHOWN_LINES; at--)
            if (at[-1] == '\n' && ++lines == SHOWN_LINES)
                break;
        for (const char *next; at < end; at = next + 1) {
            next = memchr(at, '\n', (size_t)(end - at));
            next = next ? next : end;
            printable_tell(hr_string_format("  | %.*s", (int)(next - at), at), 160, "\n");
        }
    }
    hr_file_unmap(&file);
    free(path);
}

/* A terminal gets one line that changes, and a log one line a run. Only the first failure's output
 * is shown: the others are mostly the same. */
static void progress_tell(const hr_study *study, const hr_study_point *point, bool recorded,
                          const hr_trial_result *result, int runs_left)
{
    static bool has_shown_output;
    bool is_terminal = isatty(STDERR_FILENO), failed = result && result->status != HR_TRIAL_OK;
    char *name = point_text(study, point);
    const char *kind = recorded ? ", recorded" : "";
    fputs(is_terminal ? "\r\033[K" : "", stderr);
    if (!result && is_terminal)
        printable_tell(hr_string_format("Running %s%s (%d to go)", name, kind, runs_left), 78, "");
    else if (failed || (result && !is_terminal))
        hr_cli_tell("%s%s: %s (%d to go)", name, kind,
                    !failed    ? hr_quantity_seconds(result->time_s).text
                    : recorded ? point->record_failure
                               : point->failure,
                    runs_left);
    if (failed && !has_shown_output)
        output_tell(point);
    has_shown_output |= failed;
    free(name);
}

static void advice_tell(const char *opening, const char *option, const char *folder)
{
    char *quoted = hr_words_quoted(folder);
    hr_cli_tell("%s: headroom scale %s %s", opening, option, quoted);
    free(quoted);
}

bool hr_scale_run(const hr_scale_request *asked, const hr_study_design *design, hr_study *study,
                  hr_error *error)
{
    hr_study_session session = {0, study->points.count, progress_tell, 0};
    if ((size_t)asked->point > session.end)
        return hr_fail(error, "the study has only %zu points", session.end);
    if (asked->point)
        session =
            (hr_study_session){(size_t)asked->point - 1, (size_t)asked->point, progress_tell, 0};
    bool ok = true;
    for (size_t i = session.first; ok && asked->retry && i < session.end; i++)
        ok = hr_study_failures_forget(&study->points.items[i], error);
    ok = ok && hr_study_run(design, study, &session, error);
    if (session.signal) {
        fputs(isatty(STDERR_FILENO) ? "\n" : "", stderr);
        advice_tell("stopped. Go on with", "--resume", study->folder);
        exit(hr_run_exit(HR_EXIT_FAILURE, session.signal));
    }
    return ok;
}

bool hr_scale_submit(const hr_scale_request *asked, const hr_study_design *design, hr_study *study,
                     hr_error *error)
{
    int jobs = 0;
    HR_EACH (point, study->points) {
        bool is_queued, may_retry = asked->retry && (point->failures || point->record_failure);
        if (!may_retry && !hr_study_runs_lacking(design, point))
            continue;
        if (!hr_slurm_ask(point, &is_queued, error))
            return false;
        if (is_queued)
            continue;
        if ((may_retry && !hr_study_failures_forget(point, error)) ||
            !hr_slurm_script_write(design, study, point, asked->sbatch_options, error) ||
            (!asked->dry_run && !hr_slurm_submit(point, error)))
            return false;
        jobs++;
        if (asked->dry_run)
            hr_cli_tell("wrote %s/" HR_STUDY_SCRIPT, point->folder);
        else
            hr_cli_tell("%s is job %s", point->folder, point->job);
    }
    if (jobs)
        advice_tell(asked->dry_run ? "submit them with" : "collect the results with",
                    asked->dry_run ? "--resume" : "--report", study->folder);
    return true;
}

bool hr_scale_commands_print(const hr_study_design *design, hr_error *error)
{
    bool ok = true;
    HR_EACH (configuration, design->configurations) {
        hr_trial_command command = {0};
        ok = ok && hr_trial_command_create(design->plan, configuration, "POINT", &command, error);
        char *line = ok ? hr_trial_command_line(&command) : NULL;
        char *shown = ok ? hr_words_printable(line, SIZE_MAX) : NULL;
        if (shown)
            puts(shown);
        free(shown);
        free(line);
        hr_trial_command_free(&command);
    }
    return ok;
}
