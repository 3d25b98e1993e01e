/* The bodies as a structure of arrays, for the rungs from the second on. */
#include "ladder.h"

/* Rows a power of two apart would compete for the same cache sets. */
enum { ROW = N + 144 };

struct {
    _Alignas(64) float x[ROW], y[ROW], z[ROW], mass[ROW], ax[ROW], ay[ROW], az[ROW];
} b;

static void body_set(int i, const float position[3], float mass)
{
    b.x[i] = position[0];
    b.y[i] = position[1];
    b.z[i] = position[2];
    b.mass[i] = mass;
}

static float acceleration_x(int i)
{
    return b.ax[i];
}
