/* Times cheap MPI calls within one process, where nothing hides what is added to them.
 * Prints each pattern's nanoseconds a call: the median of its batches. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 101, PASSES = 2000 };

static double out[8], in[8];

static void exchange(void)
{
    MPI_Request requests[2];
    MPI_Irecv(in, 8, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 8, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
}

static void blocking(void)
{
    MPI_Request request;
    MPI_Irecv(in, 8, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &request);
    MPI_Send(out, 8, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void reduction(void)
{
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void polling(void)
{
    int found;
    MPI_Iprobe(0, 2, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static const struct {
    const char *name;
    void (*pass)(void);
    int calls;
} patterns[] = {{"exchange", exchange, 3},
                {"blocking", blocking, 3},
                {"reduction", reduction, 1},
                {"polling", polling, 1}};

static int by_value(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (size_t p = 0; p < sizeof patterns / sizeof *patterns; p++) {
        double times_s[BATCHES];
        for (int batch = 0; batch < BATCHES; batch++) {
            double start_s = MPI_Wtime();
            for (int i = 0; i < PASSES; i++)
                patterns[p].pass();
            times_s[batch] = MPI_Wtime() - start_s;
        }
        qsort(times_s, BATCHES, sizeof *times_s, by_value);
        printf("ns %s %.1f\n", patterns[p].name,
               times_s[BATCHES / 2] * 1e9 / PASSES / patterns[p].calls);
    }
    MPI_Finalize();
    return 0;
}
