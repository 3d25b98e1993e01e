#include "trace/mpi_events.h"

#define IS_PERSISTENT(arguments) (__builtin_strchr(arguments, 'z') != 0)

const hr_mpi_call_info hr_mpi_calls[HR_MPI_CALLS] = {
#define HR_CALL(name, fortran, action, arguments)                                                  \
    {"MPI_" #name, arguments, IS_PERSISTENT(arguments) ? HR_MPI_OTHER : HR_MPI_##action},
#include "trace/mpi_calls.h"
#undef HR_CALL
};
