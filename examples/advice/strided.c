/* A matrix walked down its columns.
 * before: -O2
 * after:  -O2 -DFIXED */
#include "example.h"

KERNEL void add(double *restrict a, const double *restrict b, long n)
{
    for (long outer = 0; outer < n; outer++)
        for (long inner = 0; inner < n; inner++)
#ifdef FIXED
            a[outer * n + inner] += b[outer * n + inner];
#else
            a[inner * n + outer] += b[inner * n + outer];
#endif
}

int main(int argc, char **argv)
{
    enum { N = 2048 };
    double *a = numbers((size_t)N * N), *b = numbers((size_t)N * N);
    for (long r = repeats(argc, argv, 15); r > 0; r--)
        add(a, b, N);
    return result(a[N - 1]);
}
