/* A scaling study on disk, and the running of what it lacks. */
#ifndef HR_SCALE_RUN_FOLDER_H
#define HR_SCALE_RUN_FOLDER_H

#include "scale/study.h"
#include "trial/trial.h"

#define HR_STUDY_ORDER "study.json"
#define HR_STUDY_RUNS "runs.json"
#define HR_STUDY_RECORDING "recording.headroom"
#define HR_STUDY_FAILED_OUTPUT "failed.txt"
#define HR_STUDY_JOB "job.txt"

typedef struct {
    const hr_trial_space *space;
    const hr_trial_plan *plan;
    hr_configurations configurations; /* one for each point of the study, in its order */
    int repeats;
    bool record, weak;
    const char *size_name; /* NULL for the one numeric parameter that is swept, if there is one */
} hr_study_design;

/* A study with its points and no runs. The caller frees it either way. */
bool hr_study_lay_out(const hr_study_design *design, hr_study *study, hr_error *error);

/* Gives it and its points their folders, and reads the runs that those hold. */
bool hr_study_runs_load(hr_study *study, const char *folder, hr_error *error);

/* Reads the recordings. One that cannot be used leaves its reason in the point. */
void hr_study_facts_load(hr_study *study);

/* If the parameter that was guessed to be the size proves not to be, makes cases of its values. */
void hr_study_size_review(const hr_study_design *design, hr_study *study);

/* Creates `requested`, which may exist if it is empty; or with NULL, the first free one of
 * PROGRAM.scale, PROGRAM.2.scale and so on. Returns its path, for free(); or NULL. */
char *hr_study_folder_create(const char *requested, const char *program, hr_error *error);

/* A text that changes when the program or the template does, for free(). */
char *hr_study_stamp(const hr_trial_plan *plan);

/* How many runs a point still needs, the recorded one included. One that has only failed, or has
 * timed out, needs none. */
int hr_study_runs_lacking(const hr_study_design *design, const hr_study_point *point);

/* The time limit of a recorded run; 0 for none. */
double hr_study_recorded_limit_s(const hr_trial_plan *plan);

/* Forgets a point's failures, so that it needs those runs again. */
bool hr_study_failures_forget(hr_study_point *point, hr_error *error);

typedef struct {
    size_t first, end; /* the points to run */
    /* Called before each run with no result, and after it. */
    void (*tell)(const hr_study *study, const hr_study_point *point, bool recorded,
                 const hr_trial_result *result, int runs_left);
    int signal; /* is set if one stopped the study */
} hr_study_session;

/* Rounds of one bare run of each point, in an order that changes; then one recorded run of each.
 * Each result is stored at once. A run that other work disturbs is made again, a few times. */
bool hr_study_run(const hr_study_design *design, hr_study *study, hr_study_session *session,
                  hr_error *error);

#endif
