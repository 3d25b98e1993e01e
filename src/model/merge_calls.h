#ifndef HR_MODEL_MERGE_CALLS_H
#define HR_MODEL_MERGE_CALLS_H

#include "model/recording.h"

/* The part of hr_recording_merge() for paths, epochs and targets. */
void hr_recording_merge_calls(hr_recording *recording);

#endif
