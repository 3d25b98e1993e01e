#include "bench/nbody/nbody.h"

#include <string.h>

enum { REAL_ARRAYS = 11 };

static void *array_grow(void *old, size_t kept, size_t capacity)
{
    void *array = hr_bench_array_untouched(capacity, sizeof(double));
    if (old)
        memcpy(array, old, kept * sizeof(double));
    hr_bench_array_free(old);
    return array;
}

static double **array_at(hr_bodies *bodies, int index)
{
    double **triples[] = {bodies->position, bodies->velocity, bodies->acceleration};
    if (index < 9)
        return &triples[index / 3][index % 3];
    return index == 9 ? &bodies->mass : &bodies->potential;
}

void hr_bodies_resize(hr_bodies *bodies, size_t count)
{
    if (count > bodies->capacity || !bodies->id) {
        /* Room that is never touched costs no memory. */
        bodies->capacity = count + count / 8 + 64;
        bodies->id = array_grow(bodies->id, bodies->count, bodies->capacity);
        for (int k = 0; k < REAL_ARRAYS; k++)
            *array_at(bodies, k) =
                array_grow(*array_at(bodies, k), bodies->count, bodies->capacity);
    }
    bodies->count = count;
}

void hr_bodies_free(hr_bodies *bodies)
{
    hr_bench_array_free(bodies->id);
    for (int k = 0; k < REAL_ARRAYS; k++)
        hr_bench_array_free(*array_at(bodies, k));
    *bodies = (hr_bodies){0};
}
