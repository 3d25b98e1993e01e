/* On 2 ranks. A set-up of many short calls, each rank by itself; then the ranks take turns. Each
 * prints the seconds that it was in MPI_Recv before the other sent. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void)
{
    int rank;
    double sent_s = 0, waiting_s = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 200000; i++)
        MPI_Allreduce(MPI_IN_PLACE, &sent_s, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int turn = 0; turn < 40; turn++) {
        double start_s = now_s();
        if (turn % 2 == rank) {
            nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
            sent_s = now_s();
            MPI_Send(&sent_s, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(&sent_s, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            waiting_s += sent_s > start_s ? sent_s - start_s : 0;
        }
    }
    printf("%f\n", waiting_s);
    return MPI_Finalize();
}
