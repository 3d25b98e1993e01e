/* The benchmarks are a program of their own (see bench/), in a build for each MPI. */
#include "base/memory.h"
#include "base/string_list.h"
#include "cli/cli.h"
#include "machine/probe/job.h"
#include "platform/companion.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *mpi_named(char **argv)
{
    for (; *argv; argv++) {
        if (strncmp(*argv, "--mpi=", 6) == 0)
            return *argv + 6;
        if (strcmp(*argv, "--mpi") == 0)
            return argv[1] ? argv[1] : "";
    }
    return "";
}

int hr_cmd_bench(int argc, char **argv)
{
    (void)argc;
    int rank;
    hr_mpi_library mpi;
    bool launched = hr_probe_job_find(&rank, &mpi);
    hr_mpi_library named = hr_string_place(mpi_named(argv), hr_mpi_library_names, HR_MPI_LIBRARIES);
    mpi = named < HR_MPI_LIBRARIES ? named : mpi;
    char *name = launched ? hr_string_format("headroom-bench-%s", hr_mpi_library_names[mpi])
                          : hr_string_copy("headroom-bench");
    char *path = hr_companion_find(name);
    hr_error error;
    if (path) {
        execv(path, argv);
        hr_error_set(&error, "cannot run %s: %s", path, strerror(errno));
    } else if (launched) {
        hr_mpi_unbuilt(mpi, &error);
    } else {
        hr_error_set(&error, "%s is missing; install Headroom again", name);
    }
    free(path);
    free(name);
    return hr_cli_fail(&error);
}
