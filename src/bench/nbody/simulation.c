#include "bench/nbody/simulation.h"

#include "base/clock.h"

#include <math.h>

enum { THREADED_BODIES = 4096 };

/* A kick, and then a drift unless that is 0. Returns whether all bodies are still in range. */
static bool bodies_advance(hr_bodies *bodies, double kick, double drift)
{
    double escaped = 0;
#pragma omp parallel reduction(+ : escaped) if (bodies->count > THREADED_BODIES)
    for (int k = 0; k < 3; k++) {
        hr_bench_part part = hr_bench_part_own(bodies->count, 8);
        double *x = bodies->position[k] + part.first, *v = bodies->velocity[k] + part.first;
        const double *a = bodies->acceleration[k] + part.first;
#pragma omp simd
        for (size_t i = 0; i < part.count; i++)
            v[i] += kick * a[i];
        size_t moved = drift != 0 ? part.count : 0;
#pragma omp simd reduction(+ : escaped)
        for (size_t i = 0; i < moved; i++) {
            x[i] += drift * v[i];
            escaped += islessequal(fabs(x[i]), HR_BODIES_LARGEST) ? 0.0 : 1.0;
        }
    }
    return escaped == 0;
}

bool hr_simulation_evaluate(hr_simulation *self, bool potentials, hr_error *error)
{
    return self->method->accelerate(self->forces, &self->bodies, potentials, &(hr_gravity_work){0},
                                    error);
}

bool hr_simulation_step(hr_simulation *self, hr_error *error)
{
    double start_s = hr_clock_s(), dt = self->clock.dt;
    bool in_range = bodies_advance(&self->bodies, dt / 2, dt);
    if (hr_ranks_reduced(self->gravity.bench->ranks, !in_range, HR_MAX) > 0)
        return hr_fail(error,
                       "in step %.0f a body left the range of the numbers; use a smaller "
                       "--dt, more --softening or --precision double",
                       self->clock.step + 1);
    hr_gravity_work work = {0};
    if (!self->method->accelerate(self->forces, &self->bodies, false, &work, error))
        return false;
    bodies_advance(&self->bodies, dt / 2, 0);
    self->clock.step++;
    self->clock.time += dt;
    self->work.interactions += work.interactions;
    self->work.device_interactions += work.device_interactions;
    self->time_s += hr_clock_s() - start_s;
    return true;
}
