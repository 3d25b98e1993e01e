/* Spends its time on one line, whose FLOPs are known, two calls deep. */
#include <stdio.h>

enum { TRIPS = 1000, CALLS = 40000 };

#ifndef RELAX_NAME
#define RELAX_NAME "relax"
#endif

double relax(double x) __asm__(RELAX_NAME);

__attribute__((noinline)) double relax(double x)
{
    for (int i = 0; i < TRIPS; i++)
        x = x * 0.5 + 1; /* hot: </script><img src=x onerror="alert(1)"> &amp; */
    return x;
}

__attribute__((noinline)) double sweep(double x)
{
    for (int i = 0; i < CALLS; i++)
        x = relax(x) + 1;
    return x;
}

int main(int argc, char **argv)
{
    (void)argv;
    printf("%g\n", sweep(argc));
    return 0;
}
