#include "bench/nbody/checks.h"

#include "base/sort.h"
#include "bench/loops.h"

#include <math.h>
#include <stdlib.h>

HR_LOOPS_DECLARE(hr_reference_loops, hr_reference_f64);

enum { CACHED_BODIES = 8192, PICTURE_BODIES = 8192 };

/* Where the pulls on a body cancel to less than this, its error is relative to that much. */
static const double least_net_fraction = 1e-3;

static double length(const double vector[3])
{
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

hr_conserved hr_conserved_sum(const hr_bench *bench, const hr_bodies *bodies)
{
    double sums[6] = {0};
#pragma omp parallel for schedule(static) reduction(+ : sums)
    for (size_t i = 0; i < bodies->count; i++) {
        double mass = bodies->mass[i], speed2 = 0;
        for (int k = 0; k < 3; k++) {
            speed2 += bodies->velocity[k][i] * bodies->velocity[k][i];
            sums[2 + k] += mass * bodies->velocity[k][i];
        }
        sums[0] += mass * speed2 / 2;
        sums[1] += mass * bodies->potential[i] / 2;
        sums[5] += mass * sqrt(speed2);
    }
    hr_ranks_allreduce(bench->ranks, sums, HR_LENGTH(sums), HR_SUM);
    return (hr_conserved){sums[0], sums[1], {sums[2], sums[3], sums[4]}, sums[5]};
}

typedef double triple[3];

/* The vectors of `count` bodies, evenly spaced by number, on all ranks. For free(). */
static triple *sample_gather(const hr_bench *bench, const hr_bodies *bodies,
                             double *const vectors[3], size_t count)
{
    triple *sample = hr_allocate(count, sizeof *sample);
    size_t spacing = bench->size / count;
    for (size_t i = 0; i < bodies->count; i++)
        if (bodies->id[i] % spacing == 0 && bodies->id[i] / spacing < count)
            for (int k = 0; k < 3; k++)
                sample[bodies->id[i] / spacing][k] = vectors[k][i];
    hr_ranks_allreduce(bench->ranks, (double *)sample, 3 * count, HR_SUM);
    return sample;
}

static hr_force_errors errors_summarise(double *errors, size_t count)
{
    HR_SORT_ITEMS(error, errors, count, hr_sort_rising(*error));
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += errors[i] * errors[i];
    return (hr_force_errors){count, errors[count / 2], sqrt(squares / (double)count),
                             errors[(99 * count + 99) / 100 - 1], errors[count - 1]};
}

hr_force_errors hr_force_errors_measure(const hr_gravity *gravity, const hr_bodies *bodies,
                                        size_t sample)
{
    const hr_bench *bench = gravity->bench;
    const hr_reference_loops *loops = HR_LOOPS(hr_reference_f64, bench->width);
    size_t count = sample < bench->size ? sample : bench->size;
    triple *places = sample_gather(bench, bodies, bodies->position, count);
    triple *found = sample_gather(bench, bodies, bodies->acceleration, count);
    double(*exact)[4] = hr_allocate(count, sizeof *exact),
    *errors = hr_allocate(count, sizeof *errors);
#pragma omp parallel
    for (size_t first = 0; first < bodies->count; first += CACHED_BODIES) {
        size_t end = first + CACHED_BODIES < bodies->count ? first + CACHED_BODIES : bodies->count;
#pragma omp for schedule(static) nowait
        for (size_t i = 0; i < count; i++)
            loops->add(bodies, first, end, places[i], gravity->softening, exact[i]);
    }
    hr_ranks_allreduce(bench->ranks, (double *)exact, 4 * count, HR_SUM);
    for (size_t i = 0; i < count; i++) {
        for (int k = 0; k < 3; k++)
            found[i][k] -= exact[i][k];
        double miss = length(found[i]),
               size = fmax(length(exact[i]), least_net_fraction * exact[i][3]);
        double error = miss == 0 ? 0 : miss / size;
        errors[i] = isnan(error) ? INFINITY : error;
    }
    hr_force_errors summary = errors_summarise(errors, count);
    free(errors);
    free(exact);
    free(found);
    free(places);
    return summary;
}

void hr_bodies_draw(const hr_bench *bench, const hr_bodies *bodies, hr_bench_report *report)
{
    size_t count = bench->size < PICTURE_BODIES ? bench->size : PICTURE_BODIES;
    triple *places = sample_gather(bench, bodies, bodies->position, count);
    report->picture_title = "The bodies after the last step, seen along z";
    report->picture.count = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite((float)places[i][0]) && isfinite((float)places[i][1]))
            HR_PUSH(report->picture, (hr_bench_dot){(float)places[i][0], (float)places[i][1]});
    free(places);
}
