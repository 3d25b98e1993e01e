/* What the files of the solver share. */
#ifndef HR_BENCH_DENSE_LU_STATE_H
#define HR_BENCH_DENSE_LU_STATE_H

#include "bench/dense/lu.h"

#include <stdatomic.h>

/* One block of columns, from the diagonal down. Every rank's panel has the diagonal block on top,
 * and then its own rows below that. */
typedef struct {
    size_t number, first, order; /* of the block, of its first row, and its rows */
    int grid_row, grid_column;   /* of the rank that holds the diagonal block */
    size_t top, below;           /* this rank's rows before that block, and before its end */
    hr_strips panel;
    size_t *pivots; /* rows of the whole matrix, counted from `first` */

    void *message; /* the pivots and the panel, which go round the grid's row */
    size_t message_bytes;
    hr_transfer arrival, departure;
    bool to_pass_on;
} hr_lu_step;

/* A row that a step's exchanges move, between its place in the diagonal block and `row`. */
typedef struct {
    int rank;
    size_t top, row; /* `row` is among that rank's own */
} hr_lu_move;

typedef struct {
    hr_lu_move *moves; /* in the order of the ranks */
    size_t *counts;    /* by rank */
} hr_lu_moves;

struct hr_lu {
    hr_system system;
    hr_lu_step steps[2]; /* even and odd */
    double *scratch;
    atomic_size_t *solved; /* by block: the steps whose rows of U it has */
    double *x, *own_x, *y;
    double product_s, product_flops;

    /* For grids of several rows. */
    hr_strips u; /* a copy of the step's rows of U */
    hr_lu_moves rising, sinking;
    size_t *no_counts; /* zeros, twice for each rank */
    double *sent, *received, *offers;
};

/* lu_panel.c */
hr_lu_step hr_lu_step_place(const hr_system *system, size_t number);
size_t hr_lu_message_bytes(const hr_system *system, size_t rows);

/* Takes over the buffer of the step two before, and listens for the panel if others make it. */
hr_lu_step *hr_lu_step_open(hr_lu *self, size_t number);
void hr_lu_panel_make(hr_lu *self, hr_lu_step *step);
void hr_lu_panel_pass_on(const hr_lu *self, hr_lu_step *step); /* if it has come */
void hr_lu_panel_await(const hr_lu *self, hr_lu_step *step);

/* lu_rows.c: exchanges of rows between ranks. */
void hr_lu_moves_plan(hr_lu *self, const hr_lu_step *step);
void hr_lu_rows_move(hr_lu *self, const hr_lu_step *step, size_t block);

/* Where a block's rows of U are during a step. */
hr_strips hr_lu_u(const hr_lu *self, const hr_lu_step *step, size_t block);

/* lu_update.c: applies a step to the columns on its right, and makes the `next`, if any. */
void hr_lu_update(hr_lu *lu, const hr_lu_step *step, hr_lu_step *next);

#endif
