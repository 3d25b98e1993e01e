/* A user's own profiling layer, for LD_PRELOAD. */
#include <mpi.h>
#include <stdio.h>

int MPI_Barrier(MPI_Comm communicator)
{
    puts("layer");
    return PMPI_Barrier(communicator);
}
