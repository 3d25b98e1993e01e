/* How long a rank was ready to run and had no CPU, as the kernel's scheduler counts it. */
#ifndef HR_WIRE_QUEUED_H
#define HR_WIRE_QUEUED_H

#include "wire/mpi_events.h"

/* A tally of the thread that calls MPI_Init. Its sums are nanoseconds since that thread began, and
 * are 0 where the kernel does not tell. */
enum { HR_TALLY_QUEUED = HR_MPI_INIT };
enum { HR_QUEUED_AT_INIT, HR_QUEUED_AT_FINALIZE };

#endif
