/* Advice as the text answer and the JSON give it. */
#ifndef HR_PROFILE_VIEW_ADVICE_TEXT_H
#define HR_PROFILE_VIEW_ADVICE_TEXT_H

#include "profile/advice/advice.h"

/* These return a string for free(). */

/* "Vectorise the loop at pair.c:104 in forces (up to 5.1 s)." */
char *hr_action_heading(const hr_profile *profile, const hr_advice_action *action);

/* "pair.c:104 in forces: at its roof, ..." */
char *hr_remark_text(const hr_profile *profile, const hr_remark *remark);

#endif
