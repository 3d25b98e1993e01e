#include "cli/bench/launch.h"

#include "base/words.h"
#include "machine/probe/job.h"
#include "platform/batch.h"
#include "platform/companion.h"
#include "platform/rank.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NULL unless both the program and its launcher are there. */
static char *program_find(hr_mpi_library mpi, bool *built, char **mpiexec)
{
    char *name = hr_string_format("headroom-bench-%s", hr_mpi_library_names[mpi]);
    char *path = hr_companion_find(name);
    free(name);
    *built |= path != NULL;
    if (path && (*mpiexec = hr_mpiexec_find(mpi)))
        return path;
    free(path);
    return NULL;
}

static bool launcher_become(const hr_bench_request *asked, char **argv, hr_error *error)
{
    hr_mpi_library mpi = asked->mpi;
    /* Open MPI starts for root only if it is told to. */
    if (mpi == HR_MPI_LIBRARIES)
        mpi = geteuid() || getenv("OMPI_ALLOW_RUN_AS_ROOT") ? HR_LIBRARY_OPENMPI : HR_LIBRARY_MPICH;
    bool built = false;
    char *mpiexec, *program = program_find(mpi, &built, &mpiexec);
    if (!program && asked->mpi == HR_MPI_LIBRARIES)
        program = program_find(mpi = HR_LIBRARY_OPENMPI + HR_LIBRARY_MPICH - mpi, &built, &mpiexec);
    if (!program)
        return (built ? hr_mpiexec_missing : hr_mpi_unbuilt)(asked->mpi, error);
    const char *start[] = {HR_TWO_LOCAL_RANKS(mpiexec), program};
    HR_ARRAY(const char *) words = {0};
    HR_APPEND(words, start, HR_LENGTH(start));
    while (*argv++)
        HR_PUSH(words, *argv);
    fprintf(
        stderr,
        "headroom: starting two ranks here with %s; for other nodes, put mpirun or srun first\n",
        hr_mpi_library_names[mpi]);
    char **environment = hr_batch_environment_outside();
    execve(start[0], (char *const *)words.items, environment);
    hr_error_set(error, "cannot run %s: %s", start[0], strerror(errno));
    free(environment);
    free(words.items);
    free(mpiexec);
    free(program);
    return false;
}

/* The words after the program's name, each with its NUL. */
typedef HR_ARRAY(char) command_line;

static hr_label line_show(command_line line)
{
    enum { SHOWN_COLUMNS = 100 };
    for (size_t i = 0; i + 1 < line.count; i++)
        if (!line.items[i])
            line.items[i] = ' ';
    return hr_label_of(line.items, SHOWN_COLUMNS);
}

bool hr_bench_launch_agree(const hr_ranks *ranks, char **argv, hr_error *error)
{
    command_line own = {0}, first = {0};
    HR_APPEND(own, "bench", sizeof "bench");
    while (*++argv)
        HR_APPEND(own, *argv, strlen(*argv) + 1);
    size_t count = own.count;
    hr_ranks_broadcast(ranks, &count, sizeof count, 0);
    HR_RESERVE(first, count);
    first.count = count;
    if (ranks->rank == 0)
        memcpy(first.items, own.items, count);
    hr_ranks_broadcast(ranks, first.items, count, 0);
    bool same = own.count == count && memcmp(own.items, first.items, count) == 0;
    if (!same)
        hr_error_set(error,
                     "rank 0 was given \"%s\", but rank %d \"%s\"; give all ranks the same "
                     "benchmark and options",
                     line_show(first).text, ranks->rank, line_show(own).text);
    free(own.items);
    free(first.items);
    return hr_ranks_agree(ranks, same, error);
}

bool hr_bench_launch_settle(const hr_bench_request *asked, int ranks, char **argv, hr_error *error)
{
    hr_rank place;
    bool launched = hr_rank_find(&place);
    if (launched && place.size > 1 && ranks == 1)
        return hr_fail(error,
                       "this MPI sees only one of the %u ranks, so the launcher is not its own; "
                       "start the job with its mpiexec, or choose another with --mpi",
                       place.size);
    const hr_benchmark *benchmark = asked->entries.items[0].benchmark;
    if (asked->suite || ranks >= benchmark->least_ranks)
        return true;
    if (launched)
        return hr_fail(error, "%s needs %d ranks or more; give the launcher -n %d", benchmark->name,
                       benchmark->least_ranks, benchmark->least_ranks);
    return launcher_become(asked, argv, error);
}
