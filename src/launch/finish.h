/* The last steps of making a recording, for its launcher or for whoever opens it unfinished. */
#ifndef HR_LAUNCH_FINISH_H
#define HR_LAUNCH_FINISH_H

#include "launch/folder.h"
#include "recording/files/recording_file.h"

/* Merges and names a recording that has all its live files, and clears `complete` if data was
 * lost. */
void hr_recording_finish(hr_recording *recording, hr_progress *progress);

/* Stores a finished recording, and then deletes the live folder, which may be NULL. */
bool hr_recording_store(const hr_folder *folder, const char *live, const hr_recording *recording,
                        hr_progress progress, hr_error *error);

/* Reads what a launcher has stored, and the live files that it has not. `live` may be NULL. */
bool hr_unfinished_read(const hr_folder *folder, const char *live, hr_recording *recording,
                        hr_progress *progress, hr_error *error);

/* With no launcher to see the end, the run lasts until its last sign of life. */
void hr_wall_time_estimate(hr_recording *recording);

bool hr_run_was_here(const hr_run *run);

#endif
