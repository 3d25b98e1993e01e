/* A nest of 100 x 1000 trips with 2 FLOPs each, called as often as the argument says. */
#include <stdlib.h>

double values[1000];

__attribute__((noinline)) static void relax(int sweeps, int n)
{
    for (int sweep = 0; sweep < sweeps; sweep++) { /* outer */
        for (int i = 0; i < n; i++) {              /* inner */
            values[i] = 0.5 * values[i] + 1.0;
        }
    }
}

int main(int argc, char **argv)
{
    volatile int sweeps = 100, n = 1000;
    for (long call = argc > 1 ? strtol(argv[1], NULL, 10) : 1; call > 0; call--)
        relax(sweeps, n);
    return 0;
}
