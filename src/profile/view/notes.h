/* What a profile says in sentences. They hold users' text as it is. */
#ifndef HR_PROFILE_VIEW_NOTES_H
#define HR_PROFILE_VIEW_NOTES_H

#include "base/string_list.h"
#include "profile/profile.h"

/* Whatever limits the figures, with its remedy. */
hr_strings hr_profile_notes(const hr_profile *profile);

#endif
