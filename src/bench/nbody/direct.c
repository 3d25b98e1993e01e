/* The direct sum. Each rank's bodies are a block, and copies of the blocks pass round a ring while
 * the last one is computed. On cores each pair is computed once: a block goes half way round, and
 * the reactions on it are sent straight home. With devices it goes all the way. */
#include "bench/nbody/direct.h"

#include "bench/device/roofs.h"
#include "bench/loops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

HR_LOOPS_DECLARE(hr_direct_loops, hr_direct_f64);
HR_LOOPS_DECLARE(hr_direct_loops, hr_direct_f32);

enum { BLOCK_IN, BLOCK_OUT, REACTIONS_IN, REACTIONS_OUT, TRANSFERS };
enum { TAG_BLOCK = 1, TAG_REACTIONS, THREADED_BODIES = 4096 };
enum { DEVICE_FLOPS = 19 }; /* of an interaction in direct.cl, where real_rsqrt() counts one */

/* The least softening, whose inverse cube is still finite. It is far below rounding. */
static const double guards[] = {[HR_FP_F64] = 0x1p-300, [HR_FP_F32] = 0x1p-38};

typedef struct {
    const hr_gravity *gravity;
    const hr_ranks *ranks;
    hr_direct_job job;
    hr_direct_team *team; /* NULL without devices */
    size_t *counts;       /* by rank */
    size_t stride;
    void *own, *visitors[2];
    double *sums, *reactions[2], *returned;
    hr_transfer transfers[TRANSFERS];
} direct;

static size_t grains_filled(size_t count)
{
    return count + -count % HR_DIRECT_GRAIN;
}

static void *direct_create(const hr_gravity *gravity, hr_error *error)
{
    (void)error;
    direct *self = hr_allocate(1, sizeof *self);
    hr_width width = gravity->bench->width;
    self->gravity = gravity;
    self->ranks = gravity->bench->ranks;
    self->job =
        (hr_direct_job){.loops = gravity->precision == HR_FP_F64 ? HR_LOOPS(hr_direct_f64, width)
                                                                 : HR_LOOPS(hr_direct_f32, width),
                        .transfers = self->transfers,
                        .transfer_count = TRANSFERS};
    self->team = gravity->devices ? hr_direct_team_create(gravity) : NULL;
    return self;
}

/* Bodies stay on their ranks, so this is done once. */
static void blocks_allocate(direct *self, size_t count)
{
    self->counts = hr_allocate((size_t)self->ranks->count, sizeof *self->counts);
    hr_ranks_allgather(self->ranks, &count, self->counts, sizeof count);
    /* An odd number of grains keeps the rows out of each other's cache sets. */
    self->stride = grains_filled((size_t)hr_ranks_reduced(self->ranks, (double)count, HR_MAX)) |
                   HR_DIRECT_GRAIN;
    size_t values = HR_DIRECT_ROWS * self->stride,
           ring_values = self->ranks->count > 1 ? values : 0;
    self->own = hr_bench_array(values, self->job.loops->real_bytes);
    self->sums = hr_bench_array(values, sizeof(double));
    self->returned = hr_bench_array(ring_values, sizeof(double));
    for (int k = 0; k < 2; k++) {
        self->visitors[k] = hr_bench_array(ring_values, self->job.loops->real_bytes);
        self->reactions[k] = hr_bench_array(ring_values, sizeof(double));
    }
}

static void block_fill(direct *self, const hr_bodies *bodies, const hr_gravity_units *units)
{
    const hr_direct_loops *loops = self->job.loops;
#pragma omp parallel for if (bodies->count > THREADED_BODIES)
    for (size_t k = 0; k < HR_DIRECT_ROWS; k++) {
        loops->row_fill((char *)self->own + k * self->stride * loops->real_bytes,
                        k < 3 ? bodies->position[k] : bodies->mass, bodies->count,
                        k < 3 ? units->centre[k] : 0, k < 3 ? units->per_length : units->per_mass);
        memset(self->sums + k * self->stride, 0, self->stride * sizeof(double));
    }
}

static int neighbour(const direct *self, int ahead)
{
    return (self->ranks->rank + ahead + self->ranks->count) % self->ranks->count;
}

/* The block of the rank so many places ahead, which is here at that step. */
static hr_direct_range block_at(const direct *self, int step)
{
    return (hr_direct_range){.rows = step ? self->visitors[step % 2] : self->own,
                             .sums = step ? self->reactions[step % 2] : self->sums,
                             .stride = self->stride,
                             .end = grains_filled(self->counts[neighbour(self, step)])};
}

static void block_pass(direct *self, int step)
{
    size_t bytes = HR_DIRECT_ROWS * self->stride * self->job.loops->real_bytes;
    hr_ranks_receive(self->ranks, self->visitors[(step + 1) % 2], bytes, neighbour(self, 1),
                     TAG_BLOCK, &self->transfers[BLOCK_IN]);
    hr_ranks_send(self->ranks, block_at(self, step).rows, bytes, neighbour(self, -1), TAG_BLOCK,
                  &self->transfers[BLOCK_OUT]);
}

static size_t sum_values(const direct *self)
{
    return (3U + self->job.law.potentials) * self->stride;
}

static void reactions_collect(direct *self)
{
    hr_transfers_wait(self->transfers + REACTIONS_IN, 2);
    size_t values = sum_values(self);
#pragma omp parallel for simd schedule(static) if (parallel : self->stride > THREADED_BODIES)
    for (size_t i = 0; i < values; i++)
        self->sums[i] += self->returned[i];
}

