/* Conjugate gradients with HPCG's multigrid preconditioner, over either form of the problem. */
#ifndef HR_BENCH_HPCG_SOLVER_H
#define HR_BENCH_HPCG_SOLVER_H

#include "bench/hpcg/problem.h"

/* On the finest level, and over all ranks. x needs room for the halo. */
double hr_hpcg_dot(const hr_hpcg_problem *problem, const double *x, const double *y);
void hr_hpcg_multiply(const hr_hpcg_problem *problem, double *x, double *y);

/* One V-cycle, from the finest level's b to its x. */
void hr_hpcg_precondition(const hr_hpcg_problem *problem);

typedef struct {
    int iterations;
    double reduction; /* of the residual's norm */
} hr_hpcg_progress;

/* Allows for rounding, as the reference does. False for NAN. */
static inline bool hr_hpcg_reached(double reduction, double goal)
{
    return reduction <= goal * (1 + 1e-6);
}

/* Solves for problem->x, from zero, until either limit is reached. */
hr_hpcg_progress hr_hpcg_solve(const hr_hpcg_problem *problem, hr_hpcg_progress limit,
                               bool preconditioned);

#endif
