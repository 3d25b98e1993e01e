/* How an MPI job went as a whole, from how each of its ranks went. */
#ifndef HR_RECORDING_MERGE_JOB_H
#define HR_RECORDING_MERGE_JOB_H

#include "recording/recording.h"

typedef struct {
    uint32_t rank, host;
    bool seen_to_end; /* its launcher was not killed */
    hr_run run;       /* on its own host's clock */
} hr_rank_run;

typedef HR_ARRAY(hr_rank_run) hr_rank_runs; /* by rising rank; one at least */

/* Fills in the recording's hosts, related by their time of day, and each run's `host`. */
void hr_job_hosts_find(hr_rank_runs *runs, hr_recording *recording);

/* For a recording that has those hosts and the ranks' tables, placements and trace: aligns the
 * hosts' clocks, moves the threads' times to the first host's, and fills in its zeroed `run`. */
void hr_job_sum_up(const hr_rank_runs *runs, hr_recording *recording);

#endif