static void visitor_meet(direct *self, int step)
{
    hr_direct_range own = block_at(self, 0), visitor = block_at(self, step);
    size_t bytes = sum_values(self) * sizeof(double);
    memset(visitor.sums, 0, bytes);
    /* Ranks that face each other across the ring both hold this pair of blocks, and halve it. */
    if (2 * step == self->ranks->count && self->ranks->rank < step)
        visitor.end = grains_filled(visitor.end / 2);
    else if (2 * step == self->ranks->count)
        own.first = grains_filled(own.end / 2);
    hr_direct_mutual_add(&self->job, own, visitor);
    if (step > 1)
        reactions_collect(self);
    hr_ranks_receive(self->ranks, self->returned, bytes, neighbour(self, -step), TAG_REACTIONS,
                     &self->transfers[REACTIONS_IN]);
    hr_ranks_send(self->ranks, visitor.sums, bytes, neighbour(self, step), TAG_REACTIONS,
                  &self->transfers[REACTIONS_OUT]);
}

static bool ring_turn(direct *self, hr_gravity_work *work, hr_error *error)
{
    int last = self->team ? self->ranks->count - 1 : self->ranks->count / 2;
    hr_direct_range own = block_at(self, 0);
    bool ok = true;
    for (int step = 0; step <= last; step++) {
        if (step < last)
            block_pass(self, step);
        double fraction = 0;
        if (self->team)
            ok = ok && hr_direct_team_add(self->team, &self->job, own, block_at(self, step),
                                          &fraction, error);
        else if (step)
            visitor_meet(self, step);
        else
            hr_direct_mutual_add(&self->job, own, own);
        work->device_interactions += fraction * (double)self->counts[self->ranks->rank] *
                                     (double)self->counts[neighbour(self, step)];
        hr_transfers_wait(self->transfers + BLOCK_IN, 2);
    }
    if (self->team)
        return hr_ranks_agree(self->ranks, ok, error);
    if (last)
        reactions_collect(self);
    return true;
}

static bool direct_accelerate(void *state, hr_bodies *bodies, bool potentials,
                              hr_gravity_work *work, hr_error *error)
{
    direct *self = state;
    if (!self->counts)
        blocks_allocate(self, bodies->count);
    hr_gravity_units units = hr_gravity_units_choose(self->gravity, bodies);
    double softening = self->gravity->softening * units.per_length;
    self->job.law = (hr_direct_law){pow(fmax(softening, guards[self->gravity->precision]), 2),
                                    softening > 0, potentials};
    block_fill(self, bodies, &units);
    *work = (hr_gravity_work){(double)bodies->count * (double)self->gravity->bench->size, 0};
    if (!ring_turn(self, work, error))
        return false;
#pragma omp parallel if (bodies->count > THREADED_BODIES)
    for (size_t k = 0; k < 3U + potentials; k++) {
        double *to = k < 3 ? bodies->acceleration[k] : bodies->potential;
        double factor = k < 3 ? units.acceleration : units.potential;
#pragma omp for simd schedule(static) nowait
        for (size_t i = 0; i < bodies->count; i++)
            to[i] = factor * self->sums[k * self->stride + i];
    }
    return true;
}

/* The roof is by the FLOPs that the loops need, which are fewer than the convention's 22. */
static void direct_describe(const void *state, hr_bench_result *result)
{
    const direct *self = state;
    const hr_gravity *gravity = self->gravity;
    double flops = self->team ? DEVICE_FLOPS : self->job.loops->pair_flops / 2, device_peak = 0;
    hr_bench_roof_compute(gravity->bench, result, gravity->precision);
    if (self->team) {
        HR_EACH (device, *gravity->devices)
            device_peak += hr_device_peak_measure(device, gravity->precision);
        device_peak = hr_ranks_reduced(self->ranks, device_peak, HR_SUM);
        hr_bench_figure_add(result, "device_peak_flops_per_s", "device peak", "FLOP/s",
                            device_peak);
        bool apart = gravity->on_cpu && !gravity->devices->items[0].is_cpu;
        result->roof = device_peak + (apart ? result->roof : 0);
    }
    result->roof /= flops;
    hr_bench_figure_add(result, "useful_flops_per_s", "useful", "FLOP/s",
                        flops * result->interactions_per_s);
}

static void direct_destroy(void *state)
{
    direct *self = state;
    void *arrays[] = {self->own,         self->sums,         self->returned,    self->visitors[0],
                      self->visitors[1], self->reactions[0], self->reactions[1]};
    for (size_t i = 0; i < HR_LENGTH(arrays); i++)
        hr_bench_array_free(arrays[i]);
    hr_direct_team_free(self->team);
    free(self->counts);
    free(self);
}

static double direct_memory_bytes(const hr_gravity *gravity, double bodies)
{
    double real_bytes = gravity->precision == HR_FP_F64 ? 8 : 4;
    return bodies * HR_DIRECT_ROWS *
           (gravity->bench->ranks->count > 1 ? 4 * real_bytes + 32 : 2 * real_bytes + 8);
}

const hr_gravity_method hr_gravity_direct = {.name = "direct",
                                             .default_size = 32768,
                                             .brief_size = 32768,
                                             .memory_bytes = direct_memory_bytes,
                                             .create = direct_create,
                                             .accelerate = direct_accelerate,
                                             .describe = direct_describe,
                                             .destroy = direct_destroy};
