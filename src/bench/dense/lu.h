/* Solves a system by right-looking block LU with partial pivoting, looking one panel ahead. All
 * ranks of its grid call these together.
 *
 * It takes a system.h. lu_panel.c factors a panel, lu_rows.c exchanges rows and lu_update.c updates
 * the rest, with the kernels of dense.h. score.h judges the solution. */
#ifndef HR_BENCH_DENSE_LU_H
#define HR_BENCH_DENSE_LU_H

#include "bench/dense/system.h"

typedef struct hr_lu hr_lu;

/* Allocates the system too. */
hr_lu *hr_lu_create(hr_system plan);
void hr_lu_free(hr_lu *self);

/* All that hr_lu_create() allocates. */
double hr_lu_bytes(const hr_system *plan);

/* Fills the system afresh. */
void hr_lu_reset(hr_lu *self);

void hr_lu_solve(hr_lu *self);

/* Collects x, which lasts as long as the solver. */
double *hr_lu_solution(hr_lu *self);

/* The time that this rank's threads spent on products in the last solve, for each FLOP. NAN if
 * there were too few to tell. */
double hr_lu_product_s_per_flop(const hr_lu *self);

#endif
