/* A work array that goes back to the kernel after every step.
 * before: -O3
 * after:  MALLOC_MMAP_THRESHOLD_=4000000000 MALLOC_TRIM_THRESHOLD_=4000000000 -O3 */
#include "example.h"

enum { N = 5 << 20 };

KERNEL void smooth(double *u)
{
    double *work = malloc(N * sizeof *work);
    if (!work)
        abort();
    for (int i = 0; i < N - 1; i++)
        work[i] = 0.5 * (u[i] + u[i + 1]);
    for (int i = 1; i < N - 1; i++)
        u[i] = 0.5 * (work[i - 1] + work[i]);
    free(work);
}

int main(int argc, char **argv)
{
    double *u = numbers(N);
    for (long r = repeats(argc, argv, 25); r > 0; r--)
        smooth(u);
    return result(u[1023]);
}
