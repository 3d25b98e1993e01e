/* One product of square matrices by the system's BLAS. The argument is their order. */
#include "cases.h"

#include <cblas.h>

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    int n = (int)strtol(argv[1], NULL, 10);
    size_t size = (size_t)n * (size_t)n;
    double *a = malloc(3 * size * sizeof *a);
    CHECK(a);
    for (size_t i = 0; i < 3 * size; i++)
        a[i] = 2;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, a + size, n, 0,
                a + 2 * size, n);
    CHECK(a[3 * size - 1] == 4 * n);
    free(a);
    return 0;
}
