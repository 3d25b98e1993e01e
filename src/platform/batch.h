/* Jobs of Slurm, PBS, LSF, Grid Engine and Flux. */
#ifndef HR_PLATFORM_BATCH_H
#define HR_PLATFORM_BATCH_H

#include <stdbool.h>

/* Whether this process is in one, be it a script or an interactive allocation. */
bool hr_batch_job_is_here(void);

/* Its id, or NULL. */
const char *hr_batch_job_id(void);

/* The environment, and then a NULL, for starting another job from here. It lacks the settings of
 * any job or launcher that this process is under, which the new one would take for its own. The
 * caller frees only the array. */
char **hr_batch_environment_outside(void);

/* Whether it has a controlling terminal. A job's script and the tasks of its steps have none. */
bool hr_terminal_is_here(void);

#endif
