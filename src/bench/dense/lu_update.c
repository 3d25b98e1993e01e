/* One step's update of the columns on its right. The threads draw tasks, each a block of columns or
 * some rows of one. The first thread alone communicates, and makes the next panel early. */
#include "bench/dense/lu_state.h"

#include "base/clock.h"

#include <omp.h>
#include <sched.h>

enum { LEAST_PARTS = 4, ROW_GRAIN = 6 };

typedef struct {
    hr_lu *lu;
    const hr_lu_step *step;
    size_t first_block;
    size_t ahead_parts;  /* of the first block, if it is the next panel; otherwise 0 */
    size_t whole_blocks; /* which follow that */
    size_t last_parts;   /* of each block after those, so that the threads end together */
    size_t tasks;
    atomic_size_t drawn, ahead_done, blocks_moved;
} update;

typedef struct {
    size_t block, part, parts;
} task;

typedef struct {
    double time_s, flops;
} tally;

static task task_find(const update *self, size_t number)
{
    if (number < self->ahead_parts)
        return (task){self->first_block, number, self->ahead_parts};
    size_t block = self->first_block + (self->ahead_parts > 0);
    number -= self->ahead_parts;
    if (number < self->whole_blocks)
        return (task){block + number, 0, 1};
    number -= self->whole_blocks;
    return (task){block + self->whole_blocks + number / self->last_parts, number % self->last_parts,
                  self->last_parts};
}

static void count_await(const atomic_size_t *count, size_t least)
{
    while (*count < least)
        sched_yield();
}

static void task_run(update *self, size_t number, tally *products)
{
    const hr_system *system = &self->lu->system;
    const hr_dense *dense = system->dense;
    const hr_lu_step *step = self->step;
    task own = task_find(self, number);
    size_t columns = hr_system_block_columns(system, own.block);
    hr_strips u = hr_lu_u(self->lu, step, own.block);
    if (own.part == 0) {
        if (system->grid.column.count > 1)
            count_await(&self->blocks_moved, own.block + 1);
        else
            dense->rows_exchange(u, columns, step->pivots, step->order);
        dense->lower_solve(u, step->panel, step->order, columns);
        self->lu->solved[own.block] = step->number + 1;
    }
    count_await(&self->lu->solved[own.block], step->number + 1);
    size_t rows = system->rows - step->below;
    size_t share = hr_groups(rows, own.parts * ROW_GRAIN) * ROW_GRAIN;
    size_t first = hr_least(own.part * share, rows), count = hr_least(share, rows - first);
    hr_strips l = hr_strips_from(step->panel, dense->strip_columns, step->order + first, 0);
    double start_s = hr_clock_s();
    dense->product_subtract(hr_system_block(system, step->below + first, own.block), l, u, count,
                            columns, step->order);
    products->time_s += hr_clock_s() - start_s;
    products->flops += 2 * (double)count * (double)columns * (double)step->order;
    if (number < self->ahead_parts)
        self->ahead_done++;
}

static void lead(update *self, hr_lu_step *next, tally *products)
{
    const hr_system *system = &self->lu->system;
    if (system->grid.column.count > 1) {
        hr_lu_moves_plan(self->lu, self->step);
        for (size_t block = self->first_block; block < system->blocks; block++) {
            hr_lu_rows_move(self->lu, self->step, block);
            self->blocks_moved = block + 1;
        }
    }
    if (self->ahead_parts) {
        task_run(self, 0, products);
        count_await(&self->ahead_done, self->ahead_parts);
        hr_lu_panel_make(self->lu, next);
    }
}

static void tasks_plan(update *self, bool ahead, size_t threads)
{
    size_t blocks = self->lu->system.blocks - self->first_block - ahead;
    size_t last_blocks = threads > 1 ? hr_least(blocks, threads) : 0;
    self->ahead_parts = ahead ? hr_groups(threads, 2) : 0;
    self->whole_blocks = blocks - last_blocks;
    self->last_parts = last_blocks ? LEAST_PARTS * threads / last_blocks : 1;
    self->tasks = self->ahead_parts + self->whole_blocks + last_blocks * self->last_parts;
    self->drawn = ahead;
}

void hr_lu_update(hr_lu *lu, const hr_lu_step *step, hr_lu_step *next)
{
    update self = {lu, step, .first_block = hr_system_blocks_before(&lu->system, step->number + 1)};
    if (self.first_block == lu->system.blocks)
        return;
#pragma omp parallel
    {
#pragma omp single
        tasks_plan(&self, next && next->grid_column == lu->system.grid.row.rank,
                   (size_t)omp_get_num_threads());
        bool leads = omp_get_thread_num() == 0;
        tally products = {0};
        if (leads)
            lead(&self, next, &products);
        for (size_t number; (number = self.drawn++) < self.tasks;) {
            task_run(&self, number, &products);
            if (leads && next)
                hr_lu_panel_pass_on(lu, next);
        }
#pragma omp critical
        {
            lu->product_s += products.time_s;
            lu->product_flops += products.flops;
        }
    }
}
