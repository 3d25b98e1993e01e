/* What `headroom run` shares between one program (run.c) and an MPI job (run_job.c). */
#ifndef HR_CLI_RUN_H
#define HR_CLI_RUN_H

#include "cli/answer.h"
#include "launch/launch.h"

typedef struct {
    hr_launch_request request;
    const char *machine_path, *events;
    bool no_traffic;
    hr_answer_form form;
    const char *job; /* the folder, in a rank that `headroom run -- mpirun` started */
} hr_run_settings;

/* These return the exit status, and hr_run_exit() may not return. */

/* `argv` is the command's own, and ends in the launcher's words. */
int hr_run_mpirun(const hr_run_settings *chosen, char **argv);
int hr_run_rank(const hr_run_settings *chosen, const hr_rank *rank);

int hr_run_refuse(hr_launch_status status, const hr_error *error);
int hr_run_exit(int exit_status, int fatal_signal);

/* With `unstored`, also says why the recording is not finished. */
void hr_run_answer(const hr_run_settings *chosen, const char *folder, const hr_recording *recording,
                   const hr_machine *machine, const hr_error *unstored);

#endif
