/* Running one of the programs in probes/, directly or through a launcher. */
#ifndef HR_MACHINE_PROBE_PROGRAM_H
#define HR_MACHINE_PROBE_PROGRAM_H

#include "base/error.h"
#include "machine/machine.h"

#include <stddef.h>

/* The path of headroom-probe-NAME, for free(); NULL if it was not built. */
char *hr_probe_program_find(const char *name);

/* For a probe that other work disturbed: marks the machine so, sets the error and returns false. */
bool hr_disturbed_fail(hr_machine *machine, hr_error *error);

/* Runs `words`, which end in NULL, with the numbers of the CPUs as further arguments and without
 * the user's OpenMP settings. Returns all that it printed, for free(), or NULL if it failed or
 * hung. It fails too if other work disturbs it and `judged` is not NULL. */
char *hr_probe_program_run(const char *const *words, const int *cpus, int cpu_count,
                           hr_machine *judged, hr_error *error);

/* The same for the words of HR_TWO_LOCAL_RANKS and a program, with two CPUs. */
char *hr_probe_local_ranks_run(const char *const *words, const int *cpus, hr_machine *judged,
                               hr_error *error);

/* Reads `count` numbers from the next line that starts with `tag`, and moves `*text` past it. */
bool hr_probe_line_next(const char **text, const char *tag, double *numbers, size_t count);

#endif
