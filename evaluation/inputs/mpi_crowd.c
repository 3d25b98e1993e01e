/* Each rank has many requests open at once, or many communicators.
 *
 * Usage: mpi_crowd requests|communicators COUNT */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

/* The messages come in the opposite order to their receives. */
static void requests_open(int count, int rank)
{
    MPI_Request *requests = calloc(2 * (size_t)count, sizeof(MPI_Request));
    int *values = calloc((size_t)count, sizeof *values);
    for (int i = 0; i < count; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, rank ^ 1, i, MPI_COMM_WORLD, &requests[i]);
    for (int i = count; i-- > 0;)
        MPI_Isend(&count, 1, MPI_INT, rank ^ 1, i, MPI_COMM_WORLD, &requests[count + i]);
    for (int i = 0; i < 2 * count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    free(values);
    free(requests);
}

static void communicators_use(int count)
{
    for (int i = 0; i < count; i++) {
        MPI_Comm copy;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        MPI_Barrier(copy);
        MPI_Comm_free(&copy);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int rank, count = (int)strtol(argv[2], NULL, 10);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "requests") == 0)
        requests_open(count, rank);
    else
        communicators_use(count);
    return MPI_Finalize();
}
