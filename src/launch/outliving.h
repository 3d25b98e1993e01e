/* Processes that the program leaves running when it ends. */
#ifndef HR_LAUNCH_OUTLIVING_H
#define HR_LAUNCH_OUTLIVING_H

#include "recording/recording.h"

#include <sys/types.h>

/* Gives them a moment to end, as MPI's daemon needs. Returns 0, or the pid of one that is left. The
 * recording then covers that moment too, so it is added to the run's time. */
pid_t hr_outliving_await(const char *live, hr_run *run);

/* Marks it in the recording, once the live files are read. */
void hr_outliving_note(hr_recording *recording, pid_t pid);

#endif
