/* Rank 1 computes for 2 ms a step before it sends 1,000 doubles; rank 0 only waits for them. */
#include <mpi.h>

enum { STEPS = 20, COUNT = 1000 };

int main(int argc, char **argv)
{
    static double halo[COUNT];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
        double until_s = MPI_Wtime() + 0.002;
#pragma omp parallel for num_threads(2)
        for (int i = 0; i < COUNT; i++)
            halo[i] += i;
        while (rank == 1 && MPI_Wtime() < until_s)
            ;
        if (rank == 1)
            MPI_Send(halo, COUNT, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        else if (rank == 0)
            MPI_Recv(halo, COUNT, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
