/* `headroom tune` without --live. */
#include "base/directory.h"
#include "base/file.h"
#include "tune/run/command.h"
#include "tune/run/tune.h"
#include "tune/view/report.h"

#include <stdlib.h>
#include <unistd.h>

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

static bool study_run(const hr_tune_settings *chosen, hr_tuning *tuning, hr_error *error)
{
    fputs("headroom: a first run, to see what there is to tune\n", chosen->log);
    bool ok = hr_tuning_probe(tuning, error) && space_renew(&chosen->trials, tuning, error) &&
              hr_tuning_search(tuning, chosen->budget_s, chosen->pairs, error);
    fputs(isatty(fileno(chosen->log)) ? "\r\033[K" : "", chosen->log);
    if (!ok)
        return false;
    ok = hr_tuning_command_line_set(tuning, chosen->output, error);
    (chosen->is_json ? hr_tune_json_print : hr_tune_text_print)(chosen->out, &tuning->study);
    fflush(chosen->out);
    return ok;
}

bool hr_tune_search(const hr_tune_settings *chosen, hr_ending *ending, hr_error *error)
{
    hr_tuning tuning = {.plan = &chosen->trials.plan, .progress = chosen->progress};
    char *folder = NULL;
    bool is_misuse = !space_prepare(&chosen->trials, &tuning, error);
    bool ok = !is_misuse && hr_trial_options_check(&chosen->trials, &tuning.space.all, error) &&
              (tuning.folder = folder = hr_directory_temporary("tune", error)) &&
              study_run(chosen, &tuning, error);
    if (folder)
        hr_tree_remove(folder);
    free(folder);
    hr_tuning_free(&tuning);
    *ending = (hr_ending){.signal = tuning.signal};
    if (!ok)
        ending->exit_status = is_misuse ? HR_EXIT_MISUSE : HR_EXIT_FAILURE;
    return ok;
}
