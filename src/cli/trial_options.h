/* The options that say what to try and how to run it, which `scale` and `tune` share, and the
 * command after them. */
#ifndef HR_CLI_TRIAL_OPTIONS_H
#define HR_CLI_TRIAL_OPTIONS_H

#include "base/options/options.h"
#include "trial/options.h"

/* For hr_options_given(): all but --timeout. */
#define HR_TRIAL_OPTIONS                                                                           \
    "ranks threads cores param env bind launcher template input-name stdin timer max-cores"

/* Its input is a zeroed hr_trial_options. Free the space afterwards. */
extern const hr_option_table hr_trial_option_table;

#endif
