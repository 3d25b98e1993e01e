#include "bench/ocean/wave.h"

#include "bench/grid/workload.h"

#include <complex.h>
#include <float.h>
#include <stdlib.h>

static const double channel_m = 8e6, height_m = 0.01, courant = 0.5;

static double speed_m_per_s(void)
{
    return sqrt(HR_OCEAN_GRAVITY * HR_OCEAN_DEPTH_M);
}

double hr_ocean_spacing_m(long size)
{
    return channel_m / (double)size;
}

double hr_ocean_step_s(long size)
{
    return courant * hr_ocean_spacing_m(size) / speed_m_per_s();
}

/* How far its phase turns in a step, if time is not discrete. One wavelength fills the channel. */
static double step_angle(long size)
{
    return 2 * courant * sin(M_PI / (double)size);
}

/* Away from the wall it falls off so that the slope balances the Coriolis force. */
static double row_height_m(long size, long y)
{
    double lean = HR_OCEAN_CORIOLIS_PER_S * hr_ocean_spacing_m(size) * cos(M_PI / (double)size) /
                  (2 * speed_m_per_s());
    return height_m * pow((1 - lean) / (1 + lean), (double)y);
}

/* The shape along a row of a box, `offset` cells from the centres. For free(). */
static double *shape_make(hr_grid_box box, long size, double offset, double complex amplitude)
{
    double *shape = hr_allocate((size_t)box.width, sizeof *shape);
    for (long x = 0; x < box.width; x++) {
        double angle = 2 * M_PI * ((double)(box.x + x) + offset) / (double)size;
        shape[x] = creal(amplitude) * cos(angle) - cimag(amplitude) * sin(angle);
    }
    return shape;
}

static void field_fill(const hr_field *field, long size, double offset, double complex amplitude)
{
    hr_grid_box box = field->box;
    double *shape = shape_make(box, size, offset, amplitude);
#pragma omp parallel for schedule(static)
    for (long y = box.y; y < box.y + box.height; y++) {
        double *row = hr_field_row(field, y), row_m = row_height_m(size, y);
        for (long x = 0; x < box.width; x++)
            row[x] = row_m * shape[x];
    }
    free(shape);
}

/* What a step multiplies the wave by: the root near 1 of the scheme's recurrence
 * next = now + z (share before + (1 - share + steps z) now). */
static double complex step_factor(long size)
{
    double complex z = -step_angle(size) * (double complex)I;
    double complex half =
        (1 + z * (1 - HR_OCEAN_PREDICTOR_SHARE + HR_OCEAN_PREDICTOR_STEPS * z)) / 2;
    return half + csqrt(half * half + HR_OCEAN_PREDICTOR_SHARE * z);
}

static void state_fill(const hr_field *fields, long size, double complex amplitude)
{
    field_fill(&fields[HR_OCEAN_ZETA], size, 0, amplitude);
    field_fill(&fields[HR_OCEAN_U], size, -0.5, amplitude * HR_OCEAN_GRAVITY / speed_m_per_s());
}

void hr_ocean_wave_start(const hr_field *now, const hr_field *before, long size)
{
    state_fill(now, size, 1);
    state_fill(before, size, 1 / step_factor(size));
}

void hr_ocean_wave_check(const hr_bench *bench, const hr_field *zeta, size_t steps,
                         hr_bench_result *result)
{
    long size = (long)bench->size;
    hr_grid_box box = zeta->box;
    double *shape = shape_make(box, size, 0, cpow(step_factor(size), (double)steps));
    double error_m = 0, sum_m = 0;
#pragma omp parallel for schedule(static) reduction(max : error_m) reduction(+ : sum_m)
    for (long y = box.y; y < box.y + box.height; y++) {
        double *row = hr_field_row(zeta, y), row_m = row_height_m(size, y);
        for (long x = 0; x < box.width; x++) {
            error_m = hr_deviation_larger(error_m, row[x] - row_m * shape[x]);
            sum_m += row[x];
        }
    }
    free(shape);
    double error = hr_ranks_reduced(bench->ranks, error_m, HR_MAX) / height_m;
    double rise = hr_ranks_reduced(bench->ranks, sum_m, HR_SUM) / height_m / pow((double)size, 2);
    /* Steepening and friction each change the wave by about height / depth a radian. */
    double allowed = 4 * height_m / HR_OCEAN_DEPTH_M * (double)steps * step_angle(size);
    hr_bench_check(result, error <= allowed + 64 * DBL_EPSILON,
                   "the surface is off the exact wave by %.2g of its height", error);
    hr_bench_check(result, fabs(rise) <= DBL_EPSILON * ((double)steps + (double)size),
                   "the mean surface has moved by %.2g of the wave's height", rise);
    hr_bench_figure_add(result, "error", "error", "", error);
    hr_bench_figure_add(result, "volume_error", NULL, "", fabs(rise));
}
