/* The options that say what to try and how to run it, which `scale` and `tune` share:
 * --ranks --threads --cores --param --env --bind --launcher --template --input-name --stdin --timer
 * --timeout --max-cores, and the command after them. */
#ifndef HR_CLI_TRIAL_OPTIONS_H
#define HR_CLI_TRIAL_OPTIONS_H

#include "cli/options.h"
#include "trial/trial.h"

typedef struct {
    hr_trial_space space;
    /* The command is NULL if there is none. The launcher is "mpirun" if --ranks or --cores is given
     * and neither --launcher nor the command names another. */
    hr_trial_plan plan;
    bool binding_given, launcher_given, max_cores_given;
} hr_trial_options;

/* A child of a parser that runs with ARGP_IN_ORDER, and at ARGP_KEY_INIT points child_inputs[] at a
 * zeroed hr_trial_options. It takes the first argument that its parent leaves, and all after it, as
 * the command. Its keys are from 0x1000 up. Free the space afterwards. */
extern const struct argp hr_trial_argp;

/* Finds before the first run what would spoil a later one: a placeholder that cannot be filled, a
 * parameter that is used nowhere, a missing program, an input that would replace a file. */
bool hr_trial_options_check(const hr_trial_options *options, const hr_configurations *all,
                            hr_error *error);

#endif
