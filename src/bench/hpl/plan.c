/* Chooses what the user leaves open: N, NB, P and Q. */
#include "bench/hpl/hpl.h"

#include <math.h>

static const double default_memory_share = 0.8;

/* Plans are made before the machine is measured: two FMAs a cycle on each lane, at 3 GHz. */
static const double lane_flops_per_s = 12e9;

static size_t choices(const hr_hpl_list *list)
{
    return list->count ? list->count : 1;
}

size_t hr_hpl_test_count(const hr_bench *bench)
{
    const hr_hpl_input *input = &((const hr_hpl_options *)bench->options)->input;
    return choices(&input->grid_rows) * choices(&input->orders) * choices(&input->blocks);
}

static int squarest_rows(int ranks)
{
    int rows = (int)sqrt(ranks);
    while (ranks % rows)
        rows--;
    return rows;
}

/* No order is above bench->size, so that the search for a size that fits holds for a file too. */
hr_hpl_test hr_hpl_test_at(const hr_bench *bench, size_t number)
{
    const hr_hpl_input *input = &((const hr_hpl_options *)bench->options)->input;
    size_t block = number % choices(&input->blocks), rest = number / choices(&input->blocks);
    size_t order = rest % choices(&input->orders), grid = rest / choices(&input->orders);
    hr_hpl_test test = {.order = bench->size, .column_major = input->column_major};
    if (input->orders.count)
        test.order = hr_least(input->orders.values[order], bench->size);
    if (input->grid_rows.count) {
        test.grid_rows = (int)input->grid_rows.values[grid];
        test.grid_columns = (int)input->grid_columns.values[grid];
    } else {
        test.grid_rows = squarest_rows(bench->ranks->count);
        test.grid_columns = bench->ranks->count / test.grid_rows;
    }
    int threads = test.grid_rows * test.grid_columns * bench->threads;
    test.block = input->blocks.count ? input->blocks.values[block]
                                     : hr_lu_block_choose(bench, test.order, threads);
    return test;
}

/* The first rank of a grid has the most. */
double hr_hpl_memory_bytes(const hr_bench *bench)
{
    double bytes = 0;
    for (size_t i = 0; i < hr_hpl_test_count(bench); i++) {
        hr_hpl_test test = hr_hpl_test_at(bench, i);
        hr_grid grid = {.all.count = test.grid_rows * test.grid_columns,
                        .row.count = test.grid_columns,
                        .column.count = test.grid_rows};
        if (test.order > HR_LARGEST_ORDER)
            return pow((double)test.order, 2) * sizeof(double) / grid.all.count;
        hr_system plan = hr_system_plan(bench->width, grid, test.order, test.block);
        bytes = fmax(bytes, hr_lu_bytes(&plan));
    }
    return bytes;
}

static size_t order_choose(hr_bench bench)
{
    double share = ((const hr_hpl_options *)bench.options)->memory_share;
    double order = sqrt(bench.memory_bytes * bench.ranks->count / sizeof(double));
    if (share == 0) {
        double lanes = (double)bench.ranks->count * bench.threads * (1 << bench.width);
        order = fmin(order, cbrt(1.5 * bench.seconds * lanes * lane_flops_per_s));
        share = default_memory_share;
    }
    size_t step = order >= 1000 ? 100 : 1;
    bench.size = (size_t)fmax(1, order) / step * step;
    while (bench.size > step && hr_hpl_memory_bytes(&bench) > share * bench.memory_bytes)
        bench.size -= step;
    return bench.size;
}

bool hr_hpl_plan(hr_bench *bench, hr_error *error)
{
    const hr_hpl_input *input = &((const hr_hpl_options *)bench->options)->input;
    size_t needed = input->grid_rows.values[0] * input->grid_columns.values[0];
    if (needed > (size_t)bench->ranks->count)
        return hr_fail(error,
                       "that grid needs %zu ranks, and there are %d; start it under mpirun -np %zu",
                       needed, bench->ranks->count, needed);
    if (bench->size)
        return true;
    for (size_t i = 0; i < input->orders.count; i++)
        if (input->orders.values[i] > bench->size)
            bench->size = input->orders.values[i];
    if (!bench->size)
        bench->size = order_choose(*bench);
    return true;
}
