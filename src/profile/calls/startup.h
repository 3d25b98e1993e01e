/* Where start-up ends and the steady phase begins, as the mix of sampled functions tells it. */
#ifndef HR_PROFILE_CALLS_STARTUP_H
#define HR_PROFILE_CALLS_STARTUP_H

#include "profile/calls/tree.h"

/* All is NAN where the run is too short to tell, or its second half is not steady. */
typedef struct {
    double wall_s, wall_error_s; /* from the start; 0 if the run is steady throughout */
    double time_s, fault_s;      /* sampled in it, summed over threads; the first has the second */
    double *function_s;          /* in it, of each function of the profile, with its kernel time */
} hr_startup;

hr_startup hr_startup_find(const hr_call_tree *tree);
void hr_startup_free(hr_startup *startup);

#endif
