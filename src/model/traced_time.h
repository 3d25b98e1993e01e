#ifndef HR_MODEL_TRACED_TIME_H
#define HR_MODEL_TRACED_TIME_H

#include "model/recording.h"

/* Replaces the time that a merged recording spent in traced code by what that code would have taken
 * at the pace it kept otherwise. The rest of that time becomes the engine's. */
void hr_traced_time_replace(hr_recording *recording);

#endif
