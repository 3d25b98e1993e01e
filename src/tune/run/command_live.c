/* `headroom tune --live`. */
#include "base/directory.h"
#include "base/file.h"
#include "launch/launch.h"
#include "launch/mpirun.h"
#include "tune/run/command.h"
#include "tune/run/tuner.h"
#include "tune/view/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool tuner_export(const char *folder, hr_tune_mode mode, hr_error *error)
{
    hr_settings environment = {0};
    bool ok = hr_tuner_environment(folder, mode, &environment, error);
    HR_EACH (setting, environment)
        setenv(setting->name, setting->value, 1);
    hr_settings_free(&environment);
    return ok;
}

/* Returns only on failure. */
static hr_launch_status rank_become(const hr_tune_settings *chosen, hr_error *error)
{
    if (!tuner_export(chosen->job, chosen->mode, error))
        return HR_LAUNCH_REFUSED;
    char *program = hr_mpirun_program(chosen->trials.plan.command[0]);
    execvp(program, chosen->trials.plan.command);
    hr_launch_status status = errno == ENOENT ? HR_LAUNCH_NOT_FOUND : HR_LAUNCH_NOT_EXECUTABLE;
    hr_error_set(error, "cannot run %s: %s", program, strerror(errno));
    free(program);
    return status;
}

/* A launcher does not pass the environment to other hosts, so each rank sets its own. */
static hr_launch_status launcher_run(const hr_tune_settings *chosen, char *folder, hr_child *child,
                                     hr_run *run, hr_error *error)
{
    hr_words arguments = {0};
    HR_APPEND(arguments, ((char *[]){"tune", "--live", "--job", folder}), 4);
    if (chosen->mode != HR_TUNE_CAREFUL)
        HR_PUSH(arguments, chosen->mode == HR_TUNE_DYNAMIC ? "--dynamic" : "--keep-threads");
    HR_PUSH(arguments, "--");
    hr_launch_status status =
        hr_launch_ranks(child, chosen->trials.plan.command, arguments, run, error);
    free(arguments.items);
    return status;
}

static hr_launch_status command_run(const hr_tune_settings *chosen, hr_tuned_regions *all,
                                    hr_error *error)
{
    char *const *command = chosen->trials.plan.command;
    hr_child child;
    hr_child_prepare(&child);
    char *folder = hr_directory_temporary("tune", error);
    if (!folder)
        return HR_LAUNCH_REFUSED;
    hr_run *run = &all->recording.run;
    *run = hr_run_describe(command);
    hr_launch_status status = HR_LAUNCH_REFUSED;
    if (hr_mpirun_is(command))
        status = launcher_run(chosen, folder, &child, run, error);
    else if (tuner_export(folder, chosen->mode, error))
        status = hr_launch_unrecorded(&child, command, run, error);
    hr_tuner_read(folder, all);
    hr_tree_remove(folder);
    free(folder);
    return status;
}

static bool answer_write(const hr_tune_settings *chosen, hr_tuned_regions *all, hr_error *error)
{
    hr_draft file = {.out = chosen->log};
    if (chosen->output && !hr_draft_open_private(&file, chosen->output, error))
        return false;
    hr_tuner_name(all);
    (chosen->is_json ? hr_tuned_regions_json_print : hr_tuned_regions_text_print)(file.out, all);
    return !chosen->output || hr_draft_keep(&file, error);
}

bool hr_tune_live(const hr_tune_settings *chosen, hr_ending *ending, hr_error *error)
{
    *ending = (hr_ending){.exit_status = HR_EXIT_FAILURE};
    if (chosen->job) {
        ending->exit_status = hr_launch_exit_status(rank_become(chosen, error));
        return false;
    }
    hr_rank rank;
    bool answers = !hr_rank_find(&rank) || rank.rank == 0;
    if (answers && chosen->output && !hr_draft_try(chosen->output, error))
        return false;
    hr_tuned_regions all = {0};
    hr_launch_status status = command_run(chosen, &all, error);
    *ending = (hr_ending){all.recording.run.exit_status, all.recording.run.signal};
    bool ok = status == HR_LAUNCH_OK && (!answers || answer_write(chosen, &all, error));
    if (status != HR_LAUNCH_OK)
        ending->exit_status = hr_launch_exit_status(status);
    else if (!ok && !ending->exit_status)
        ending->exit_status = HR_EXIT_FAILURE;
    hr_tuned_regions_free(&all);
    return ok;
}
