/* The parts of `headroom scale`. */
#ifndef HR_CLI_SCALE_H
#define HR_CLI_SCALE_H

#include "cli/trial_options.h"
#include "scale/run/slurm.h"
#include "scale/scaling.h"

#include <stdio.h>

typedef enum { HR_SCALE_NEW, HR_SCALE_RESUME, HR_SCALE_REPORT, HR_SCALE_TABLE } hr_scale_mode;

typedef struct {
    hr_scale_mode mode;
    const char *path; /* of the study's folder, or of the table; NULL for a folder's usual name */
    hr_trial_options trial;
    int repeats; /* 0 if not given */
    bool no_record, weak, slurm, retry, dry_run;
    int point; /* from 1: the only one to run, in a batch job; or 0 */
    const char *size_name, *page;
    hr_words sbatch_options;
    hr_scaling_options analysis;
    void (*write)(FILE *file, const hr_scaling *scaling, const char *page);
} hr_scale_request;

/* Ends the process on misuse. The request borrows the arguments. */
void hr_scale_request_parse(int argc, char **argv, hr_scale_request *asked);
void hr_scale_request_free(hr_scale_request *asked);

/* These do what the study lacks: here, or by submitting jobs. The first may end the process, by the
 * signal that stopped it. */
bool hr_scale_run(const hr_scale_request *asked, const hr_study_design *design, hr_study *study,
                  hr_error *error);
bool hr_scale_submit(const hr_scale_request *asked, const hr_study_design *design, hr_study *study,
                     hr_error *error);

/* Prints each point's command. */
bool hr_scale_commands_print(const hr_study_design *design, hr_error *error);

#endif
