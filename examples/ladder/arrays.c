/* The second rung: a structure of arrays, and one division. The third is the same, vectorised. */
#include "arrays.h"

__attribute__((noinline)) static void accelerate(void)
{
    for (int i = 0; i < N; i++) {
        float ax = 0, ay = 0, az = 0;
        for (int j = 0; j < N; j++) {
            float dx = b.x[j] - b.x[i], dy = b.y[j] - b.y[i], dz = b.z[j] - b.z[i];
            float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + SOFTENING2);
            float pull = b.mass[j] * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        b.ax[i] = ax;
        b.ay[i] = ay;
        b.az[i] = az;
    }
}
