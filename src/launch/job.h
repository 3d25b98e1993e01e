/* The recording of an MPI job while it runs. Each rank has a launcher of its own, which records
 * into ranks/RANK as any run does. They agree through files alone, and every wait has an end. */
#ifndef HR_LAUNCH_JOB_H
#define HR_LAUNCH_JOB_H

#include "launch/folder.h"
#include "machine/probe/cache.h"
#include "platform/rank.h"
#include "recording/recording.h"

/* The folder of the ranks' folders, and the manifest's `live` until the job is finished. */
#define HR_JOB_RANKS "ranks"

typedef struct {
    hr_folder folder;
    hr_rank rank;
    bool launched;     /* by a `headroom run -- mpirun`, which finishes the recording */
    bool in_batch;     /* see fallback.h */
    char *rank_folder; /* for hr_launch() */
    char *moved_to;    /* where this rank has put an earlier recording, or NULL */
} hr_job;

/* Makes a claimed folder a job's. */
bool hr_job_begin(const hr_folder *folder, char *const *command, hr_error *error);

/* Finds the job's folder, or makes it as hr_folder_claim() would, and enters this rank in it. The
 * caller has set `rank`, `launched` and `in_batch`, and frees the job either way. In a batch job an
 * earlier recording is moved aside. After a failure another folder may be tried. */
bool hr_job_join(hr_job *job, const char *requested, char *const *command, hr_error *error);

/* Undoes that for a rank that will run unrecorded, so that no other waits for its end. */
void hr_job_withdraw(const hr_job *job);

/* One rank a host obtains the machine, for all the CPUs that the job may use there. The others wait
 * for it, so that no program runs meanwhile. */
bool hr_job_machine(const hr_job *job, hr_machine_options options, hr_machine *machine,
                    hr_error *error);

typedef enum {
    HR_JOB_LEFT,     /* another process gives the answer */
    HR_JOB_LAST,     /* this one does: hr_job_finish(), print, then hr_job_reported() */
    HR_JOB_DOUBTFUL, /* others still run, and this rank's failure may get them killed */
} hr_job_end;

/* Marks the rank as ended. One that failed gives the others `stay_s` to end too, because launchers
 * kill the rest of a job as soon as they see that. */
hr_job_end hr_job_leave(const hr_job *job, double stay_s);
void hr_job_reported(const hr_job *job);

void hr_job_free(hr_job *job);

#endif
