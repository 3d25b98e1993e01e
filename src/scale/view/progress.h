/* What a study shows while it runs. */
#ifndef HR_SCALE_VIEW_PROGRESS_H
#define HR_SCALE_VIEW_PROGRESS_H

#include "scale/study.h"
#include "trial/trial.h"

#include <stdio.h>

/* `result` is NULL before a run. A terminal gets one line that changes, and a file one line a run.
 */
void hr_scale_progress_write(FILE *log, const hr_study *study, const hr_study_point *point,
                             bool recorded, const hr_trial_result *result, int runs_left);

/* The end of what the point's failed run printed. */
void hr_scale_failed_output_write(FILE *log, const hr_study_point *point);

#endif
