/* Two short library calls a trip, each through the PLT: the worst case for a code cache. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    long trips = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    double sum = 0;
    for (long i = 0; i < trips; i++) {
        double x = 0.5 + (double)(i & 1023) * 0.01;
        sum += exp(-x) + log(x);
    }
    printf("%.17g\n", sum);
    return 0;
}
