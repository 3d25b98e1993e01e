/* Many more threads than CPUs.
 * before: OMP_NUM_THREADS=512 -O3 -march=native -mprefer-vector-width=512 -fopenmp
 * after:  -O3 -march=native -mprefer-vector-width=512 -fopenmp */
#include "orbit.h"

int main(int argc, char **argv)
{
    long rounds = repeats(argc, argv, 150);
    double total = 0;
    for (long round = 0; round < rounds; round++) {
#pragma omp parallel for reduction(+ : total)
        for (int i = 0; i < 64; i++)
            total += orbit(1e-3 * i, 2000);
    }
    return result(total);
}
