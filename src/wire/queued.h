/* How long a rank was off its CPU. */
#ifndef HR_WIRE_QUEUED_H
#define HR_WIRE_QUEUED_H

#include "wire/mpi_events.h"

/* A tally of the thread that calls MPI_Init. Its sums are nanoseconds, and 0 where the kernel does
 * not tell. */
enum { HR_TALLY_QUEUED = HR_MPI_INIT };
enum {
    HR_QUEUED_AT_INIT, /* ready to run with no CPU, since that thread began */
    HR_QUEUED_AT_FINALIZE,
    HR_QUEUED_FOR_LAUNCHER, /* off its CPU in MPI_Init and MPI_Finalize */
};

#endif
