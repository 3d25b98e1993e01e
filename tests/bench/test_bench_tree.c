/* The tree's forces and potentials against a plain sum, in every build of its loops. */
#include "bench/loops.h"
#include "bench/nbody/nbody.h"

#include <math.h>
#include <omp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum { CHECKED = 300 };

/* Sets x, y, z and the mass of body i, which start out random in (0, 1). */
typedef void shape(size_t i, double body[4]);

typedef struct {
    shape *shape;
    size_t count;
    double softening, theta;
    hr_fp_precision precision;
    hr_width width;
    int threads;
} scene;

typedef struct {
    double force, potential; /* the largest errors, over the sums of the terms' sizes */
    double interactions, checksum;
} outcome;

static void bodies_make(const scene *asked, hr_bodies *bodies)
{
    unsigned short seed[3] = {1, 2, 3};
    hr_bodies_resize(bodies, asked->count);
    for (size_t i = 0; i < asked->count; i++) {
        double body[4];
        for (int k = 0; k < 4; k++)
            body[k] = erand48(seed);
        if (asked->shape)
            asked->shape(i, body);
        bodies->id[i] = i;
        bodies->mass[i] = body[3];
        for (int k = 0; k < 3; k++) {
            bodies->position[k][i] = body[k];
            bodies->velocity[k][i] = body[k] + (double)i;
        }
    }
}

static double worse(double so_far, double miss, double size)
{
    return miss == 0 ? so_far : isfinite(miss / size) ? fmax(so_far, miss / size) : INFINITY;
}

static void body_check(const hr_bodies *bodies, size_t i, double softening, outcome *found)
{
    double force[3] = {0}, size = 0, potential = 0, miss = 0;
    for (size_t j = 0; j < bodies->count; j++) {
        double d[3], d2 = 0;
        for (int k = 0; k < 3; k++) {
            d[k] = bodies->position[k][j] - bodies->position[k][i];
            d2 += d[k] * d[k];
        }
        double r = sqrt(d2 + softening * softening);
        if (j == i || r == 0)
            continue;
        for (int k = 0; k < 3; k++)
            force[k] += bodies->mass[j] * d[k] / (r * r * r);
        size += bodies->mass[j] * sqrt(d2) / (r * r * r);
        potential -= bodies->mass[j] / r;
    }
    for (int k = 0; k < 3; k++) {
        miss = hypot(miss, bodies->acceleration[k][i] - force[k]);
        assert_true(bodies->velocity[k][i] == bodies->position[k][i] + (double)bodies->id[i]);
    }
    found->force = worse(found->force, miss, size);
    found->potential = worse(found->potential, fabs(bodies->potential[i] - potential), -potential);
}

static outcome evaluate(scene asked)
{
    hr_ranks ranks = hr_ranks_start();
    hr_bench bench = {.ranks = &ranks, .size = asked.count, .width = asked.width};
    bench.threads = asked.threads ? asked.threads : 1;
    omp_set_num_threads(bench.threads);
    hr_gravity gravity = {&bench, asked.precision, asked.softening, asked.theta, .on_cpu = true};
    hr_bodies bodies = {0};
    hr_gravity_work work;
    hr_error error;
    bodies_make(&asked, &bodies);
    void *state = hr_gravity_tree.create(&gravity, &error);
    assert_true(hr_gravity_tree.accelerate(state, &bodies, true, &work, &error));
    outcome found = {.interactions = work.interactions / (double)asked.count};
    double untimed = 0;
    for (size_t i = 0; i < bodies.count; i++) {
        if (bodies.id[i] < (asked.count > 10000 ? CHECKED / 10 : CHECKED))
            body_check(&bodies, i, asked.softening, &found);
        untimed += fabs(bodies.acceleration[0][i]);
    }
    assert_true(hr_gravity_tree.accelerate(state, &bodies, false, &work, &error));
    for (size_t i = 0; i < bodies.count; i++)
        found.checksum += fabs(bodies.acceleration[0][i]);
    assert_true(isfinite(untimed) && found.checksum == untimed);
    hr_gravity_tree.destroy(state);
    hr_bodies_free(&bodies);
    return found;
}

static void assert_within(const char *name, scene asked, double limit)
{
    outcome found = evaluate(asked);
    if (!(found.force <= limit && found.potential <= limit))
        fail_msg("%s, %zu bodies, softening %g, theta %g, precision %d, width %d: %g and %g", name,
                 asked.count, asked.softening, asked.theta, asked.precision, asked.width,
                 found.force, found.potential);
}

static void clustered(size_t i, double body[4])
{
    double scale = pow(0.4, (double)(i % 7));
    for (int k = 0; k < 3; k++)
        body[k] = (body[k] - 0.3) * scale;
}

