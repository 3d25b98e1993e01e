/* A loop that was left out when the program got its OpenMP.
 * before: -O3 -march=native -mprefer-vector-width=512 -fopenmp
 * after:  -O3 -march=native -mprefer-vector-width=512 -fopenmp -DFIXED */
#include "orbit.h"

int main(int argc, char **argv)
{
    long steps = repeats(argc, argv, 2e5);
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < 1024; i++)
        total += orbit(1e-4 * i, steps);
#ifdef FIXED
#pragma omp parallel for reduction(+ : total)
#endif
    for (int i = 0; i < 2048; i++)
        total += orbit(-1e-4 * i, steps);
    return result(total);
}
