/* Keeps the source around the hot lines in the recording, so that it reads the same elsewhere. */
#ifndef HR_LAUNCH_EXCERPTS_H
#define HR_LAUNCH_EXCERPTS_H

#include "recording/recording.h"

/* When set, no source is kept. */
#define HR_ENV_NO_SOURCE "HEADROOM_NO_SOURCE"

/* For a recording that has its lines. It reads only regular text files that those name, and keeps
 * under 512 KiB. */
void hr_excerpts_add(hr_recording *recording);

#endif
