/* Stores that read each line before they overwrite it, against streaming stores.
 * before: -O3
 * after:  -O3 -DFIXED */
#include "example.h"

#include <emmintrin.h>

enum { N = 1 << 23 };

KERNEL void decay(double *restrict next, const double *restrict now)
{
#ifdef FIXED
    for (int i = 0; i < N; i += 2)
        _mm_stream_pd(&next[i], 0.999 * _mm_load_pd(&now[i]));
    _mm_sfence();
#else
    for (int i = 0; i < N; i++)
        next[i] = 0.999 * now[i];
#endif
}

int main(int argc, char **argv)
{
    double *now = numbers(N), *next = numbers(N);
    for (long r = repeats(argc, argv, 80); r > 0; r--) {
        decay(next, now);
        decay(now, next);
    }
    return result(now[N - 1]);
}
