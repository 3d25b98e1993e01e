/* From a recording's folder to the recording. */
#ifndef HR_LAUNCH_OPEN_H
#define HR_LAUNCH_OPEN_H

#include "base/error.h"
#include "machine/machine.h"
#include "recording/recording.h"

/* Adds the recordings that a name stands for: those in it if it is a folder of recordings, or else
 * itself. Returns whether it is such a folder. */
bool hr_recordings_list(const char *name, hr_strings *folders);

/* Reads a stored recording and its machine, which the caller frees on success. One whose launcher
 * died is finished first, and marked incomplete; that happens in memory only if the folder is
 * read-only or the run is still going. */
bool hr_recording_open(const char *folder, hr_recording *recording, hr_machine *machine,
                       hr_error *error);

#endif
