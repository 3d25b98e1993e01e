/* Stands for the reader's program in the manual's commands. It takes any arguments, and uses MPI
 * if a launcher started it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BODIES = 2048, STEPS = 20000 };

static double pulls[BODIES];

__attribute__((noinline)) static void forces(double *part, int count)
{
    for (int step = 0; step < STEPS; step++)
#pragma omp simd
        for (int i = 0; i < count; i++)
            part[i] = 0.5 * part[i] + 1;
}

int main(int argc, char **argv)
{
    int launched = getenv("PMIX_RANK") != NULL;
    if (launched)
        MPI_Init(&argc, &argv);
#pragma omp parallel for
    for (size_t part = 0; part < 2; part++)
        forces(pulls + part * BODIES / 2, BODIES / 2);
    if (launched) {
        int rank, ranks;
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
        MPI_Sendrecv_replace(pulls, BODIES, MPI_DOUBLE, (rank + 1) % ranks, 0,
                             (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Finalize();
    }
    printf("Loop time of %g\n", pulls[0] / 100);
    return 0;
}
