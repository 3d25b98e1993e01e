#include "scale/run/slurm.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/files/duration.h"
#include "base/subprocess/run.h"
#include "base/words.h"
#include "platform/batch.h"
#include "platform/companion.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIMIT_VARIABLE "HEADROOM_SLURM_TIMEOUT"

enum { USUAL_LIMIT_S = 180 }; /* sbatch tries a busy controller for two minutes */

static void script_print(FILE *out, const hr_study_design *design, const hr_study_point *point,
                         hr_words options)
{
    fprintf(out,
            "#!/bin/sh\n#SBATCH --job-name=headroom-%s\n#SBATCH --ntasks=%d\n"
            "#SBATCH --cpus-per-task=%d\n",
            basename(point->folder), point->ranks, point->threads);
    bool has_hint = false; /* which Slurm does not take together with threads a core */
    HR_EACH (option, options)
        has_hint |= strstr(*option, "--hint") != NULL;
    fputs(has_hint ? "" : "#SBATCH --threads-per-core=1\n", out);
    double limit_s = design->plan->limit_s * design->repeats + 60 +
                     (design->record ? hr_study_recorded_limit_s(design->plan) : 0);
    if (design->plan->limit_s > 0)
        fprintf(out, "#SBATCH --time=%.0f\n", ceil(limit_s / 60));
    HR_EACH (option, options)
        fprintf(out, "#SBATCH %s\n", *option);
    /* Slurm makes this file with the umask that the program is to have. */
    fputs("chmod 600 \"slurm-$SLURM_JOB_ID.out\" 2>/dev/null\n", out);
}

bool hr_slurm_script_write(const hr_study_design *design, const hr_study *study,
                           const hr_study_point *point, hr_words options, hr_error *error)
{
    if (!hr_directory_make(point->folder, error))
        return false;
    char *self = hr_own_path(error);
    if (!self)
        return false;
    char *folder = realpath(study->folder, NULL),
         *path = hr_string_format("%s/" HR_STUDY_SCRIPT, point->folder), *text = NULL;
    size_t size;
    FILE *out = folder ? open_memstream(&text, &size) : NULL;
    bool ok = out || hr_fail(error, "cannot write %s: %s", path, strerror(errno));
    if (ok) {
        char *quoted[] = {hr_words_quoted(self), hr_words_quoted(folder)};
        script_print(out, design, point, options);
        fprintf(out, "exec %s scale --resume %s --point %td --repeats %d", quoted[0], quoted[1],
                point - study->points.items + 1, design->repeats);
        fprintf(out, design->plan->limit_s > 0 ? " --timeout %g\n" : "\n", design->plan->limit_s);
        fclose(out);
        ok = hr_file_replace_private(path, text, size, error);
        free(quoted[0]);
        free(quoted[1]);
    }
    free(text);
    free(path);
    free(folder);
    free(self);
    return ok;
}

typedef struct {
    char output[512], errors[512]; /* the first line of each */
} reply;

/* False unless it ends in time, and with status 0. */
static bool tool_run(char *const *words, const char *folder, reply *said, hr_error *error)
{
    *said = (reply){0};
    const char *setting = getenv(LIMIT_VARIABLE);
    double limit_s = setting ? hr_duration_read(setting, '.', 1) : USUAL_LIMIT_S;
    if (!(limit_s > 0))
        return hr_fail(error, LIMIT_VARIABLE " takes a time such as 90, 5m or 2h");
    hr_subprocess_outcome outcome;
    char *output, *errors;
    char **environment = hr_batch_environment_outside();
    hr_subprocess_plan plan = {.words = words, .folder = folder, .environment = environment};
    int fault = hr_subprocess_capture(plan, limit_s, &outcome, &output, &errors);
    free(environment);
    snprintf(said->output, sizeof said->output, "%.*s", (int)strcspn(output, "\n"), output);
    snprintf(said->errors, sizeof said->errors, "%.*s", (int)strcspn(errors, "\n"), errors);
    free(output);
    free(errors);
    if (fault)
        return hr_fail(error, "cannot run %s: %s; is this a host of a Slurm cluster?", words[0],
                       strerror(fault));
    if (outcome.timed_out)
        return hr_fail(error,
                       "%s did not answer in %g s for %s; see what squeue lists before you resume, "
                       "or raise " LIMIT_VARIABLE,
                       words[0], limit_s, folder);
    return outcome.end.exit_status == 0 ||
           hr_fail(error, "%s failed for %s: %s", words[0], folder, said->errors);
}

bool hr_slurm_submit(hr_study_point *point, hr_error *error)
{
    reply said;
    if (!tool_run((char *[]){"sbatch", "--parsable", HR_STUDY_SCRIPT, NULL}, point->folder, &said,
                  error))
        return false;
    int digits = (int)strspn(said.output, "0123456789"); /* a cluster's name may follow */
    if (!digits)
        return hr_fail(error, "sbatch gave no job number for %s: %s", point->folder, said.output);
    free(point->job);
    point->job = hr_string_format("%.*s", digits, said.output);
    return hr_file_replace_private(hr_path_in(point->folder, HR_STUDY_JOB).text, point->job,
                                   (size_t)digits, error);
}

bool hr_slurm_ask(const hr_study_point *point, bool *is_queued, hr_error *error)
{
    reply said;
    *is_queued = false;
    if (!point->job)
        return true;
    bool ok =
        tool_run((char *[]){"squeue", "--noheader", "--format=%i", "--jobs", point->job, NULL},
                 point->folder, &said, error);
    *is_queued = ok && *said.output;
    /* The controller forgets a job some minutes after its end. */
    return ok || strstr(said.errors, "Invalid job id");
}
