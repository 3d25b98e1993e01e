#ifndef HR_RECORDING_MERGE_CALLS_H
#define HR_RECORDING_MERGE_CALLS_H

#include "recording/recording.h"

/* The part of hr_recording_merge() for paths, epochs and targets. */
void hr_recording_merge_calls(hr_recording *recording);

#endif
