/* A random system A x = b, dealt block-cyclically to a grid of ranks. b is column `order` of the
 * matrix. All ranks of the grid call these together. */
#ifndef HR_BENCH_DENSE_SYSTEM_H
#define HR_BENCH_DENSE_SYSTEM_H

#include "bench/dense/dense.h"
#include "bench/ranks/ranks.h"
#include "decode/work.h"

typedef struct {
    hr_ranks all;
    hr_ranks row, column; /* those in this rank's row of the grid, and in its column */
} hr_grid;

typedef struct {
    const hr_dense *dense;
    hr_grid grid;
    size_t order, block;
    size_t rows, blocks; /* here: rows, and blocks of columns */
    size_t block_room;   /* columns that a block takes: whole strips */
    hr_strips a;
} hr_system;

/* Only plans: `a` has no memory yet, and only the ranks and counts of the grid are used. */
hr_system hr_system_plan(hr_width width, hr_grid grid, size_t order, size_t block);
double hr_system_bytes(const hr_system *system);
void hr_system_allocate(hr_system *system);
void hr_system_fill(const hr_system *system);
void hr_system_free(hr_system *system);

/* The same for any grid and block: evenly spread from -0.5 to 0.5. */
double hr_system_element(size_t row, size_t column);

/* Infinity norms, taken from the elements afresh. */
typedef struct {
    double a, b, x, residual;
    double scaled; /* residual / (2^-53 (a x + b) order); infinite if x is not finite */
} hr_norms;

#define HR_RESIDUAL_LIMIT 16.0

hr_norms hr_system_check(const hr_ranks *ranks, size_t order, const double *x);

/* How many of the first `count` rows or columns go to `rank` among `ranks`. */
static inline size_t hr_dealt_count(size_t count, size_t block, int rank, int ranks)
{
    size_t round = block * (size_t)ranks, before = block * (size_t)rank, rest = count % round;
    return count / round * block + (rest > before ? hr_least(rest - before, block) : 0);
}

/* The place in the whole matrix of this rank's row or column. */
static inline size_t hr_dealt_place(size_t own, size_t block, const hr_ranks *ranks)
{
    return (own / block * (size_t)ranks->count + (size_t)ranks->rank) * block + own % block;
}

/* This rank's rows above a row of the whole matrix. */
static inline size_t hr_system_rows_before(const hr_system *system, size_t row)
{
    const hr_ranks *ranks = &system->grid.column;
    return hr_dealt_count(row, system->block, ranks->rank, ranks->count);
}

static inline size_t hr_system_blocks_before(const hr_system *system, size_t block)
{
    return hr_dealt_count(block, 1, system->grid.row.rank, system->grid.row.count);
}

/* One of this rank's blocks of columns, from one of its rows down; and its columns. */
static inline hr_strips hr_system_block(const hr_system *system, size_t row, size_t block)
{
    return hr_strips_from(system->a, system->dense->strip_columns, row, block * system->block_room);
}

static inline size_t hr_system_block_columns(const hr_system *system, size_t block)
{
    size_t first = hr_dealt_place(block, 1, &system->grid.row) * system->block;
    return hr_least(system->block, system->order + 1 - first);
}

/* A block's columns, between two matrices in strips. A row on its own has a stride of one strip. */
void hr_system_copy(const hr_system *system, hr_strips to, hr_strips from, size_t rows,
                    size_t columns);

#endif
