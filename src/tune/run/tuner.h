/* Putting the live tuner into a program, and reading what it leaves. */
#ifndef HR_TUNE_RUN_TUNER_H
#define HR_TUNE_RUN_TUNER_H

#include "trial/configuration.h"
#include "tune/tuned_regions.h"

/* Adds the variables that load the tuner, and have it write into the folder. */
bool hr_tuner_environment(const char *folder, hr_tune_mode mode, hr_settings *environment,
                          hr_error *error);

/* Adds the regions of all the files in the folder, merged. */
void hr_tuner_read(const char *folder, hr_tuned_regions *all);

/* Finds their functions and lines. */
void hr_tuner_name(hr_tuned_regions *all);

#endif
