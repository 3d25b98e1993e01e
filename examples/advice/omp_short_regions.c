/* A region around the inner loop, where the outer one could have it.
 * before: -O3 -march=native -mprefer-vector-width=512 -fopenmp
 * after:  -O3 -march=native -mprefer-vector-width=512 -fopenmp -DFIXED */
#include "orbit.h"

int main(int argc, char **argv)
{
    long rounds = repeats(argc, argv, 5e5);
    double total = 0;
#ifdef FIXED
#pragma omp parallel for reduction(+ : total)
#endif
    for (long round = 0; round < rounds; round++) {
#ifndef FIXED
#pragma omp parallel for reduction(+ : total)
#endif
        for (int i = 0; i < 4; i++)
            total += orbit(0.05 * i, 30);
    }
    return result(total);
}
