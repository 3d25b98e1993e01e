/* A step's exchanges of rows, within a column of the grid. Their net effect is that the pivot rows
 * rise into the diagonal block, which all ranks get, and some of its old rows sink. */
#include "bench/dense/lu_state.h"

#include <stdlib.h>
#include <string.h>

static int rank_compare(const void *a, const void *b)
{
    const hr_lu_move *left = a, *right = b;
    if (left->rank != right->rank)
        return left->rank - right->rank;
    return (left->top > right->top) - (left->top < right->top);
}

/* The moves come with rows counted from the step's first. */
static void moves_deal(const hr_system *system, const hr_lu_step *step, hr_lu_moves *list,
                       size_t count)
{
    int ranks = system->grid.column.count;
    memset(list->counts, 0, (size_t)ranks * sizeof *list->counts);
    for (hr_lu_move *move = list->moves; move < list->moves + count; move++) {
        size_t row = step->first + move->row;
        move->rank = (int)(row / system->block % (size_t)ranks);
        move->row = hr_dealt_count(row, system->block, move->rank, ranks);
        list->counts[move->rank]++;
    }
    qsort(list->moves, count, sizeof *list->moves, rank_compare);
}

void hr_lu_moves_plan(hr_lu *self, const hr_lu_step *step)
{
    hr_lu_move *rising = self->rising.moves, *sinking = self->sinking.moves;
    size_t sunk = 0;
    for (size_t i = 0; i < step->order; i++)
        rising[i] = (hr_lu_move){.top = i, .row = i};
    for (size_t i = 0; i < step->order; i++) {
        size_t pivot = step->pivots[i], at = 0;
        if (pivot >= step->order) {
            while (at < sunk && sinking[at].row != pivot)
                at++;
            if (at == sunk)
                sinking[sunk++] = (hr_lu_move){.top = pivot, .row = pivot};
        }
        size_t *other = pivot < step->order ? &rising[pivot].row : &sinking[at].top;
        size_t held = rising[i].row;
        rising[i].row = *other;
        *other = held;
    }
    moves_deal(&self->system, step, &self->rising, step->order);
    moves_deal(&self->system, step, &self->sinking, sunk);
}

hr_strips hr_lu_u(const hr_lu *self, const hr_lu_step *step, size_t block)
{
    const hr_system *system = &self->system;
    return system->grid.column.rank == step->grid_row
               ? hr_system_block(system, step->top, block)
               : hr_strips_from(self->u, system->dense->strip_columns, 0,
                                block * system->block_room);
}

typedef enum { PACK, UNPACK } direction;

/* Between `a` and a message, for the moves of the ranks from `first` up to `end`. */
static void rows_copy(const hr_system *system, const hr_lu_moves *list, int first, int end,
                      hr_strips a, bool by_top, double *message, direction way)
{
    size_t strip = system->dense->strip_columns;
    const hr_lu_move *move = list->moves;
    for (int rank = 0; rank < end; move += list->counts[rank++])
        for (size_t i = 0; rank >= first && i < list->counts[rank]; i++) {
            hr_strips row = hr_strips_from(a, strip, by_top ? move[i].top : move[i].row, 0);
            hr_strips packed = {message, strip};
            hr_system_copy(system, way == PACK ? packed : row, way == PACK ? row : packed, 1,
                           system->block_room);
            message += system->block_room;
        }
}

void hr_lu_rows_move(hr_lu *self, const hr_lu_step *step, size_t block)
{
    const hr_system *system = &self->system;
    const hr_ranks *ranks = &system->grid.column;
    size_t row_bytes = system->block_room * sizeof(double);
    int own = ranks->rank;
    bool holds_top = own == step->grid_row;
    hr_strips a = hr_system_block(system, 0, block), u = hr_lu_u(self, step, block);

    rows_copy(system, &self->rising, own, own + 1, a, false, self->sent, PACK);
    hr_ranks_allgatherv(ranks, self->sent, self->received, self->rising.counts, row_bytes);
    if (holds_top)
        rows_copy(system, &self->sinking, 0, ranks->count, u, true, self->sent, PACK);
    rows_copy(system, &self->rising, 0, ranks->count, u, true, self->received, UNPACK);

    size_t *expected = self->no_counts + ranks->count;
    expected[step->grid_row] = self->sinking.counts[own];
    hr_ranks_alltoallv(ranks, self->sent, holds_top ? self->sinking.counts : self->no_counts,
                       self->received, expected, row_bytes);
    expected[step->grid_row] = 0;
    rows_copy(system, &self->sinking, own, own + 1, a, false, self->received, UNPACK);
}
