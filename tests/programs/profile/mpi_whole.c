/* On 2 ranks. Rank 0 touches 100 MB and has 3 threads; rank 1 touches 200 MB and has 1. Three
 * times, rank 0 sends 4 partitions of 100 doubles. */
#include <mpi.h>
#include <stdlib.h>

int main(void)
{
    static double data[4][100];
    int rank, level;
    MPI_Request request;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int bytes = (rank + 1) * 100000000;
    volatile char *memory = malloc(bytes);
#pragma omp parallel for num_threads(rank == 0 ? 3 : 1)
    for (int i = 0; i < bytes; i += 4096)
        memory[i] = 1;
    if (rank == 0)
        MPI_Psend_init(data, 4, 100, MPI_DOUBLE, 1, 3, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 4, 100, MPI_DOUBLE, 0, 3, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&request);
        for (int partition = 0; rank == 0 && partition < 4; partition++)
            MPI_Pready(partition, request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    return MPI_Finalize();
}
