/* The fourth rung: blocks that stay in L1, in which each pair is computed once. The fifth is the
 * same with -fopenmp. */
#include "arrays.h"

#include <string.h>

enum { BLOCK = 1024, BLOCKS = N / BLOCK };

/* Within one block the loop meets each pair twice, so there it leaves out the reaction. */
static void blocks_meet(int first_i, int first_j)
{
    for (int i = first_i; i < first_i + BLOCK; i++) {
        float x = b.x[i], y = b.y[i], z = b.z[i], mass = first_i == first_j ? 0 : b.mass[i];
        float ax = 0, ay = 0, az = 0;
        for (int j = first_j; j < first_j + BLOCK; j++) {
            float dx = b.x[j] - x, dy = b.y[j] - y, dz = b.z[j] - z;
            float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + SOFTENING2);
            float cube = inverse * inverse * inverse, pull = b.mass[j] * cube, push = mass * cube;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
            b.ax[j] -= push * dx;
            b.ay[j] -= push * dy;
            b.az[j] -= push * dz;
        }
        b.ax[i] += ax;
        b.ay[i] += ay;
        b.az[i] += az;
    }
}

/* In a round each block has one partner, so no two threads write to the same one. */
__attribute__((noinline)) static void accelerate(void)
{
    memset(b.ax, 0, sizeof b.ax);
    memset(b.ay, 0, sizeof b.ay);
    memset(b.az, 0, sizeof b.az);
    for (int round = 0; round < BLOCKS; round++) {
#pragma omp parallel for schedule(dynamic)
        for (int i = 0; i < BLOCKS; i++) {
            int j = (round + BLOCKS - i) % BLOCKS;
            if (i <= j)
                blocks_meet(i * BLOCK, j * BLOCK);
        }
    }
}
