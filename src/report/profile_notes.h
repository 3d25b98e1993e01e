/* What a profile says in sentences. They hold users' text as it is. */
#ifndef HR_REPORT_PROFILE_NOTES_H
#define HR_REPORT_PROFILE_NOTES_H

#include "model/profile.h"

typedef HR_ARRAY(char *) hr_sentences;

/* Whatever limits the figures, with its remedy. */
hr_sentences hr_profile_notes(const hr_profile *profile);
void hr_sentences_free(hr_sentences *sentences);

#endif
