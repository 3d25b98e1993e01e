/* A recording's events as an OTF2 archive. This is a module, so that only it needs libotf2. */
#ifndef HR_PROFILE_VIEW_OTF2_OTF2_TRACE_H
#define HR_PROFILE_VIEW_OTF2_OTF2_TRACE_H

#include "profile/parallel/replay/replay.h"

/* Writes FOLDER/traces.otf2, with the clocks that the replay has corrected. */
typedef bool hr_otf2_writer(const char *folder, const hr_recording *recording,
                            const hr_replayed *replayed, hr_error *error);

hr_otf2_writer hr_otf2_write;

#endif
