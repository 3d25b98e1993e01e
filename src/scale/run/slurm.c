#include "scale/run/slurm.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/string_list.h"
#include "base/words.h"
#include "platform/companion.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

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
    char text[2][512]; /* the start of the standard output, and of the standard error */
} reply;

/* False unless it ends with status 0. */
static bool tool_run(char *const *words, const char *folder, reply *said, hr_error *error)
{
    *said = (reply){0};
    int files[] = {memfd_create("output", MFD_CLOEXEC), memfd_create("errors", MFD_CLOEXEC)};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, files[0], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, files[1], STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    pid_t pid;
    int status = -1, fault = posix_spawnp(&pid, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (!fault)
        waitpid(pid, &status, 0);
    for (size_t i = 0; i < HR_LENGTH(files); i++) {
        if (pread(files[i], said->text[i], sizeof said->text[i] - 1, 0) > 0)
            said->text[i][strcspn(said->text[i], "\n")] = '\0';
        close(files[i]);
    }
    if (fault)
        return hr_fail(error, "cannot run %s: %s; is this a host of a Slurm cluster?", words[0],
                       strerror(fault));
    return status == 0 || hr_fail(error, "%s failed for %s: %s", words[0], folder, said->text[1]);
}

bool hr_slurm_submit(hr_study_point *point, hr_error *error)
{
    reply said;
    if (!tool_run((char *[]){"sbatch", "--parsable", HR_STUDY_SCRIPT, NULL}, point->folder, &said,
                  error))
        return false;
    int digits = (int)strspn(said.text[0], "0123456789"); /* a cluster's name may follow */
    if (!digits)
        return hr_fail(error, "sbatch gave no job number for %s: %s", point->folder, said.text[0]);
    free(point->job);
    point->job = hr_string_format("%.*s", digits, said.text[0]);
    char *path = hr_string_format("%s/" HR_STUDY_JOB, point->folder);
    bool ok = hr_file_replace_private(path, point->job, (size_t)digits, error);
    free(path);
    return ok;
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
    *is_queued = ok && *said.text[0];
    /* The controller forgets a job some minutes after its end. */
    return ok || strstr(said.text[1], "Invalid job id");
}
