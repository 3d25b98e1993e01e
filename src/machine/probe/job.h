/* `headroom machine --full` as the ranks of an MPI job. */
#ifndef HR_MACHINE_PROBE_JOB_H
#define HR_MACHINE_PROBE_JOB_H

#include "base/error.h"
#include "machine/parallel.h"

/* The launcher of the MPI that Headroom was built with, or else one of that kind on PATH. Returns a
 * path to be freed, or NULL. */
char *hr_mpiexec_find(hr_mpi_library mpi);

/* The words that start two unbound ranks on this host, given hr_batch_environment_outside(). */
#define HR_TWO_LOCAL_RANKS(mpiexec) mpiexec, "-host", "localhost:2", "--bind-to", "none", "-n", "2"

/* Each sets the error to what must be installed, and returns false: for a part that was not built,
 * and for a launcher that is not there. HR_MPI_LIBRARIES stands for any. */
bool hr_mpi_unbuilt(hr_mpi_library mpi, hr_error *error);
bool hr_mpiexec_missing(hr_mpi_library mpi, hr_error *error);

/* Whether a launcher started this process as one of two or more ranks. If so, gives the rank and
 * the MPI that goes with that launcher. */
bool hr_probe_job_find(int *rank, hr_mpi_library *mpi);

/* Every rank calls this. Rank 0 gets the times, and from then on may run on all the CPUs that the
 * job has on its node. */
bool hr_probe_job_run(hr_mpi_library mpi, hr_message_times *times, hr_error *error);

#endif
