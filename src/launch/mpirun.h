/* The command line of an MPI launcher. */
#ifndef HR_LAUNCH_MPIRUN_H
#define HR_LAUNCH_MPIRUN_H

#include "base/array.h"
#include "base/error.h"

typedef HR_ARRAY(char *) hr_words; /* borrowed */

/* How many of a command's first words name a launcher: 1 for mpirun, mpiexec, srun and their like,
 * 2 for `flux run`, and otherwise 0. */
size_t hr_mpirun_words(char *const *command);

static inline bool hr_mpirun_is(char *const *command)
{
    return hr_mpirun_words(command) > 0;
}

typedef enum {
    HR_MPIRUN_OPENMPI,
    HR_MPIRUN_MPICH,
    HR_MPIRUN_INTEL,
    HR_MPIRUN_SLURM,
    HR_MPIRUN_PALS,
    HR_MPIRUN_FLUX,
    HR_MPIRUN_UNKNOWN
} hr_mpirun_kind;

/* Whose launcher a command's first word leads to, through PATH and any links. */
hr_mpirun_kind hr_mpirun_kind_of(const char *word);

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
