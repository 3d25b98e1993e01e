/* A child process from its start to its end, within a time limit. */
#ifndef HR_BASE_SUBPROCESS_RUN_H
#define HR_BASE_SUBPROCESS_RUN_H

#include "base/subprocess/start.h"

typedef struct {
    hr_subprocess_end end;
    double wall_s; /* until it ended, or was first told to */
    bool timed_out;
    int interruption; /* the ending signal that this process got meanwhile, or 0 */
} hr_subprocess_outcome;

/* Returns 0, or the errno for which it could not start. Past `limit_s`, which may be INFINITY, it
 * gets SIGTERM, and SIGKILL five seconds later. If it leads a group, an ending signal to this
 * process has the same effect and no other, and nothing in the group outlives it. */
int hr_subprocess_run(hr_subprocess_plan plan, double limit_s, hr_subprocess_outcome *outcome);

/* The same with no input. Gives the first megabyte that it prints, for free(), even if it fails. If
 * `errors` is NULL, they are part of the output. */
int hr_subprocess_capture(hr_subprocess_plan plan, double limit_s, hr_subprocess_outcome *outcome,
                          char **output, char **errors);

#endif
