/* Rank 0 waits for rank 1, through a wrapper. */
#include <mpi.h>

static volatile int calls;

__attribute__((noinline)) static void own_MPI_Barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    calls++;
}

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (double end_s = MPI_Wtime() + 0.3 * rank; MPI_Wtime() < end_s;)
        continue;
    own_MPI_Barrier(); /* waits */
    return MPI_Finalize();
}
