/* What the commands share.
 *
 * main.c picks a command. Each has a file here, which turns its options into a request to its
 * feature, and hands the result and a stream to that feature's view. */
#ifndef HR_CLI_CLI_H
#define HR_CLI_CLI_H

#include "base/error.h"
#include "machine/machine.h"

/* Each command gets its own arguments, with "headroom NAME" as the first, and returns the exit
 * status. */
int hr_cmd_machine(int argc, char **argv);
int hr_cmd_bench(int argc, char **argv);
int hr_cmd_run(int argc, char **argv);
int hr_cmd_report(int argc, char **argv);
int hr_cmd_compare(int argc, char **argv);
int hr_cmd_estimate(int argc, char **argv);
int hr_cmd_predict(int argc, char **argv);
int hr_cmd_scale(int argc, char **argv);
int hr_cmd_tune(int argc, char **argv);
int hr_cmd_map(int argc, char **argv);

/* Prints the error on stderr and returns HR_EXIT_FAILURE. */
int hr_cli_fail(const hr_error *error);

/* Returns the exit status, unless it ends the process by the signal. */
int hr_cli_end(hr_ending ending);

/* Prints "headroom: " and a line on stderr, with no character that could steer a terminal. */
void hr_cli_tell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for each line of a text, as it is. */
void hr_cli_lines_tell(const char *text);

/* What --machine names; or with NULL, this machine, which it may have to measure. */
bool hr_cli_machine_get(const char *file_or_name, hr_machine *machine, hr_error *error);

/* A progress callback for hr_machine_obtain(): a bar on a terminal, and one line elsewhere. */
void hr_cli_machine_progress(const char *step, double done_fraction);

#endif
