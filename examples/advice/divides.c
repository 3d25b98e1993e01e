/* A divide by the same number in every trip.
 * before: -O3 -march=native -mprefer-vector-width=512
 * after:  -O3 -march=native -mprefer-vector-width=512 -DFIXED */
#include "example.h"

enum { N = 1024 };

KERNEL void gradient(double *restrict slope, const double *restrict u, double spacing)
{
    for (int i = 0; i < N; i++)
#ifdef FIXED
        slope[i] = (u[i + 8] - u[i]) * (1 / spacing);
#else
        slope[i] = (u[i + 8] - u[i]) / spacing;
#endif
}

int main(int argc, char **argv)
{
    double *u = numbers(N + 8), *slope = numbers(N);
    for (long r = repeats(argc, argv, 4e6); r > 0; r--)
        gradient(slope, u, 0.3);
    return result(slope[0]);
}
