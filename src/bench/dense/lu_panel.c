/* Factors a panel in a column of the grid, and passes it round each row. */
#include "bench/dense/lu_state.h"

#include <math.h>

enum { LINE_BYTES = 64 };

typedef struct {
    hr_lu *lu;
    const hr_lu_step *step;
    size_t columns;
} election;

hr_lu_step hr_lu_step_place(const hr_system *system, size_t number)
{
    size_t first = number * system->block, order = hr_least(system->block, system->order - first);
    return (hr_lu_step){.number = number,
                        .first = first,
                        .order = order,
                        .grid_row = (int)(number % (size_t)system->grid.column.count),
                        .grid_column = (int)(number % (size_t)system->grid.row.count),
                        .top = hr_system_rows_before(system, first),
                        .below = hr_system_rows_before(system, first + order)};
}

static size_t pivots_bytes(const hr_system *system)
{
    return hr_groups(system->block * sizeof(size_t), LINE_BYTES) * LINE_BYTES;
}

/* An odd stride keeps the strips in different sets of the cache. One rank needs no copy. */
size_t hr_lu_message_bytes(const hr_system *system, size_t rows)
{
    size_t doubles = system->grid.all.count > 1 ? (rows | 1) * system->block_room : 0;
    return pivots_bytes(system) + doubles * sizeof(double);
}

static size_t panel_rows(const hr_system *system, const hr_lu_step *step)
{
    return step->order + system->rows - step->below;
}

static int neighbour(const hr_ranks *ring, int way)
{
    return (ring->rank + ring->count + way) % ring->count;
}

hr_lu_step *hr_lu_step_open(hr_lu *self, size_t number)
{
    const hr_system *system = &self->system;
    const hr_ranks *ring = &system->grid.row;
    hr_lu_step *step = &self->steps[number % 2];
    hr_transfers_wait(&step->departure, 1);
    char *message = step->message;
    *step = hr_lu_step_place(system, number);
    size_t rows = panel_rows(system, step);
    step->pivots = step->message = message;
    step->message_bytes = hr_lu_message_bytes(system, rows);
    step->panel = system->grid.all.count == 1
                      ? hr_system_block(system, step->top, number)
                      : (hr_strips){(double *)(message + pivots_bytes(system)),
                                    (rows | 1) * system->dense->strip_columns};
    step->to_pass_on = neighbour(ring, 1) != step->grid_column;
    if (ring->rank != step->grid_column)
        hr_ranks_receive(ring, message, step->message_bytes, neighbour(ring, -1), (int)(number % 2),
                         &step->arrival);
    return step;
}

/* Each rank offers its best row. All hold the diagonal block, so only a row from below travels. */
static size_t pivot_agree(void *context, size_t row, size_t best)
{
    const election *self = context;
    const hr_system *system = &self->lu->system;
    const hr_lu_step *step = self->step;
    const hr_ranks *ranks = &system->grid.column;
    size_t strip = system->dense->strip_columns, place = best;
    if (best >= step->order)
        place =
            hr_dealt_place(step->below + best - step->order, system->block, ranks) - step->first;
    double offer[] = {fabs(*hr_strips_from(step->panel, strip, best, row).at), (double)place};
    double *offers = self->lu->offers;
    hr_ranks_allgather(ranks, offer, offers, sizeof offer);
    int winner = 0;
    for (int rank = 1; rank < ranks->count; rank++)
        if (offers[2 * rank] > offers[2 * winner])
            winner = rank;
    place = step->pivots[row] = (size_t)offers[2 * winner + 1];
    if (place < step->order)
        return place;
    hr_strips sent = {self->lu->sent, strip};
    if (ranks->rank == winner)
        hr_system_copy(system, sent, hr_strips_from(step->panel, strip, best, 0), 1, self->columns);
    hr_ranks_broadcast(ranks, sent.at, system->block_room * sizeof(double), winner);
    if (ranks->rank == winner)
        return best;
    hr_system_copy(system, hr_strips_from(step->panel, strip, row, 0), sent, 1, self->columns);
    return row;
}

static void panel_gather(const hr_lu *self, const hr_lu_step *step, size_t block, size_t columns)
{
    const hr_system *system = &self->system;
    const hr_ranks *ranks = &system->grid.column;
    size_t strip = system->dense->strip_columns;
    hr_strips diagonal = hr_system_block(system, step->top, block);
    if (ranks->count > 1) {
        hr_strips sent = {self->sent, step->order * strip};
        if (ranks->rank == step->grid_row)
            hr_system_copy(system, sent, diagonal, step->order, columns);
        hr_ranks_broadcast(ranks, sent.at, step->order * system->block_room * sizeof(double),
                           step->grid_row);
        diagonal = sent;
    }
    hr_system_copy(system, step->panel, diagonal, step->order, columns);
    hr_system_copy(system, hr_strips_from(step->panel, strip, step->order, 0),
                   hr_system_block(system, step->below, block), system->rows - step->below,
                   columns);
}

/* b goes through the elimination with A, so only U has to go back into the matrix. */
void hr_lu_panel_make(hr_lu *self, hr_lu_step *step)
{
    const hr_system *system = &self->system;
    size_t block = hr_system_blocks_before(system, step->number);
    size_t columns = hr_system_block_columns(system, block);
    bool copied = system->grid.all.count > 1, shared = system->grid.column.count > 1;
    if (copied)
        panel_gather(self, step, block, columns);
    system->dense->factor(&(hr_panel){.a = step->panel,
                                      .rows = panel_rows(system, step),
                                      .columns = columns,
                                      .order = step->order,
                                      .pivots = shared ? NULL : step->pivots,
                                      .scratch = self->scratch,
                                      .pivot_agree = shared ? pivot_agree : NULL,
                                      .context = &(election){self, step, columns}});
    hr_lu_panel_pass_on(self, step);
    if (copied && system->grid.column.rank == step->grid_row)
        hr_system_copy(system, hr_system_block(system, step->top, block), step->panel, step->order,
                       columns);
}

void hr_lu_panel_pass_on(const hr_lu *self, hr_lu_step *step)
{
    const hr_ranks *ring = &self->system.grid.row;
    if (hr_transfer_test(&step->arrival) && step->to_pass_on) {
        step->to_pass_on = false;
        hr_ranks_send(ring, step->message, step->message_bytes, neighbour(ring, 1),
                      (int)(step->number % 2), &step->departure);
    }
    hr_transfer_test(&step->departure);
}

void hr_lu_panel_await(const hr_lu *self, hr_lu_step *step)
{
    hr_transfers_wait(&step->arrival, 1);
    hr_lu_panel_pass_on(self, step);
}
