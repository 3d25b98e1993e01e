/* Work that runs at the peak, for the examples on threads. */
#ifndef ORBIT_H
#define ORBIT_H

#include "example.h"

enum { WAYS = 64 };

/* Iterates many quadratic maps side by side, at the peak. */
KERNEL static double orbit(double c, long steps)
{
    double x[WAYS], sum = 0;
    for (int k = 0; k < WAYS; k++)
        x[k] = k / 256.0;
    while (steps--)
        for (int k = 0; k < WAYS; k++)
            x[k] = x[k] * x[k] + c;
    for (int k = 0; k < WAYS; k++)
        sum += x[k];
    return sum;
}

#endif
