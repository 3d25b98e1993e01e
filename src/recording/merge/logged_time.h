#ifndef HR_RECORDING_MERGE_LOGGED_TIME_H
#define HR_RECORDING_MERGE_LOGGED_TIME_H

#include "recording/recording.h"

/* Replaces the time that a merged recording spent logging addresses by what that code would have
 * taken at the pace it kept otherwise. The rest of that time becomes the engine's. */
void hr_logged_time_replace(hr_recording *recording);

#endif
