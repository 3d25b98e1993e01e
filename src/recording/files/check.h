#ifndef HR_RECORDING_FILES_CHECK_H
#define HR_RECORDING_FILES_CHECK_H

#include "recording/recording.h"

/* The first promise of recording.h that the tables break, as a phrase; NULL if they keep all. */
const char *hr_recording_check(const hr_recording *recording);

#endif
