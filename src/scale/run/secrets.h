/* A study stores no secret of its command. To run again, it gets them from the environment. */
#ifndef HR_SCALE_RUN_SECRETS_H
#define HR_SCALE_RUN_SECRETS_H

#include "scale/files/study_file.h"
#include "scale/run/folder.h"

/* Gives the order a masked copy of the arguments, and `secrets` what the masks stand for. The
 * values of parameters stay, since they tell the points apart. */
void hr_study_secrets_withhold(char *const *arguments, const hr_study_design *design,
                               hr_study_order *order, hr_strings *secrets);

/* Takes the secrets out of the environment, and puts them in the order and in `secrets`. */
bool hr_study_secrets_restore(hr_study_order *order, hr_strings *secrets, hr_error *error);

/* Puts them in the environment, for batch jobs to inherit. */
void hr_study_secrets_export(const hr_strings *secrets);

#endif
