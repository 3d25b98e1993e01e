/* Arrays that one thread fills and all threads use.
 * before: -O3 -march=native -mprefer-vector-width=512 -fopenmp
 * after:  -O3 -march=native -mprefer-vector-width=512 -fopenmp -DFIXED */
#include "example.h"

enum { N = 1 << 26 };

int main(int argc, char **argv)
{
    double *u = room(N * sizeof *u);
#ifdef FIXED
#pragma omp parallel for schedule(static)
#endif
    for (int i = 0; i < N; i++)
        u[i] = 1;
    for (long r = repeats(argc, argv, 30); r > 0; r--) {
#pragma omp parallel for schedule(static)
        for (int i = 0; i < N; i++)
            u[i] = 0.5 * u[i] + 1;
    }
    return result(u[N - 1]);
}
