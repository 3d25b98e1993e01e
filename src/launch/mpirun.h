/* The command line of an MPI launcher. */
#ifndef HR_LAUNCH_MPIRUN_H
#define HR_LAUNCH_MPIRUN_H

#include "base/array.h"
#include "base/error.h"

typedef HR_ARRAY(char *) hr_words; /* borrowed */

/* Whether this word names mpirun, mpiexec, srun or their like. */
bool hr_mpirun_is(const char *word);

/* The command with `prefix` put before each program that it starts, and then a NULL. `*program` is
 * the first of those. The caller frees result->items either way. */
bool hr_mpirun_rewrite(char *const *command, hr_words prefix, hr_words *result,
                       const char **program, hr_error *error);

/* Only that first program; NULL on failure. */
const char *hr_mpirun_first_program(char *const *command, hr_error *error);

/* The word to run for a program that a launcher would start, for free(). Launchers look in the
 * working folder too. */
char *hr_mpirun_program(const char *word);

#endif
