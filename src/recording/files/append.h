#ifndef HR_RECORDING_FILES_APPEND_H
#define HR_RECORDING_FILES_APPEND_H

#include "recording/recording.h"

/* Adds the rows of another launcher's recording, which has no names or lines yet, and renumbers
 * what they refer to. The result needs hr_recording_merge(). Sites are left out, as they come with
 * the events. */
void hr_recording_append(hr_recording *into, const hr_recording *from);

#endif
