/* Many recordings, in the order of the core-hours that they could save. */
#ifndef HR_PROFILE_JOBS_RUN_RANKING_H
#define HR_PROFILE_JOBS_RUN_RANKING_H

#include "profile/jobs/job_summary.h"

typedef struct {
    hr_job_summaries jobs;
    hr_strings unread; /* why each of the others could not be read */
} hr_ranking;

/* A folder that comes twice, under whatever names, counts once. */
hr_ranking hr_ranking_gather(hr_strings folders);
void hr_ranking_free(hr_ranking *ranking);

#endif
