/* A crew whose members are the ranks of an MPI job. It is built once for each MPI. */
#ifndef HR_PROFILE_PARALLEL_RUN_CREW_MPI_CREW_H
#define HR_PROFILE_PARALLEL_RUN_CREW_MPI_CREW_H

#include "profile/parallel/replay/replay.h"

typedef struct {
    hr_replay_crew (*join)(void);
    void (*leave)(void);
} hr_mpi_crew_module;

extern const hr_mpi_crew_module hr_mpi_crew;

#endif