static void one_place(size_t i, double body[4])
{
    (void)i;
    body[0] = body[1] = body[2] = 0.1;
}

/* Of many bodies, of a few tens, and of two. */
static void piles(size_t i, double body[4])
{
    if (i % 4 == 0 || i % 25 == 1 || i == 2 || i == 3)
        body[0] = body[1] = body[2] = i % 4 == 0 ? 0.3 : i % 25 == 1 ? 0.6 : 0.7;
}

static void mostly_massless(size_t i, double body[4])
{
    body[3] = i % 100 == 1;
}

static void massless(size_t i, double body[4])
{
    (void)i;
    body[3] = 0;
}

static void outlier(size_t i, double body[4])
{
    for (int k = 0; k < 3; k++)
        body[k] = i == 0 ? 1e12 : body[k] - 0.9;
}

static void remote_outliers(size_t i, double body[4])
{
    if (i < 2)
        body[i] = i ? -1e30 : 1e15;
}

static void far_from_the_origin(size_t i, double body[4])
{
    body[0] += i % 2 ? 1e9 : 2e9;
}

static void line(size_t i, double body[4])
{
    (void)i;
    body[1] = body[2] = 0;
}

static void tight_pairs(size_t i, double body[4])
{
    if (i < 2)
        body[0] = body[1] = body[2] = 0.4 + 1e-9 * (double)i;
}

static void in_metres_and_kilograms(size_t i, double body[4])
{
    (void)i;
    for (int k = 0; k < 4; k++)
        body[k] *= k < 3 ? 1e21 : 1e40;
}

static void test_each_build_converges_to_the_plain_sum(void **state)
{
    (void)state;
    for (hr_width width = 0; width <= hr_loops_widest(); width++)
        for (hr_fp_precision precision = 0; precision <= HR_FP_F32; precision++) {
            scene asked = {clustered, 2000, 1e-3, 0, precision, width, 1};
            assert_within("exact", asked, precision == HR_FP_F32 ? 1e-4 : 1e-13);
            asked.theta = 0.5;
            assert_within("wide", asked, 5e-3);
            asked.theta = 0.125; /* errors fall with its third power or faster */
            assert_within("narrow", asked, 5e-3 / 64 + (precision == HR_FP_F32 ? 1e-4 : 0));
        }
}

static void test_awkward_bodies(void **state)
{
    (void)state;
#define NAMED(shape)                                                                               \
    {                                                                                              \
#shape, shape                                                                              \
    }
    static const struct {
        const char *name;
        shape *shape;
    } shapes[] = {NAMED(one_place),
                  NAMED(piles),
                  NAMED(mostly_massless),
                  NAMED(massless),
                  NAMED(outlier),
                  NAMED(remote_outliers),
                  NAMED(line),
                  NAMED(far_from_the_origin),
                  NAMED(tight_pairs),
                  NAMED(in_metres_and_kilograms)};
    static const size_t counts[] = {1, 2, 10, 17, 65, 300, 1000};
    for (size_t s = 0; s < HR_LENGTH(shapes); s++)
        for (size_t c = 0; c < HR_LENGTH(counts); c++)
            for (int way = 0; way < 4; way++) {
                scene asked = {shapes[s].shape,
                               counts[c],
                               way / 2 ? 0.01 : 0,
                               0.3,
                               way % 2 ? HR_FP_F32 : HR_FP_F64,
                               hr_loops_widest(),
                               1};
                if (asked.shape == remote_outliers) /* as the simulation chooses */
                    asked.precision = HR_FP_F64;
                assert_within(shapes[s].name, asked, 5e-3);
            }
}

static void test_threads_change_no_bit(void **state)
{
    (void)state;
    scene asked = {clustered, 8000, 1e-3, 0.6, HR_FP_F32, hr_loops_widest(), 1};
    double alone = evaluate(asked).checksum;
    asked.threads = 3;
    assert_true(evaluate(asked).checksum == alone);
}

/* Eight times the bodies in a cube give the same cells, one level further down. */
static void test_a_body_costs_little_more_among_more(void **state)
{
    (void)state;
    scene asked = {NULL, 16000, 1e-3, 0.6, HR_FP_F32, hr_loops_widest(), 1};
    double few = evaluate(asked).interactions;
    asked.count *= 8;
    assert_true(evaluate(asked).interactions < few * log(128000) / log(16000));
    asked.shape = one_place;
    assert_true(evaluate(asked).interactions == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_build_converges_to_the_plain_sum),
        cmocka_unit_test(test_awkward_bodies),
        cmocka_unit_test(test_threads_change_no_bit),
        cmocka_unit_test(test_a_body_costs_little_more_among_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
