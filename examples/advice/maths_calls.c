/* A small power left to the maths library.
 * before: -O2 -lm
 * after:  -O2 -lm -DFIXED */
#include "example.h"

#include <math.h>

enum { N = 1024 };

KERNEL void radiate(double *restrict flux, const double *restrict t)
{
    for (int i = 0; i < N; i++)
#ifdef FIXED
        flux[i] = 5.67e-8 * (t[i] * t[i]) * (t[i] * t[i]);
#else
        flux[i] = 5.67e-8 * pow(t[i], 4);
#endif
}

int main(int argc, char **argv)
{
    double *t = numbers(N), *flux = numbers(N);
    for (long r = repeats(argc, argv, 6e4); r > 0; r--)
        radiate(flux, t);
    return result(flux[N - 1]);
}
