/* Jacobi sweeps on strips of a grid, one a rank, with OpenMP threads in each.
 * Arguments: the sweeps, and the threads of a rank. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 400, COLUMNS = 500 };

static double grids[2][ROWS + 2][COLUMNS];

static void halo_exchange(double (*grid)[COLUMNS], int up, int down)
{
    MPI_Sendrecv(grid[1], COLUMNS, MPI_DOUBLE, up, 0, grid[ROWS + 1], COLUMNS, MPI_DOUBLE, down, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(grid[ROWS], COLUMNS, MPI_DOUBLE, down, 1, grid[0], COLUMNS, MPI_DOUBLE, up, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static double sweep(double (*from)[COLUMNS], double (*to)[COLUMNS], int threads)
{
    double change = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : change)
    for (int i = 1; i <= ROWS; i++) {
        for (int j = 1; j < COLUMNS - 1; j++) {
            to[i][j] =
                0.25 * (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1] + 1);
            change += to[i][j] - from[i][j];
        }
    }
    return change;
}

int main(int argc, char **argv)
{
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double change = 0;
    for (int step = 0; argc == 3 && step < atoi(argv[1]); step++) {
        halo_exchange(grids[step % 2], rank > 0 ? rank - 1 : MPI_PROC_NULL,
                      rank + 1 < size ? rank + 1 : MPI_PROC_NULL);
        change = sweep(grids[step % 2], grids[1 - step % 2], atoi(argv[2]));
        MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    printf("%g\n", change);
    MPI_Finalize();
    return 0;
}
