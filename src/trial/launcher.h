/* Asking a launcher for ranks x threads, each thread with a core to itself. */
#ifndef HR_TRIAL_LAUNCHER_H
#define HR_TRIAL_LAUNCHER_H

#include "trial/trial.h"

/* Puts after the launcher's name, if the command starts with a known one, the options that its
 * own words leave out. Returns how many. It also sets what OpenMP needs in the environment. */
size_t hr_trial_launcher_complete(const hr_trial_plan *plan, const hr_configuration *configuration,
                                  hr_trial_command *command);

#endif
