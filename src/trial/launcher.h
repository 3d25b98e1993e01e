/* Asking Open MPI, MPICH and Slurm for ranks x threads, each thread with a core to itself. */
#ifndef HR_TRIAL_LAUNCHER_H
#define HR_TRIAL_LAUNCHER_H

#include "trial/trial.h"

/* Puts after the first of the command's words, if that is a known launcher, the options that its
 * own words leave out. Returns how many. It also sets what OpenMP needs in the environment. */
size_t hr_trial_launcher_complete(const hr_trial_plan *plan, const hr_configuration *configuration,
                                  hr_trial_command *command);

#endif
