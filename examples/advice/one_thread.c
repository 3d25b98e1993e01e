/* An OpenMP program left on one thread.
 * before: OMP_NUM_THREADS=1 -O3 -march=native -mprefer-vector-width=512 -fopenmp
 * after:  -O3 -march=native -mprefer-vector-width=512 -fopenmp */
#include "example.h"

enum { N = 1 << 14, WAYS = 64 };

/* Iterates many quadratic maps side by side, at the peak. */
KERNEL double orbit(double c, long steps)
{
    double x[WAYS], sum = 0;
    for (int k = 0; k < WAYS; k++)
        x[k] = k / 256.0;
    while (steps--)
        for (int k = 0; k < WAYS; k++)
            x[k] = x[k] * x[k] + c;
    for (int k = 0; k < WAYS; k++)
        sum += x[k];
    return sum;
}

int main(int argc, char **argv)
{
    long steps = repeats(argc, argv, 3e4);
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < N; i++)
        total += orbit(0.2 * i / N, steps);
    return result(total);
}
