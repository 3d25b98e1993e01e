/* The direct sum's targets, divided among devices and cores. */
#include "base/clock.h"
#include "bench/device/device.h"
#include "bench/nbody/direct.h"

#include <math.h>
#include <stdlib.h>

extern const char hr_direct_cl[];

enum { TILE = 256, GROUPS_A_UNIT = 16, MOST_SLICES = 64 };

/* A device or, where that is NULL, the cores. */
typedef struct {
    const hr_device *device;
    double speed; /* interactions a second, or 0 until it is measured */
    size_t runs;  /* the first includes a driver's compiling, and is not timed */
    hr_direct_range targets;
    double busy_s;

    size_t lanes, group;
    hr_device_kernel *kernels[2], *adder; /* without and with potentials */
    hr_device_buffer own, visitor, sums;
    HR_ARRAY(char) fetched;
} worker;

struct hr_direct_team {
    HR_ARRAY(worker) workers; /* the cores are last, so that devices start first */
};

static worker device_enlist(const hr_device *device, hr_fp_precision precision)
{
    worker made = {.device = device,
                   .lanes = device->is_cpu ? 16 : 4,
                   .group = hr_device_group(device, device->is_cpu ? 8 : 128)};
    for (int potentials = 0; potentials < 2; potentials++) {
        char *defines = hr_string_format("-DLANES=%zu -DGROUP=%zu -DTILE=%d -DPOTENTIALS=%d",
                                         made.lanes, made.group, TILE, potentials);
        made.kernels[potentials] =
            hr_device_kernel_build(device, hr_direct_cl, "direct_sum", precision, defines);
        if (potentials)
            made.adder =
                hr_device_kernel_build(device, hr_direct_cl, "slices_add", precision, defines);
        free(defines);
    }
    return made;
}

hr_direct_team *hr_direct_team_create(const hr_gravity *gravity)
{
    hr_direct_team *team = hr_allocate(1, sizeof *team);
    HR_EACH (device, *gravity->devices)
        HR_PUSH(team->workers, device_enlist(device, gravity->precision));
    if (gravity->on_cpu)
        HR_PUSH(team->workers, (worker){0});
    return team;
}

static size_t target_count(const worker *each)
{
    return each->targets.end - each->targets.first;
}

/* Shares are equal until all have been timed. Each keeps a grain, so that it goes on being timed.
 */
static void targets_divide(hr_direct_team *team, hr_direct_range targets)
{
    bool timed = true;
    HR_EACH (each, team->workers)
        timed &= each->speed > 0;
    double total = 0, before = 0;
    HR_EACH (each, team->workers)
        total += timed ? each->speed : 1;
    size_t grains = (targets.end - targets.first) / HR_DIRECT_GRAIN, first = targets.first;
    size_t kept = grains >= team->workers.count, free_grains = grains - kept * team->workers.count;
    for (size_t i = 0; i < team->workers.count; i++) {
        worker *each = &team->workers.items[i];
        before += timed ? each->speed : 1;
        size_t end = kept * (i + 1) + (size_t)round(before / total * (double)free_grains);
        each->targets = targets;
        each->targets.first = first;
        first = each->targets.end = targets.first + end * HR_DIRECT_GRAIN;
    }
}

