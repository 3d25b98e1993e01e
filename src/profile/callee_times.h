/* A core runs ahead, so the instructions around a call execute while its callee does, and their
 * samples land there. This finds how much of the callees' time they can hide in. */
#ifndef HR_PROFILE_CALLEE_TIMES_H
#define HR_PROFILE_CALLEE_TIMES_H

#include "recording/recording.h"

typedef struct {
    uint32_t module;
    uint64_t address; /* within the call */
    double time_s;    /* sampled in other functions, a few calls deep at most */
} hr_callee_time;

typedef HR_ARRAY(hr_callee_time) hr_callee_times;

/* By module and address. Release with free(items). */
hr_callee_times hr_callee_times_find(const hr_recording *recording);

/* The part of its callees' time in which the block's own instructions can be under way. */
double hr_callee_overlap_s(const hr_callee_times *times, const hr_block *block);

#endif
