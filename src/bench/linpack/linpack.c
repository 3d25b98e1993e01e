/* Dongarra's Linpack: a dense system on one node, solved again and again. */
#include "bench/dense/score.h"
#include "bench/installed.h"
#include "bench/linpack/others.h"

#include <math.h>

enum { DEFAULT_ORDER = 1000 };

typedef struct {
    bool gauss, lapack;
} comparisons;

static hr_system system_plan(const hr_bench *bench, hr_ranks alone)
{
    return hr_system_plan(bench->width, (hr_grid){alone, alone, alone}, bench->size,
                          hr_lu_block_choose(bench, bench->size, bench->threads));
}

static hr_bench_result *result_time(const hr_bench *bench, hr_bench_report *report,
                                    const char *variant, hr_bench_work work)
{
    hr_bench_result *result = hr_bench_result_add(bench, report, variant);
    hr_bench_timing timing = hr_bench_time(bench, work, bench->seconds);
    double n = (double)bench->size;
    result->aside = *variant;
    result->time_s = timing.total_s;
    result->flops_per_s = (2 * n * n * n / 3 + 2 * n * n) / timing.best_s;
    result->had_cores = timing.had_cores;
    result->own_s = timing.own_s;
    hr_bench_roof_compute(bench, result, HR_FP_F64);
    hr_bench_figure_add(result, "solve_s", "one solve", "s", timing.best_s);
    hr_bench_figure_add(result, "mean_solve_s", NULL, "s",
                        timing.total_s / (double)timing.repetitions);
    return result;
}

static void other_run(const hr_bench *bench, const hr_ranks *alone, hr_dgesv *dgesv,
                      hr_bench_report *report)
{
    hr_other_solver solver = hr_other_solver_create(bench->size, dgesv);
    hr_bench_result *result =
        result_time(bench, report, dgesv ? "LAPACK" : "Gauss", hr_other_solver_work(&solver));
    hr_solution_check(result, alone, solver.x, HR_RESIDUAL_LIMIT);
    hr_other_solver_free(&solver);
}

static bool linpack_run(const hr_bench *bench, hr_bench_report *report, hr_error *error)
{
    (void)error;
    const comparisons *asked = bench->options;
    hr_ranks alone = hr_ranks_split(bench->ranks, bench->ranks->rank, 0);
    hr_lu *solver = hr_lu_create(system_plan(bench, alone));
    hr_bench_result *result = result_time(bench, report, "", hr_lu_work(solver));
    hr_solution_check(result, &alone, hr_lu_solution(solver), HR_RESIDUAL_LIMIT);
    hr_lu_free(solver);
    if (asked->gauss)
        other_run(bench, &alone, NULL, report);
    hr_dgesv *dgesv = asked->lapack
                          ? (hr_dgesv *)hr_installed_find(bench, "liblapack.so.3", "dgesv_", report)
                          : NULL;
    if (dgesv)
        other_run(bench, &alone, dgesv, report);
    hr_ranks_free(&alone);
    return true;
}

static double linpack_memory_bytes(const hr_bench *bench)
{
    double others_bytes = hr_other_solver_bytes(bench->size);
    if (bench->size > HR_LARGEST_ORDER)
        return others_bytes;
    hr_system plan = system_plan(bench, (hr_ranks){.count = 1});
    return fmax(hr_lu_bytes(&plan), others_bytes);
}

static bool linpack_plan(hr_bench *bench, hr_error *error)
{
    (void)error;
    bench->size = bench->size ? bench->size : DEFAULT_ORDER;
    return true;
}

static const hr_option options[] = {
    {"gauss", NULL, "Also time textbook Gaussian elimination, on one thread", HR_FLAG,
     HR_INTO(comparisons, gauss)},
    {"lapack", NULL, "Also time the installed LAPACK's dgesv", HR_FLAG,
     HR_INTO(comparisons, lapack)},
    {0},
};

const hr_benchmark hr_linpack_benchmark = {
    .name = "linpack",
    .summary = "A dense linear system on one node",
    .doc = "Solves a dense linear system by LU with partial pivoting, and checks the residual.\v"
           "Example:  headroom bench linpack -n 100,1000 --threads 1 --lapack",
    .size_doc = "The order of the matrix (default: 1000)",
    .seconds = 1,
    .options = {.rows = options},
    .options_bytes = sizeof(comparisons),
    .copies = true,
    .plan = linpack_plan,
    .memory_bytes = linpack_memory_bytes,
    .run = linpack_run,
};
