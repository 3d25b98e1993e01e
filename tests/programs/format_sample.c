/* The program behind the recordings in tests/data/format-*. */
#include <mpi.h>

enum { ELEMENTS = 1 << 20, STEPS = 500 };

static double data[ELEMENTS];

__attribute__((noinline)) static void scale(double factor)
{
    for (int i = 0; i < ELEMENTS; i++)
        data[i] *= factor;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int step = 0; step < STEPS; step++) {
        scale(argc);
        MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
