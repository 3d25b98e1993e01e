/* A dynamic schedule that hands out one short iteration at a time.
 * before: -O3 -march=native -mprefer-vector-width=512 -fopenmp
 * after:  -O3 -march=native -mprefer-vector-width=512 -fopenmp -DFIXED */
#include "example.h"

int main(int argc, char **argv)
{
    long count = repeats(argc, argv, 3e7);
    double total = 0;
#ifdef FIXED
#pragma omp parallel for reduction(+ : total) schedule(dynamic, 256)
#else
#pragma omp parallel for reduction(+ : total) schedule(dynamic)
#endif
    for (long i = 0; i < count; i++)
        total += scrambled((uint64_t)i);
    return result(total);
}
