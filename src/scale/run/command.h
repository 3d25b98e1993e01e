/* The whole of `headroom scale`.
 *
 * folder.h lists the points and runs those that are missing, each in point.c, or slurm.h leaves
 * them to batch jobs. The study then goes to the analysis. */
#ifndef HR_SCALE_RUN_COMMAND_H
#define HR_SCALE_RUN_COMMAND_H

#include "base/error.h"
#include "scale/run/slurm.h"
#include "scale/scaling.h"
#include "trial/options.h"

#include <stdio.h>

typedef enum { HR_SCALE_NEW, HR_SCALE_RESUME, HR_SCALE_REPORT, HR_SCALE_TABLE } hr_scale_mode;

typedef struct {
    hr_scale_mode mode;
    const char *path; /* of the study's folder, or of the table; NULL for a folder's usual name */
    hr_trial_options trial;
    int repeats; /* 0 if not given */
    bool no_record, weak, slurm, retry, dry_run;
    int point; /* from 1: the only one to run, in a batch job; or 0 */
    const char *size_name, *columns, *page;
    hr_words sbatch_options;
    hr_scaling_options analysis;
    void (*write)(FILE *file, const hr_scaling *scaling, const char *page);
} hr_scale_request;

void hr_scale_request_free(hr_scale_request *asked);

/* How a study reaches its user. */
typedef struct {
    FILE *out;
    void (*tell)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    /* Called before each run with no result, and after it. */
    void (*progress)(const hr_study *study, const hr_study_point *point, bool recorded,
                     const hr_trial_result *result, int runs_left);
    /* Reads the command line that a study has stored. The request borrows the arguments. */
    void (*parse)(int argc, char **argv, hr_scale_request *asked);
} hr_scale_user;

/* Runs or submits what the study lacks, and writes the answer. A new study stores `argv`. The
 * ending is set whether or not it fails; after a signal, the error says how to go on. */
bool hr_scale_command(hr_scale_request *asked, char **argv, const hr_scale_user *user,
                      hr_ending *ending, hr_error *error);

#endif
