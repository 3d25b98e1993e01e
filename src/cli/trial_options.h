/* The options that say what to try and how to run it, which `scale` and `tune` share:
 * --ranks --threads --cores --param --env --bind --launcher --template --input-name --stdin --timer
 * --timeout --max-cores, and the command after them. */
#ifndef HR_CLI_TRIAL_OPTIONS_H
#define HR_CLI_TRIAL_OPTIONS_H

#include "cli/options.h"
#include "trial/options.h"

/* A child of a parser that runs with ARGP_IN_ORDER, and at ARGP_KEY_INIT points child_inputs[] at a
 * zeroed hr_trial_options. It takes the first argument that its parent leaves, and all after it, as
 * the command. Its keys are from 0x1000 up. Free the space afterwards. */
extern const struct argp hr_trial_argp;

#endif
