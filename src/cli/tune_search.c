/* `headroom tune` without --live. */
#include "base/directory.h"
#include "base/file.h"
#include "cli/cli.h"
#include "cli/run.h"
#include "cli/tune.h"
#include "tune/run/tune.h"
#include "tune/view/report.h"

#include <stdlib.h>
#include <unistd.h>

static void progress_tell(const hr_tune_study *study, size_t candidate, hr_search_stage stage,
                          hr_search_timing timing)
{
    bool is_terminal = isatty(STDERR_FILENO);
    fputs(is_terminal ? "\r\033[K" : "", stderr);
    hr_tune_run_print(stderr, study, candidate, stage, timing, is_terminal ? 78 : SIZE_MAX);
    fputs(is_terminal ? "" : "\n", stderr);
}

static bool space_renew(const hr_trial_options *trials, hr_tuning *tuning, hr_error *error)
{
    hr_tune_space_free(&tuning->space);
    return hr_tune_space_create(&trials->space, trials->plan.available_cores, tuning->facts,
                                &tuning->space, error);
}

/* The launcher's words can be read only once there is a setting to fill them with. */
static bool space_prepare(const hr_trial_options *trials, hr_tuning *tuning, hr_error *error)
{
    tuning->facts.keeps_binding = trials->binding_given;
    tuning->facts.is_launched = hr_tuning_is_launched(&trials->plan, &trials->space);
    if (!space_renew(trials, tuning, error))
        return false;
    tuning->facts.typed_ranks = hr_tuning_typed_ranks(tuning);
    return space_renew(trials, tuning, error);
}

static int study_run(const hr_tune_settings *chosen, hr_tuning *tuning)
{
    hr_error error;
    fputs("headroom: a first run, to see what there is to tune\n", stderr);
    bool ok = hr_tuning_probe(tuning, &error) && space_renew(&chosen->trials, tuning, &error) &&
              hr_tuning_search(tuning, chosen->budget_s, chosen->pairs, &error);
    fputs(isatty(STDERR_FILENO) ? "\r\033[K" : "", stderr);
    if (!ok)
        return hr_cli_fail(&error);
    ok = hr_tuning_command_line_set(tuning, chosen->output, &error);
    (chosen->is_json ? hr_tune_json_print : hr_tune_text_print)(stdout, &tuning->study);
    fflush(stdout);
    return ok ? 0 : hr_cli_fail(&error);
}

int hr_tune_search(const hr_tune_settings *chosen)
{
    hr_error error;
    hr_tuning tuning = {.plan = &chosen->trials.plan, .progress = progress_tell};
    char *folder = NULL;
    int status = HR_EXIT_MISUSE;
    if (!space_prepare(&chosen->trials, &tuning, &error))
        hr_cli_fail(&error);
    else if (!hr_trial_options_check(&chosen->trials, &tuning.space.all, &error) ||
             !(tuning.folder = folder = hr_directory_temporary("tune", &error)))
        status = hr_cli_fail(&error);
    else
        status = study_run(chosen, &tuning);
    if (folder)
        hr_tree_remove(folder);
    free(folder);
    hr_tuning_free(&tuning);
    return hr_run_exit(status, tuning.signal);
}
