/* Work inside a critical section, which only the sum needs.
 * before: -O3 -march=native -mprefer-vector-width=512 -fopenmp
 * after:  -O3 -march=native -mprefer-vector-width=512 -fopenmp -DFIXED */
#include "orbit.h"

int main(int argc, char **argv)
{
    long steps = repeats(argc, argv, 2.5e5);
    double total = 0;
#pragma omp parallel for
    for (int i = 0; i < 2048; i++) {
#ifdef FIXED
        double part = orbit(1e-4 * i, steps);
#pragma omp critical
        total += part;
#else
#pragma omp critical
        total += orbit(1e-4 * i, steps);
#endif
    }
    return result(total);
}
