/* A linked list that lies scattered in memory.
 * before: -O2
 * after:  -O2 -DFIXED */
#include "example.h"

enum { N = 1 << 20 };

typedef struct body {
    struct body *next;
    double mass, position[3], velocity[3];
} body;

KERNEL double total_mass(const body *bodies)
{
    double mass = 0;
#ifdef FIXED
    for (const body *b = bodies; b < bodies + N; b++)
#else
    for (const body *b = bodies; b; b = b->next)
#endif
        mass += b->mass;
    return mass;
}

int main(int argc, char **argv)
{
    body *bodies = room(N * sizeof *bodies);
    for (uint32_t i = 0; i < N; i++) {
        uint32_t next = (1664525 * i + 1013904223) % N; /* it visits all, and ends at 0 */
        bodies[i] = (body){.next = next ? &bodies[next] : NULL, .mass = 1 + i % 3};
    }
    double mass = 0;
    for (long r = repeats(argc, argv, 3); r > 0; r--)
        mass += total_mass(bodies);
    return result(mass);
}
