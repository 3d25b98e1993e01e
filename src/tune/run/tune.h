/* The runs of `headroom tune`. */
#ifndef HR_TUNE_RUN_TUNE_H
#define HR_TUNE_RUN_TUNE_H

#include "tune/run/space.h"

typedef struct {
    const hr_trial_plan *plan;
    const char *folder; /* for the trials' files */
    /* Is told of each run as it ends. */
    void (*progress)(const hr_tune_study *study, size_t candidate, hr_search_stage stage,
                     hr_search_timing timing);
    hr_tune_facts facts;
    hr_tune_space space;
    hr_tune_study study;
    char *own_schedule;
    int signal;          /* that interrupted it, or 0 */
    int repeats_in_vain; /* of disturbed runs, in a row */
} hr_tuning;

/* Two of the facts. The second needs a space. */
bool hr_tuning_is_launched(const hr_trial_plan *plan, const hr_trial_space *given);
int hr_tuning_typed_ranks(const hr_tuning *tuning);

/* Runs the space's start once, to warm the caches of files and to see what it does with OpenMP. */
bool hr_tuning_probe(hr_tuning *tuning, hr_error *error);

/* Fills in the study, but for its command line. False if the start does not run. */
bool hr_tuning_search(hr_tuning *tuning, double budget_s, int pairs, hr_error *error);

/* Writes the chosen input, if there is a template, into `folder` or else a new one. */
bool hr_tuning_command_line_set(hr_tuning *tuning, const char *folder, hr_error *error);

void hr_tuning_free(hr_tuning *tuning);

#endif
