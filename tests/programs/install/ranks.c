/* Each rank does 2e8 FLOPs, and calls MPI_Allreduce ten times. */
#include <mpi.h>
#include <stdio.h>

__attribute__((noinline)) static double relax(double value)
{
    for (int i = 0; i < 10000000; i++)
        value = value * 0.75 + 1;
    return value;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double value = argc;
    for (int step = 0; step < 10; step++) {
        value = relax(value);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    printf("%g\n", value);
    MPI_Finalize();
    return 0;
}
