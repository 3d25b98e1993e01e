/* Loops whose FLOPs can be counted on paper: see hand_counts.py. The argument is the rounds. */
#include "cases.h"

#include <math.h>

enum { N = 1003 }; /* no multiple of a vector, so that remainder loops run */

OPAQUE static void triad(int n, double *restrict a, const double *b, const double *c, double s)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        a[i] = b[i] + s * c[i];
}

OPAQUE static void stencil(int n, float *restrict a, const float *b)
{
    for (int i = 1; i < n - 1; i++)
        a[i] = 0.3F * (b[i - 1] + b[i + 1]) - b[i];
}

OPAQUE static void normalise(int n, double *restrict a, const double *b, const double *c)
{
    for (int i = 0; i < n; i++)
        a[i] = b[i] / sqrt(b[i] * b[i] + c[i] * c[i]);
}

OPAQUE static double dot(int n, const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

int main(int argc, char **argv)
{
    static double a[N], b[N], c[N];
    static float x[N], y[N];
    static volatile int n = N;
    static volatile double result;
    for (int i = 0; i < N; i++) {
        b[i] = i + 1;
        c[i] = N - i;
        y[i] = (float)i;
    }
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 0; round > 0; round--) {
        triad(n, a, b, c, 3);
        stencil(n, x, y);
        normalise(n, a, b, c);
        result = dot(n, a, b);
    }
    printf("%ld %ld\n", (long)result, (long)x[N / 2]);
    return 0;
}
