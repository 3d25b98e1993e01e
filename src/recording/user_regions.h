/* The regions that a program marks with include/headroom.h, joined over threads and processes. */
#ifndef HR_RECORDING_USER_REGIONS_H
#define HR_RECORDING_USER_REGIONS_H

#include "recording/pmu.h"

typedef struct {
    const hr_user_region_use *use;
    double time_s;
} hr_user_region_share;

/* One name inside one enclosing region. Figures include the regions inside, and are summed over
 * threads. Whatever is unknown is NAN. */
typedef struct {
    const char *name; /* the recording's */
    uint32_t parent;  /* an earlier one, or HR_NO_USER_REGION */
    uint32_t depth;   /* from 0 */
    double calls;
    double time_s, own_s;              /* on the wall, with and without the regions inside */
    double measured_s;                 /* time_s, with what address logging added to it */
    double longest_s;                  /* the most in one thread */
    double flops, bytes, instructions; /* counted; bytes are loaded and stored, as at L1 */
    double flops_per_s;                /* over longest_s */
    hr_pmu_sum pmu;
    HR_ARRAY(hr_user_region_share) uses; /* one a thread */
} hr_user_region;

/* Each is followed by those inside it, and siblings are by falling time. */
typedef HR_ARRAY(hr_user_region) hr_user_regions;

hr_user_regions hr_user_regions_find(const hr_recording *recording);
void hr_user_regions_free(hr_user_regions *regions);

/* Leaves one row for each misuse of a name. */
void hr_misuses_merge(hr_recording *recording);

/* How long recording was paused: on the wall, the longest of any process; on a CPU, the sum. */
typedef struct {
    double wall_s, user_s, kernel_s;
} hr_paused;

hr_paused hr_paused_of(const hr_recording *recording);

/* The wall time less that. */
double hr_recorded_wall_s(const hr_recording *recording);

#endif
