/* The file that the runtime keeps for one process image, named PID-SERIAL.live. */
#ifndef HR_RECORDING_FILES_LIVE_FILE_H
#define HR_RECORDING_FILES_LIVE_FILE_H

#include "base/error.h"
#include "recording/recording.h"

/* Adds the process, its threads, modules, counts and samples to a recording, which is then out of
 * order until hr_recording_merge(). The file may have been cut off at any moment, or still be in
 * use. Changes nothing on failure. */
bool hr_live_file_read(const char *path, hr_recording *recording, hr_error *error);

#endif
