/* A few numbers taken from the heap in every trip.
 * before: -O2
 * after:  -O2 -DFIXED */
#include "example.h"

enum { N = 1024 };

KERNEL void corners_gather(double *corners, const double *x)
{
    for (int k = 0; k < 4; k++)
        corners[k] = x[k];
}

KERNEL void average(double *mean, const double *x)
{
    for (int i = 0; i < N; i++) {
#ifdef FIXED
        double corners[4];
#else
        double *corners = room(4 * sizeof *corners);
#endif
        corners_gather(corners, &x[i]);
        mean[i] = (corners[0] + corners[1] + corners[2] + corners[3]) / 4;
#ifndef FIXED
        free(corners);
#endif
    }
}

int main(int argc, char **argv)
{
    double *x = numbers(N + 3), *mean = numbers(N);
    for (long r = repeats(argc, argv, 2e4); r > 0; r--)
        average(mean, x);
    return result(mean[0]);
}
