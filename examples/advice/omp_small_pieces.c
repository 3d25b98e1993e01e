/* A dynamic schedule that hands out one short iteration at a time.
 * before: -O3 -march=native -mprefer-vector-width=512 -fopenmp
 * after:  -O3 -march=native -mprefer-vector-width=512 -fopenmp -DFIXED */
#include "orbit.h"

int main(int argc, char **argv)
{
    long count = repeats(argc, argv, 1e7);
    double total = 0;
#ifdef FIXED
#pragma omp parallel for reduction(+ : total) schedule(dynamic, 256)
#else
#pragma omp parallel for reduction(+ : total) schedule(dynamic)
#endif
    for (long i = 0; i < count; i++)
        total += orbit(0.2, 2);
    return result(total);
}
