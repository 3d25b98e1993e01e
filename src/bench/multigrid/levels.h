/* V-cycles for Poisson's equation on a square with zero edges. Each level keeps all the rows and
 * every second column of the one before, and is smoothed by solving whole columns.
 *
 * multigrid.c times the cycles; lines.h and loops/ do their arithmetic. */
#ifndef HR_BENCH_MULTIGRID_LEVELS_H
#define HR_BENCH_MULTIGRID_LEVELS_H

#include "bench/multigrid/lines.h"

/* Column x of a level is column x / 2 of colour x % 2. The next level has the kept ones. */
enum { HR_DROPPED, HR_KEPT, HR_COLOURS };

typedef struct {
    hr_field u, f;
    hr_multigrid_stencil stencil;
    double *residual_share; /* by column: f over the residual of the level before */
    hr_lines lines;
    hr_halo halo; /* of u */
} hr_multigrid_colour;

typedef struct {
    hr_multigrid_colour colours[HR_COLOURS];
    hr_field residual; /* of one colour at a time */
} hr_multigrid_level;

typedef struct {
    const hr_multigrid_loops *loops;
    HR_ARRAY(hr_multigrid_level) levels; /* the finest first */
} hr_multigrid;

/* With u and f zero. On the finest level the equation is 4 u - the four neighbours = f. */
hr_multigrid hr_multigrid_create(const hr_multigrid_loops *loops, long size, hr_halo_post *post);

/* Returns this rank's sum of the squared residuals after the cycle. */
double hr_multigrid_cycle(hr_multigrid *grid);

/* Of a cycle, on all ranks together. */
double hr_multigrid_flops(const hr_multigrid *grid);

void hr_multigrid_free(hr_multigrid *grid);

#endif
