/* A recording's summary.json. It only spares the analysis, so it is never needed. */
#ifndef HR_PROFILE_JOBS_FILES_SUMMARY_FILE_H
#define HR_PROFILE_JOBS_FILES_SUMMARY_FILE_H

#include "profile/jobs/job_summary.h"

/* False, with nothing to free, if it is absent, damaged or from another version of Headroom. */
bool hr_summary_file_read(const char *folder, hr_job_summary *summary);

/* Does nothing unless the recording is finished, and is this user's own. */
void hr_summary_file_keep(const char *folder, const hr_job_summary *summary);

#endif
