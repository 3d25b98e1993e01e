/* `mpirun headroom report`: the launcher's processes replay a recording together. */
#ifndef HR_PROFILE_PARALLEL_RUN_SHARED_REPLAY_H
#define HR_PROFILE_PARALLEL_RUN_SHARED_REPLAY_H

#include "profile/parallel/replay/replay.h"

/* Every process calls this, with NULL if it could not read the recording. Returns whether this one
 * is to answer: the first of a job, or any that is not part of one. Unless the work could not be
 * shared, that one's trace borrows `replayed`, which all free. */
bool hr_replay_share(hr_recording *recording, hr_replayed *replayed);

#endif
