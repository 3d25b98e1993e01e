/* A matrix product by the reference BLAS, in the folder where Debian keeps it.
 * before: LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu/blas -O2 -lblas
 * after:  OPENBLAS_NUM_THREADS=1 -O2 -lopenblas */
#include "example.h"

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

int main(int argc, char **argv)
{
    const int n = 400;
    const double one = 1, zero = 0;
    const size_t size = (size_t)n * (size_t)n;
    double *a = numbers(size), *b = numbers(size), *c = numbers(size);
    for (long r = repeats(argc, argv, 25); r > 0; r--)
        dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &zero, c, &n);
    return result(c[0]);
}
