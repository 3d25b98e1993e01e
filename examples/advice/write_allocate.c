/* A copy that reads each line before it overwrites it, against a step in place.
 * before: -O3 -march=native -mprefer-vector-width=512
 * after:  -O3 -march=native -mprefer-vector-width=512 -DFIXED */
#include "example.h"

enum { N = 1 << 23 };

KERNEL void decay(double *next, const double *now)
{
    for (int i = 0; i < N; i++)
        next[i] = 0.999 * now[i];
}

int main(int argc, char **argv)
{
    double *now = numbers(N), *next = numbers(N);
    for (long r = repeats(argc, argv, 150); r > 0; r--) {
#ifdef FIXED
        next = now;
#endif
        decay(next, now);
        double *old = now;
        now = next;
        next = old;
    }
    return result(now[N - 1]);
}
