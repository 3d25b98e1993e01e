/* What MPI and OpenMP make other code do for them: memcpy, sched_yield, the kernel. Only the call
 * paths tell that from the program's own use of the same code. */
#ifndef HR_PROFILE_CALLS_RUNTIME_SHARE_H
#define HR_PROFILE_CALLS_RUNTIME_SHARE_H

#include "profile/profile.h"

/* Moves that time to its runtime in the profile's finished time split. A function that mostly
 * serves a runtime takes its role. */
void hr_runtime_shares_move(hr_profile *profile);

#endif
