/* The whole of `headroom tune`: its search (command_search.c) and --live (command_live.c).
 *
 * The first runs a space.h with tune.h; the second runs the program once, with tuner.h in it. */
#ifndef HR_TUNE_RUN_COMMAND_H
#define HR_TUNE_RUN_COMMAND_H

#include "base/error.h"
#include "trial/options.h"
#include "tune/study.h"
#include "wire/tuned.h"

#include <stdio.h>

typedef struct {
    hr_trial_options trials;
    bool is_live, is_json;
    const char *output; /* a file for --live's answer, a folder for the search's input, or NULL */
    hr_tune_mode mode;
    const char *job; /* the tuner's folder, in a rank that `tune --live -- mpirun` started */
    double budget_s;
    int pairs;
    FILE *out, *log; /* for the search's answer; and for its progress and the answer of --live */
    /* Is told of each run of the search as it ends. */
    void (*progress)(const hr_tune_study *study, size_t candidate, hr_search_stage stage,
                     hr_search_timing timing);
} hr_tune_settings;

/* These set the ending whether or not they fail. */
bool hr_tune_search(const hr_tune_settings *chosen, hr_ending *ending, hr_error *error);
bool hr_tune_live(const hr_tune_settings *chosen, hr_ending *ending, hr_error *error);

#endif
