#include "bench/dense/lu_state.h"

#include "bench/bench.h"

#include <math.h>
#include <string.h>

enum { LINE_BYTES = 64, THREADED_ELEMENTS = 1 << 16, ROW_GRAIN = 8 };

static const double least_timed_flops = 1e9;

/* Hands out the parts of one allocation, or with no memory only adds them up. */
typedef struct {
    char *memory;
    double bytes;
} room;

static void *take(room *from, double count, size_t item_bytes)
{
    void *part = from->memory ? from->memory + (size_t)from->bytes : NULL;
    from->bytes += ceil(count * (double)item_bytes / LINE_BYTES) * LINE_BYTES;
    return part;
}

static hr_lu *parts_take(room *from, const hr_system *system)
{
    hr_lu *place = take(from, 1, sizeof *place), self = {.system = *system};
    size_t strip = system->dense->strip_columns, ranks = (size_t)system->grid.column.count;
    size_t rows = system->rows + system->block, columns = system->blocks * system->block_room;
    double block = (double)system->block;
    for (int i = 0; i < 2; i++)
        self.steps[i].message = take(from, (double)hr_lu_message_bytes(system, rows), 1);
    self.scratch = take(from, (double)(rows + strip), strip * sizeof(double));
    self.solved = take(from, (double)system->blocks, sizeof *self.solved);
    self.x = take(from, (double)system->order, sizeof(double));
    self.own_x = take(from, (double)columns, sizeof(double));
    self.y = take(from, block, sizeof(double));
    if (ranks > 1) {
        self.u.stride = (system->block | 1) * strip;
        self.u.at = take(from, (block + 1) * (double)columns, sizeof(double));
        self.rising = (hr_lu_moves){.moves = take(from, block, sizeof(hr_lu_move))};
        self.sinking = (hr_lu_moves){.moves = take(from, block, sizeof(hr_lu_move))};
        self.rising.counts = take(from, (double)ranks, sizeof(size_t));
        self.sinking.counts = take(from, (double)ranks, sizeof(size_t));
        self.no_counts = take(from, (double)ranks, 2 * sizeof(size_t));
        self.offers = take(from, (double)ranks, 2 * sizeof(double));
        self.sent = take(from, block * (double)system->block_room, sizeof(double));
        self.received = take(from, block * (double)system->block_room, sizeof(double));
    }
    if (place)
        *place = self;
    return place;
}

static double parts_bytes(const hr_system *system)
{
    room counted = {0};
    parts_take(&counted, system);
    return counted.bytes;
}

double hr_lu_bytes(const hr_system *plan)
{
    return hr_system_bytes(plan) + parts_bytes(plan);
}

hr_lu *hr_lu_create(hr_system plan)
{
    hr_system_allocate(&plan);
    return parts_take(&(room){.memory = hr_bench_array((size_t)parts_bytes(&plan), 1)}, &plan);
}

void hr_lu_free(hr_lu *self)
{
    hr_system_free(&self->system);
    hr_bench_array_free(self);
}

void hr_lu_reset(hr_lu *self)
{
    const hr_system *system = &self->system;
    hr_system_fill(system);
    memset(self->own_x, 0, system->blocks * system->block_room * sizeof(double));
    for (size_t block = 0; block < system->blocks; block++)
        self->solved[block] = 0;
    self->product_s = self->product_flops = 0;
}

static void known_subtract(const hr_lu *self, const hr_lu_step *step, hr_bench_part rows)
{
    const hr_system *system = &self->system;
    for (size_t block = hr_system_blocks_before(system, step->number + 1); block < system->blocks;
         block++)
        system->dense->vector_subtract(self->y + rows.first,
                                       hr_system_block(system, step->top + rows.first, block),
                                       self->own_x + block * system->block_room, rows.count,
                                       hr_system_block_columns(system, block));
}

/* y = b - U x, for a step's rows and the x that is known, summed over a row of the grid. */
static void remainder_find(const hr_lu *self, const hr_lu_step *step)
{
    const hr_system *system = &self->system;
    size_t b_block = system->order / system->block, strip = system->dense->strip_columns;
    memset(self->y, 0, step->order * sizeof(double));
    if (hr_system_blocks_before(system, b_block) < system->blocks) {
        hr_strips last = hr_system_block(system, step->top, system->blocks - 1);
        const double *b = hr_strips_from(last, strip, 0, system->order % system->block).at;
        for (size_t i = 0; i < step->order; i++)
            self->y[i] = b[i * strip];
    }
    if (step->order * (system->order - step->first) < THREADED_ELEMENTS)
        known_subtract(self, step, (hr_bench_part){0, step->order});
    else
#pragma omp parallel
        known_subtract(self, step, hr_bench_part_own(step->order, ROW_GRAIN));
    hr_ranks_allreduce(&system->grid.row, self->y, step->order, HR_SUM);
}

static void back_substitute(const hr_lu *self, size_t number)
{
    const hr_system *system = &self->system;
    hr_lu_step step = hr_lu_step_place(system, number);
    bool holds_rows = system->grid.column.rank == step.grid_row;
    if (holds_rows)
        remainder_find(self, &step);
    if (system->grid.row.rank != step.grid_column)
        return;
    size_t block = hr_system_blocks_before(system, number);
    double *x = self->own_x + block * system->block_room;
    if (holds_rows)
        system->dense->upper_solve(x, hr_system_block(system, step.top, block), self->y,
                                   step.order);
    hr_ranks_broadcast(&system->grid.column, x, step.order * sizeof(double), step.grid_row);
}

void hr_lu_solve(hr_lu *self)
{
    const hr_system *system = &self->system;
    size_t steps = hr_groups(system->order, system->block);
    hr_lu_step *step = hr_lu_step_open(self, 0);
    if (system->grid.row.rank == step->grid_column)
        hr_lu_panel_make(self, step);
    for (size_t number = 1; step; number++) {
        hr_lu_panel_await(self, step);
        hr_lu_step *next = number < steps ? hr_lu_step_open(self, number) : NULL;
        hr_lu_update(self, step, next);
        step = next;
    }
    for (int i = 0; i < 2; i++)
        hr_transfers_wait(&self->steps[i].departure, 1);
    while (steps-- > 0)
        back_substitute(self, steps);
}

double *hr_lu_solution(hr_lu *self)
{
    const hr_system *system = &self->system;
    const hr_ranks *ranks = &system->grid.row;
    size_t block = system->block;
    memset(self->x, 0, system->order * sizeof(double));
    for (size_t i = 0; i < hr_dealt_count(system->order, block, ranks->rank, ranks->count); i++)
        self->x[hr_dealt_place(i, block, ranks)] =
            self->own_x[i / block * system->block_room + i % block];
    hr_ranks_allreduce(ranks, self->x, system->order, HR_SUM);
    return self->x;
}

double hr_lu_product_s_per_flop(const hr_lu *self)
{
    return self->product_flops >= least_timed_flops ? self->product_s / self->product_flops : NAN;
}
