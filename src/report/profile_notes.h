/* What a profile says in sentences. They hold users' text as it is. */
#ifndef HR_REPORT_PROFILE_NOTES_H
#define HR_REPORT_PROFILE_NOTES_H

#include "model/hotspots.h"

typedef HR_ARRAY(char *) hr_sentences;

/* Whatever limits the figures, with its remedy. */
hr_sentences hr_profile_notes(const hr_profile *profile);
void hr_sentences_free(hr_sentences *sentences);

/* What the figures show of why a hotspot is as fast as it is, for free(); NULL if nothing. */
char *hr_hotspot_finding(const hr_profile *profile, const hr_hotspot *hotspot);

#endif
