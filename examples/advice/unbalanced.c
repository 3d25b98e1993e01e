/* A polynomial summed power by power, against Horner's rule.
 * before: -O3 -march=native -mprefer-vector-width=512
 * after:  -O3 -march=native -mprefer-vector-width=512 -DFIXED */
#include "example.h"

enum { N = 1024, DEGREE = 16 };

KERNEL void evaluate(double *restrict y, const double *restrict x, const double *restrict c)
{
    for (int i = 0; i < N; i++) {
#ifdef FIXED
        double sum = c[DEGREE];
#pragma GCC unroll 16
        for (int k = DEGREE - 1; k >= 0; k--)
            sum = sum * x[i] + c[k];
#else
        double sum = c[0], power = 1;
#pragma GCC unroll 16
        for (int k = 1; k <= DEGREE; k++) {
            power *= x[i];
            sum += c[k] * power;
        }
#endif
        y[i] = sum;
    }
}

int main(int argc, char **argv)
{
    double *x = numbers(N), *y = numbers(N), *c = numbers(DEGREE + 1);
    for (long r = repeats(argc, argv, 1e6); r > 0; r--)
        evaluate(y, x, c);
    return result(y[N - 1]);
}
