/* A plug-in, built with several values of FLOPS so that each lays different code at one offset. */
#include "cases.h"

#ifndef FLOPS
#define FLOPS 1
#endif

double plugin_step(double tally)
{
#pragma GCC unroll 8
    for (int i = 0; i < FLOPS; i++)
        tally = flop(tally);
    return tally;
}
