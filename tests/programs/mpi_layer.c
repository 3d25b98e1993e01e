/* A user's own profiling layer, for LD_PRELOAD. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int MPI_Barrier(MPI_Comm communicator)
{
    puts("layer");
#ifdef BY_DLSYM
    return ((int (*)(MPI_Comm))dlsym(RTLD_NEXT, "PMPI_Barrier"))(communicator);
#else
    return PMPI_Barrier(communicator);
#endif
}
