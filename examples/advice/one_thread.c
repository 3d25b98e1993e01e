/* An OpenMP program left on one thread.
 * before: OMP_NUM_THREADS=1 -O3 -march=native -mprefer-vector-width=512 -fopenmp
 * after:  -O3 -march=native -mprefer-vector-width=512 -fopenmp */
#include "orbit.h"

enum { N = 1 << 14 };

int main(int argc, char **argv)
{
    long steps = repeats(argc, argv, 3e4);
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < N; i++)
        total += orbit(0.2 * i / N, steps);
    return result(total);
}
