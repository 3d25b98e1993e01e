/* Arrays that start 16 bytes into a cache line, as malloc may leave them.
 * before: -O3 -march=native -mprefer-vector-width=512
 * after:  -O3 -march=native -mprefer-vector-width=512 -DFIXED */
#include "example.h"

enum { N = 1600 };

#ifdef FIXED
enum { OFFSET = 0 };
#else
enum { OFFSET = 2 };
#endif

KERNEL void triad(double *restrict a, const double *restrict b, const double *restrict c)
{
    for (int i = 0; i < N; i++)
        a[i] += b[i] * c[i];
}

int main(int argc, char **argv)
{
    double *a = numbers(3 * N + OFFSET) + OFFSET;
    for (int i = 0; i < 3 * N; i++)
        a[i] = i;
    for (long r = repeats(argc, argv, 4e6); r > 0; r--)
        triad(a, a + N, a + 2L * N);
    return result(a[1]);
}
