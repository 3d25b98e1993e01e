/* An inner loop over three components, whose number the compiler is not told.
 * before: -O2
 * after:  -O2 -DFIXED */
#include "example.h"

enum { N = 512 };

KERNEL void drift(double *restrict x, const double *restrict v, int stride, int components)
{
#ifdef FIXED
    components = 3;
#endif
    for (long i = 0; i < N; i++)
#ifdef FIXED
#pragma GCC unroll 3
#endif
        for (int k = 0; k < components; k++)
            x[i * stride + k] += 0.001 * v[i * stride + k];
}

int main(int argc, char **argv)
{
    double *x = numbers(4L * N), *v = numbers(4L * N);
    for (long r = repeats(argc, argv, 6e5); r > 0; r--)
        drift(x, v, 4, 3);
    return result(x[2]);
}
