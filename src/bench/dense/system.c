#include "bench/dense/system.h"

#include "base/numbers/noise.h"
#include "bench/bench.h"
#include "bench/loops.h"

#include <float.h>
#include <math.h>
#include <string.h>

HR_LOOPS_DECLARE(hr_dense, hr_dense_f64);

/* Less is not worth waking a thread for, and should stay in one core's cache. */
enum { THREADED_ORDER = 384 };

/* Strips must not start in the same sets of L1, nor of an L2 whose ways are 64 KiB. */
static size_t stride_choose(size_t rows, size_t strip_columns)
{
    enum { WAY_DOUBLES = 8192, CLEAR_DOUBLES = WAY_DOUBLES / 8 };
    size_t stride = (rows + (70 - rows % 64) % 16) * strip_columns;
    while (stride > WAY_DOUBLES / 2 && (stride + CLEAR_DOUBLES) % WAY_DOUBLES < 2 * CLEAR_DOUBLES)
        stride += 16 * strip_columns;
    return stride;
}

hr_system hr_system_plan(hr_width width, hr_grid grid, size_t order, size_t block)
{
    hr_system system = {HR_LOOPS(hr_dense_f64, width), grid, order,
                        .block = hr_least(block, order + 1)};
    size_t strip = system.dense->strip_columns;
    system.rows = hr_system_rows_before(&system, order);
    system.blocks = hr_system_blocks_before(&system, hr_groups(order + 1, system.block));
    system.block_room = hr_groups(system.block, strip) * strip;
    system.a.stride = stride_choose(system.rows, strip);
    return system;
}

double hr_system_bytes(const hr_system *system)
{
    size_t strips = system->blocks * system->block_room / system->dense->strip_columns;
    return (double)strips * (double)system->a.stride * sizeof(double);
}

void hr_system_allocate(hr_system *system)
{
    system->a.at = hr_bench_array((size_t)hr_system_bytes(system), 1);
}

void hr_system_free(hr_system *system)
{
    hr_bench_array_free(system->a.at);
}

double hr_system_element(size_t row, size_t column)
{
    return hr_noise(row, column) - 0.5;
}

void hr_system_fill(const hr_system *system)
{
    size_t strip = system->dense->strip_columns, block = system->block;
#pragma omp parallel for schedule(static) if (system->order > THREADED_ORDER)
    for (size_t room = 0; room < system->blocks * system->block_room; room += strip) {
        size_t own = room / system->block_room, within = room % system->block_room;
        size_t first = hr_dealt_place(own, 1, &system->grid.row) * block + within;
        size_t columns = hr_system_block_columns(system, own);
        double *to = hr_strips_from(system->a, strip, 0, room).at;
        for (size_t i = 0; i < system->rows; i++) {
            size_t row = hr_dealt_place(i, block, &system->grid.column);
            for (size_t j = 0; j < strip; j++)
                *to++ = within + j < columns ? hr_system_element(row, first + j) : 0;
        }
    }
}

void hr_system_copy(const hr_system *system, hr_strips to, hr_strips from, size_t rows,
                    size_t columns)
{
    size_t strip = system->dense->strip_columns;
    for (size_t i = 0; i * strip < columns; i++)
        memcpy(to.at + i * to.stride, from.at + i * from.stride, rows * strip * sizeof(double));
}

static double size_of(double value)
{
    return isnan(value) ? INFINITY : fabs(value);
}

hr_norms hr_system_check(const hr_ranks *ranks, size_t order, const double *x)
{
    enum { A, B, X, RESIDUAL, NORMS };
    double norms[NORMS] = {0};
#pragma omp parallel for schedule(static) reduction(max : norms)
    for (size_t row = (size_t)ranks->rank; row < order; row += (size_t)ranks->count) {
        double b = hr_system_element(row, order), product = 0, magnitudes = 0;
        for (size_t column = 0; column < order; column++) {
            double element = hr_system_element(row, column);
            product += element * x[column];
            magnitudes += fabs(element);
        }
        const double own[NORMS] = {magnitudes, b, x[row], product - b};
        for (int i = 0; i < NORMS; i++)
            norms[i] = fmax(norms[i], size_of(own[i]));
    }
    hr_ranks_allreduce(ranks, norms, NORMS, HR_MAX);
    double scale = DBL_EPSILON / 2 * (norms[A] * norms[X] + norms[B]) * (double)order;
    return (hr_norms){norms[A], norms[B], norms[X], norms[RESIDUAL],
                      size_of(norms[RESIDUAL] / scale)};
}