static void device_start(worker *self, const hr_direct_job *job, hr_direct_range sources)
{
    const hr_device *device = self->device;
    size_t real_bytes = job->loops->real_bytes,
           bytes = HR_DIRECT_ROWS * sources.stride * real_bytes;
    int shared = sources.rows == self->targets.rows, softened = job->law.softened;
    uint64_t stride = sources.stride, first = self->targets.first, count = target_count(self);
    /* A ring starts with the rank's own block, which then stays on the device. */
    hr_device_buffer *block = shared ? &self->own : &self->visitor;
    hr_device_write(device, block, sources.rows, bytes);
    if (!count)
        return;
    size_t groups = (count / self->lanes + self->group - 1) / self->group;
    uint64_t source_count = sources.end, values = (3U + job->law.potentials) * count;
    uint64_t slices =
        (uint64_t)fmin(fmin(MOST_SLICES, 1 + (double)source_count / TILE),
                       ceil(GROUPS_A_UNIT * fmax(1, device->compute_units) / (double)groups));
    hr_device_reserve(device, &self->sums, slices * values * real_bytes);
    float single = (float)job->law.softening_squared;
    const void *softening2 =
        real_bytes == sizeof single ? (const void *)&single : &job->law.softening_squared;
    hr_device_launch(device, self->kernels[job->law.potentials], groups * slices, self->group,
                     (hr_device_argument[]){HR_ARGUMENT(self->own.handle),
                                            HR_ARGUMENT(block->handle),
                                            HR_ARGUMENT(self->sums.handle),
                                            HR_ARGUMENT(stride),
                                            HR_ARGUMENT(first),
                                            HR_ARGUMENT(count),
                                            HR_ARGUMENT(source_count),
                                            HR_ARGUMENT(slices),
                                            {softening2, real_bytes},
                                            HR_ARGUMENT(softened),
                                            HR_ARGUMENT(shared),
                                            {0}});
    hr_device_launch(
        device, self->adder, (values + self->group - 1) / self->group, self->group,
        (hr_device_argument[]){
            HR_ARGUMENT(self->sums.handle), HR_ARGUMENT(values), HR_ARGUMENT(slices), {0}});
    HR_RESERVE(self->fetched, values * real_bytes);
    hr_device_read(device, &self->sums, self->fetched.items, values * real_bytes);
}

static bool device_finish(worker *self, const hr_direct_job *job, hr_error *error)
{
    if (!hr_device_wait(self->device, &self->busy_s, error))
        return false;
    size_t count = target_count(self);
    const void *from = self->fetched.items;
    bool single = job->loops->real_bytes == sizeof(float);
    for (size_t k = 0; k < 3U + job->law.potentials; k++) {
        double *to = self->targets.sums + k * self->targets.stride + self->targets.first;
        for (size_t i = 0, at = k * count; i < count; i++, at++)
            to[i] += single ? ((const float *)from)[at] : ((const double *)from)[at];
    }
    return true;
}

bool hr_direct_team_add(hr_direct_team *team, const hr_direct_job *job, hr_direct_range targets,
                        hr_direct_range sources, double *device_fraction, hr_error *error)
{
    targets_divide(team, targets);
    HR_EACH (each, team->workers) {
        double start_s = hr_clock_s();
        if (each->device)
            device_start(each, job, sources);
        else
            hr_direct_one_way_add(job, each->targets, sources);
        each->busy_s = hr_clock_s() - start_s;
    }
    hr_transfers_wait(job->transfers, job->transfer_count);
    bool ok = true;
    *device_fraction = 0;
    HR_EACH (each, team->workers) {
        ok = (!each->device || device_finish(each, job, error)) && ok;
        double count = (double)target_count(each),
               speed = count * (double)sources.end / each->busy_s;
        if (speed > 0 && isfinite(speed) && !job->law.potentials && each->runs++)
            each->speed = each->speed > 0 ? (each->speed + speed) / 2 : speed;
        if (each->device && count > 0)
            *device_fraction += count / (double)(targets.end - targets.first);
    }
    return ok;
}

void hr_direct_team_free(hr_direct_team *team)
{
    if (!team)
        return;
    HR_EACH (each, team->workers) {
        hr_device_kernel_free(each->kernels[0]);
        hr_device_kernel_free(each->kernels[1]);
        hr_device_kernel_free(each->adder);
        hr_device_buffer_free(&each->own);
        hr_device_buffer_free(&each->visitor);
        hr_device_buffer_free(&each->sums);
        free(each->fetched.items);
    }
    free(team->workers.items);
    free(team);
}
