/* Sets what the samples saw against the threads' and the launcher's clocks. */
#ifndef HR_PROFILE_TIME_SPLIT_H
#define HR_PROFILE_TIME_SPLIT_H

#include "profile/profile.h"

/* From `total` and `time.user_s`, finds the rest of `time`, and `threads` and `cpus`. */
void hr_time_split_finish(hr_profile *profile);

#endif
