/* Rank 0 has all the work, and shares it evenly among its threads. The work is sleep, so that a
 * busy machine hardly changes it. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    int rank, level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double start_s = MPI_Wtime();
#pragma omp parallel for
    for (int piece = 0; piece < 2; piece++)
        usleep(rank ? 0 : 150000);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("took %f\n", MPI_Wtime() - start_s);
    return MPI_Finalize();
}
