/* A study as Slurm batch jobs, one a point. Each runs `headroom scale --resume DIR --point N`. */
#ifndef HR_SCALE_RUN_SLURM_H
#define HR_SCALE_RUN_SLURM_H

#include "launch/mpirun.h"
#include "scale/run/folder.h"

#define HR_STUDY_SCRIPT "job.sh"

/* Writes the script into the point's folder. The user's `options` for sbatch come last, so they
 * prevail. */
bool hr_slurm_script_write(const hr_study_design *design, const hr_study *study,
                           const hr_study_point *point, hr_words options, hr_error *error);

/* Submits it, and keeps the job's number in the point and its folder. */
bool hr_slurm_submit(hr_study_point *point, hr_error *error);

/* Whether the point's job is waiting or running. False if squeue cannot tell. */
bool hr_slurm_ask(const hr_study_point *point, bool *is_queued, hr_error *error);

#endif
