/* The direct sum that evaluation/tree.py measures its peers' errors against. */
#include <math.h>
#include <stddef.h>

void exact_force(size_t count, const double *masses, const double *positions, double softening,
                 size_t target, double acceleration[3])
{
    const double *at = positions + 3 * target;
    double x = 0, y = 0, z = 0;
    for (size_t j = 0; j < count; j++) {
        double dx = positions[3 * j] - at[0], dy = positions[3 * j + 1] - at[1];
        double dz = positions[3 * j + 2] - at[2];
        double r2 = dx * dx + dy * dy + dz * dz + softening * softening;
        double strength = masses[j] / (r2 * sqrt(r2));
        x += strength * dx;
        y += strength * dy;
        z += strength * dz;
    }
    acceleration[0] = x;
    acceleration[1] = y;
    acceleration[2] = z;
}
