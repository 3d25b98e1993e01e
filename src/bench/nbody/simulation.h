/* Bodies moved by kick-drift-kick leapfrog. All ranks call these together. */
#ifndef HR_BENCH_NBODY_SIMULATION_H
#define HR_BENCH_NBODY_SIMULATION_H

#include "bench/files/bodies_file.h"
#include "bench/nbody/nbody.h"

typedef struct {
    hr_gravity gravity;
    const hr_gravity_method *method;
    void *forces; /* the method's state */
    hr_bodies bodies;
    hr_bodies_state clock;

    /* Of the steps so far, on this rank. */
    hr_gravity_work work;
    double time_s;
} hr_simulation;

/* Sets the accelerations, and perhaps the potentials, outside the timed work. */
bool hr_simulation_evaluate(hr_simulation *self, bool potentials, hr_error *error);

/* The accelerations must be current, and are left so. */
bool hr_simulation_step(hr_simulation *self, hr_error *error);

#endif
