/* Each rank sends 100,000 bytes to the one half way round the ring, and 1,000 to the next. It then
 * says where it ran. */
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static void shift(int rank, int ranks, int distance, int bytes)
{
    static char out[100000], in[100000];
    MPI_Sendrecv(out, bytes, MPI_BYTE, (rank + distance) % ranks, 0, in, bytes, MPI_BYTE,
                 (rank + ranks - distance) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    shift(rank, ranks, ranks / 2, 100000);
    shift(rank, ranks, 1, 1000);
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    printf("%d %s %d\n", rank, host, sched_getcpu());
    return MPI_Finalize();
}
