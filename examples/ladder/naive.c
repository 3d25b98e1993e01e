/* The first rung: an array of structures, and the formula as a textbook has it. */
#include "ladder.h"

struct body {
    float x, y, z, mass, ax, ay, az;
} bodies[N];

static void body_set(int i, const float position[3], float mass)
{
    bodies[i] = (struct body){.x = position[0], .y = position[1], .z = position[2], .mass = mass};
}

static float acceleration_x(int i)
{
    return bodies[i].ax;
}

__attribute__((noinline)) static void accelerate(void)
{
    for (struct body *p = bodies; p < bodies + N; p++) {
        p->ax = p->ay = p->az = 0;
        for (const struct body *q = bodies; q < bodies + N; q++) {
            float dx = q->x - p->x, dy = q->y - p->y, dz = q->z - p->z;
            float r = sqrtf(dx * dx + dy * dy + dz * dz + SOFTENING2);
            p->ax += q->mass * dx / (r * r * r);
            p->ay += q->mass * dy / (r * r * r);
            p->az += q->mass * dz / (r * r * r);
        }
    }
}
