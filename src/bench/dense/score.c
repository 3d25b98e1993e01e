#include "bench/dense/score.h"

#include <math.h>

enum { BLOCK_STEP = 32, LARGEST_BLOCK = 256, ONE_PANEL_ORDER = 384 };

/* Wide blocks spare the memory, and narrow ones leave less to the panels, which one thread makes. A
 * square block of U has to stay in L2. */
size_t hr_lu_block_choose(const hr_bench *bench, size_t order, int threads)
{
    if (order < ONE_PANEL_ORDER)
        return order + 1;
    double cache_bytes = fmax(bench->cache_bytes[HR_LEVEL_L2] / bench->threads, 256 << 10);
    double cached = sqrt(cache_bytes / 3 / sizeof(double));
    double balanced = 3.5 * sqrt((double)order / sqrt(threads));
    double block = fmin(fmin(cached, balanced), LARGEST_BLOCK);
    return BLOCK_STEP * (size_t)fmax(1, floor(block / BLOCK_STEP));
}

static void solve(void *solver, size_t calls)
{
    (void)calls;
    hr_lu_solve(solver);
}

static void reset(void *solver)
{
    hr_lu_reset(solver);
}

hr_bench_work hr_lu_work(hr_lu *solver)
{
    return (hr_bench_work){solve, reset, solver};
}

hr_norms hr_solution_check(hr_bench_result *result, const hr_ranks *ranks, double *x, double limit)
{
    if (hr_bench_planted("residual"))
        x[result->size / 2] += 1e-5;
    if (hr_bench_planted("nan"))
        x[result->size / 2] = NAN;
    hr_norms norms = hr_system_check(ranks, result->size, x);
    hr_bench_figure_add(result, "scaled_residual", "residual", "", norms.scaled);
    hr_bench_check(result, norms.scaled < limit, "the scaled residual is %.3g, not under %g",
                   norms.scaled, limit);
    return norms;
}
