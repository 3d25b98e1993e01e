#include "wire/mpi_events.h"

/* Making a persistent request does nothing yet. */
#define ACTION(arguments, action)                                                                  \
    (HR_MPI_OTHER + !__builtin_strchr(arguments, 'z') * ((action)-HR_MPI_OTHER))

const hr_mpi_call_info hr_mpi_calls[HR_MPI_CALLS] = {
#define HR_CALL(name, fortran, action, arguments)                                                  \
    {"MPI_" #name, arguments, ACTION(arguments, HR_MPI_##action)},
#include "wire/mpi_calls.h"
#undef HR_CALL
};
