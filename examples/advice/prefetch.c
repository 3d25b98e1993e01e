/* Look-ups in a large table, with much arithmetic between them.
 * before: -O2
 * after:  -O2 -DFIXED */
#include "example.h"

enum { TABLE = 1 << 24, LOOKUPS = 1 << 18, AHEAD = 16 };

KERNEL void react(double *restrict rate, const double *table, const uint32_t *entry)
{
    for (int i = 0; i < LOOKUPS; i++) {
#ifdef FIXED
        __builtin_prefetch(&table[entry[i + AHEAD]]);
#endif
        double t = table[entry[i]], a = 1, b = 2, c = 3, d = 4;
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++) {
            a = a * t + 0.1;
            b = b * t + 0.2;
            c = c * t + 0.3;
            d = d * t + 0.4;
        }
        rate[i] = a * b + c * d;
    }
}

int main(int argc, char **argv)
{
    double *table = numbers(TABLE), *rate = numbers(LOOKUPS);
    uint32_t *entry = room((16L * LOOKUPS + AHEAD) * sizeof *entry);
    for (uint32_t i = 0; i < 16 * LOOKUPS + AHEAD; i++)
        entry[i] = scrambled(i) % TABLE;
    for (long r = repeats(argc, argv, 40); r > 0; r--)
        react(rate, table, entry + r % 16 * LOOKUPS);
    return result(rate[0]);
}
