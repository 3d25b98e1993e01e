/* What `headroom tune` shares between its search (tune_search.c) and --live (tune_live.c). */
#ifndef HR_CLI_TUNE_H
#define HR_CLI_TUNE_H

#include "cli/trial_options.h"
#include "wire/tuned.h"

typedef struct {
    hr_trial_options trials;
    bool is_live, is_json;
    const char
        *output; /* a file for --live's answer, or a folder for the search's input; or NULL */
    hr_tune_mode mode;
    const char *job; /* the tuner's folder, in a rank that `tune --live -- mpirun` started */
    double budget_s;
    int pairs;
} hr_tune_settings;

/* These return the exit status, or end by a signal. */
int hr_tune_search(const hr_tune_settings *chosen);
int hr_tune_live(const hr_tune_settings *chosen);

#endif
