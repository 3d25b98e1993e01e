/* A function of one line that cannot be inlined, as if it were in another file.
 * before: -O3
 * after:  -O3 -DFIXED */
#include "example.h"

enum { N = 1024 };

#ifdef FIXED
static inline
#else
KERNEL
#endif
    double
    pressure(double density, double energy)
{
    return (0.4 + 0.01 * density * (1 + density)) * density * energy - 0.1 * energy * energy;
}

KERNEL void update(double *restrict p, const double *density, const double *energy)
{
    for (int i = 0; i < N; i++)
        p[i] = pressure(density[i], energy[i]);
}

int main(int argc, char **argv)
{
    double *p = numbers(N), *density = numbers(N), *energy = numbers(N);
    for (long r = repeats(argc, argv, 4e5); r > 0; r--)
        update(p, density, energy);
    return result(p[N - 1]);
}
