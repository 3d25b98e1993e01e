/* Particles in no order, each reading the field in its cell.
 * before: -O2
 * after:  -O2 -DFIXED */
#include "example.h"

enum { CELLS = 1 << 23, PARTICLES = 1 << 22 };

KERNEL void kick(float *restrict v, const double *field, const uint32_t *cell)
{
    for (int i = 0; i < PARTICLES; i++)
        v[i] += (float)field[cell[i]];
}

int main(int argc, char **argv)
{
    double *field = numbers(CELLS), total = 0;
    uint32_t *cell = room(PARTICLES * sizeof *cell);
    float *v = room(PARTICLES * sizeof *v);
    for (uint32_t i = 0; i < PARTICLES; i++) {
#ifdef FIXED
        cell[i] = 2 * i;
#else
        cell[i] = 2 * ((i ^ i >> 11) * 2654435761U % PARTICLES); /* the same cells, shuffled */
#endif
        v[i] = 0;
    }
    for (long r = repeats(argc, argv, 30); r > 0; r--)
        kick(v, field, cell);
    for (int i = 0; i < PARTICLES; i++)
        total += v[i];
    return result(total);
}
