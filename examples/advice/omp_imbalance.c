/* A loop whose later iterations take longer, split into equal halves.
 * before: -O3 -march=native -mprefer-vector-width=512 -fopenmp
 * after:  -O3 -march=native -mprefer-vector-width=512 -fopenmp -DFIXED */
#include "orbit.h"

int main(int argc, char **argv)
{
    long steps = repeats(argc, argv, 80);
    double total = 0;
#ifdef FIXED
#pragma omp parallel for reduction(+ : total) schedule(dynamic)
#else
#pragma omp parallel for reduction(+ : total) schedule(static)
#endif
    for (long i = 0; i < 4096; i++)
        total += orbit(0.2, steps * i);
    return result(total);
}
