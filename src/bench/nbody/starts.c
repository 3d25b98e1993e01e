#include "bench/nbody/starts.h"

#include "base/numbers/noise.h"

#include <math.h>

const char *const hr_start_names[HR_STARTS] = {"plummer", "uniform", "galaxies"};

/* Above 0 and below 1. */
static double fraction_next(uint64_t *state)
{
    return ((double)(hr_noise_next(state) >> 12) + 0.5) * 0x1p-52;
}

static void direction_draw(uint64_t *state, double length, double vector[3])
{
    double z = 2 * fraction_next(state) - 1, angle = 2 * M_PI * fraction_next(state);
    vector[0] = length * sqrt(1 - z * z) * cos(angle);
    vector[1] = length * sqrt(1 - z * z) * sin(angle);
    vector[2] = length * z;
}

/* Aarseth, Henon and Wielen's recipe (1974), without the outermost thousandth of the mass. */
static hr_particle sphere_draw(uint64_t *state, double mass, double scale)
{
    double radius = 1 / sqrt(pow(0.999 * fraction_next(state), -2.0 / 3) - 1), q;
    do
        q = fraction_next(state);
    while (0.1 * fraction_next(state) > q * q * pow(1 - q * q, 3.5));
    hr_particle body;
    direction_draw(state, scale * radius, body.position);
    direction_draw(state, q * sqrt(2 * mass / scale / hypot(1, radius)), body.velocity);
    return body;
}

/* The energy is -1/4. */
static hr_particle plummer_draw(uint64_t *state)
{
    return sphere_draw(state, 1, 3 * M_PI / 16);
}

static hr_particle uniform_draw(uint64_t *state)
{
    hr_particle body = {0};
    direction_draw(state, cbrt(fraction_next(state)), body.position);
    return body;
}

/* Kuzmin's disc, whose pull in its plane is that of a Plummer sphere of the same scale. */
static hr_particle disc_draw(uint64_t *state, double mass, double scale)
{
    double radius = scale * sqrt(pow(1 - 0.85 * fraction_next(state), -2) - 1);
    double speed = radius * sqrt(mass / pow(hypot(radius, scale), 3));
    double angle = 2 * M_PI * fraction_next(state);
    double height = 0.05 * scale * atanh(2 * fraction_next(state) - 1);
    return (hr_particle){.position = {radius * cos(angle), radius * sin(angle), height},
                         .velocity = {-speed * sin(angle), speed * cos(angle), 0}};
}

/* Two galaxies, each half disc and half sphere, 4 apart on a parabola that passes within 0.5. */
static hr_particle galaxies_draw(uint64_t *state)
{
    static const double scale = 0.25, apart = 4, closest = 0.5;
    double side = fraction_next(state) < 0.5 ? 1 : -1, tilt = side > 0 ? 0 : M_PI / 3;
    hr_particle body = (fraction_next(state) < 0.5 ? disc_draw : sphere_draw)(state, 0.5, scale);
    double *vectors[] = {body.position, body.velocity};
    for (int k = 0; k < 2; k++) {
        double y = vectors[k][1], z = vectors[k][2];
        vectors[k][1] = y * cos(tilt) - z * sin(tilt);
        vectors[k][2] = y * sin(tilt) + z * cos(tilt);
    }
    double across = sqrt(2 * closest) / apart;
    body.position[0] += side * apart / 2;
    body.velocity[0] -= side * sqrt(2 / apart - across * across) / 2;
    body.velocity[1] += side * across / 2;
    return body;
}

static hr_particle (*const draws[HR_STARTS])(uint64_t *) = {plummer_draw, uniform_draw,
                                                            galaxies_draw};

void hr_bodies_set(hr_bodies *bodies, size_t index, uint64_t id, const hr_particle *body)
{
    bodies->id[index] = id;
    bodies->mass[index] = body->mass;
    for (int k = 0; k < 3; k++) {
        bodies->position[k][index] = body->position[k];
        bodies->velocity[k][index] = body->velocity[k];
    }
}

static void mean_remove(const hr_bench *bench, double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    double mean = hr_ranks_reduced(bench->ranks, sum, HR_SUM) / (double)bench->size;
    for (size_t i = 0; i < count; i++)
        values[i] -= mean;
}

void hr_start_make(const hr_bench *bench, hr_start start, uint64_t seed, hr_bodies *bodies)
{
    size_t rank = (size_t)bench->ranks->rank, ranks = (size_t)bench->ranks->count;
    size_t first = bench->size * rank / ranks;
    hr_bodies_resize(bodies, bench->size * (rank + 1) / ranks - first);
    uint64_t key = hr_noise_next(&seed);
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < bodies->count; i++) {
        uint64_t number = key + first + i, state = hr_noise_next(&number);
        hr_particle body = draws[start](&state);
        body.mass = 1 / (double)bench->size;
        hr_bodies_set(bodies, i, first + i, &body);
    }
    for (int k = 0; k < 3; k++) {
        mean_remove(bench, bodies->position[k], bodies->count);
        mean_remove(bench, bodies->velocity[k], bodies->count);
    }
}
