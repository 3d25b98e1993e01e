/* The bodies, and what a force method must do. G is 1. A body j pulls a body i with
 * m_j d / (d^2 + softening^2)^(3/2), where d = x_j - x_i, and adds -m_j / (d^2 + softening^2)^(1/2)
 * to its potential. A body does nothing to itself, and with no softening nothing to one at the same
 * place. The state is always kept in double precision; `precision` is that of the interactions.
 *
 * starts.h makes the bodies, simulation.h moves them by the forces of direct.h or tree.h, and
 * checks.h measures the errors. */
#ifndef HR_BENCH_NBODY_NBODY_H
#define HR_BENCH_NBODY_NBODY_H

#include "bench/bench.h"

/* The bodies that one rank owns, which may be none. All values are finite, and masses are not
 * negative. A method may reorder them and move them between ranks, the first four members of a body
 * together. Arrays are from hr_bench_array(). 96 bytes a body. */
typedef struct {
    uint64_t *id; /* from 0, each once among all ranks */
    double *mass, *position[3], *velocity[3];
    double *acceleration[3], *potential;
    size_t count, capacity;
} hr_bodies;

/* Sets the count. It keeps the first bodies, and may move the arrays. */
void hr_bodies_resize(hr_bodies *bodies, size_t count);
void hr_bodies_free(hr_bodies *bodies);

typedef struct hr_devices hr_devices; /* bench/device/device.h */

typedef struct {
    const hr_bench *bench; /* the ranks, threads and vector width; `size` counts all bodies */
    hr_fp_precision precision;
    double softening;
    double theta;              /* the tree's opening angle; NAN asks for its default */
    bool on_cpu;               /* with devices too, the work is split by measured speed */
    const hr_devices *devices; /* this rank's, or NULL */
} hr_gravity;

/* What one evaluation did on this rank. */
typedef struct {
    double interactions;
    double device_interactions; /* the part of those that devices did */
} hr_gravity_work;

/* All ranks call these together, outside parallel regions. Errors are a device's, and are the same
 * on all ranks (hr_ranks_agree). */
typedef struct {
    const char *name;
    size_t default_size, brief_size;

    /* What the method allocates on a rank that owns so many bodies. */
    double (*memory_bytes)(const hr_gravity *gravity, double bodies);

    /* Returns the method's state, or NULL. `gravity` outlives it. */
    void *(*create)(const hr_gravity *gravity, hr_error *error);

    /* Sets each body's acceleration, and its potential if asked. Calls for potentials are not
     * timed. They come first and last, and give the accelerations that the other calls would. */
    bool (*accelerate)(void *state, hr_bodies *bodies, bool potentials, hr_gravity_work *work,
                       hr_error *error);

    /* May be NULL. Adds the method's own figures to the result. */
    void (*describe)(const void *state, hr_bench_result *result);
    void (*destroy)(void *state);
} hr_gravity_method;

extern const hr_gravity_method hr_gravity_direct, hr_gravity_tree;

/* Units in which single precision neither overflows nor loses bodies far from the origin. Compute
 * with (position - centre) * per_length, mass * per_mass and softening * per_length; then multiply
 * accelerations by `acceleration` and potentials by `potential`. The factors are powers of two. */
typedef struct {
    double centre[3], per_length, per_mass;
    double acceleration, potential;
    double reach; /* of the farthest body from the centre, where a typical one is at about 1 */
} hr_gravity_units;

/* The same on all ranks, which call it together. */
hr_gravity_units hr_gravity_units_choose(const hr_gravity *gravity, const hr_bodies *bodies);

#endif
