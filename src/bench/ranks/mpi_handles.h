/* MPI's handles in those of ranks.h. They are pointers in Open MPI and integers in MPICH. */
#ifndef HR_BENCH_RANKS_MPI_HANDLES_H
#define HR_BENCH_RANKS_MPI_HANDLES_H

#include "bench/ranks/ranks.h"

#include <mpi.h>

typedef union {
    int64_t handle;
    MPI_Comm communicator;
    MPI_Request request;
} hr_mpi_handle;

static inline MPI_Comm hr_communicator(const hr_ranks *ranks)
{
    return (hr_mpi_handle){ranks->handle}.communicator;
}

#endif
