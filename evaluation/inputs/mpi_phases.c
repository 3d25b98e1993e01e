/* Three phases on two ranks, each with its own loss: reductions that only cost transfer, work in
 * turns, and uneven work between bursts of messages. The argument is the length. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double sum;

static void work(int count)
{
    for (int i = 0; i < count; i++)
        sum = sqrt(sum + i);
}

static void turn_take(int rank)
{
    double token = 0;
    if (rank == 1)
        MPI_Recv(&token, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    work(2000);
    MPI_Send(&token, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Recv(&token, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void burst_exchange(int rank)
{
    double out = 0, in;
    for (int i = 0; i < 1000; i++)
        MPI_Sendrecv(&out, 1, MPI_DOUBLE, 1 - rank, 1, &in, 1, MPI_DOUBLE, 1 - rank, 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank;
    double length = argc > 1 ? atof(argv[1]) : 1, total = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 4e6 * length; i++)
        MPI_Allreduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < 2e5 * length; i++)
        turn_take(rank);
    for (int i = 0; i < 1e3 * length; i++) {
        work(rank == 0 ? 500000 : 200000);
        burst_exchange(rank);
    }
    printf("%g\n", total + sum);
    return MPI_Finalize();
}
