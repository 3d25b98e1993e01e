/* The High-Performance Linpack benchmark, by the rules of Petitet, Whaley, Dongarra and Cleary. */
#include "bench/hpl/hpl.h"

#include <math.h>

/* A file may tighten the check, but neither loosen it nor turn it off. */
static double limit_of(const hr_hpl_input *input)
{
    return input->threshold > 0 ? fmin(input->threshold, HR_RESIDUAL_LIMIT) : HR_RESIDUAL_LIMIT;
}

static hr_grid grid_make(hr_ranks all, hr_hpl_test test)
{
    int p = test.column_major ? all.rank % test.grid_rows : all.rank / test.grid_columns;
    int q = test.column_major ? all.rank / test.grid_rows : all.rank % test.grid_columns;
    hr_grid grid = {.all = all, .row = hr_ranks_split(&all, p, q)};
    grid.column = hr_ranks_split(&all, q, p);
    return grid;
}

/* One solve, timed once. Returns the scaled residual. */
static double test_solve(hr_bench bench, hr_ranks members, hr_hpl_test test,
                         hr_bench_result *result)
{
    const hr_hpl_options *options = bench.options;
    hr_grid grid = grid_make(members, test);
    hr_lu *solver = hr_lu_create(hr_system_plan(bench.width, grid, test.order, test.block));
    bench.ranks = &members;
    double n = (double)test.order;
    result->time_s = hr_bench_time(&bench, hr_lu_work(solver), 0).best_s;
    result->flops_per_s = (2 * n * n * n / 3 + 1.5 * n * n) / result->time_s;
    result->own_s = hr_lu_product_s_per_flop(solver);
    hr_norms norms =
        hr_solution_check(result, &members, hr_lu_solution(solver), limit_of(&options->input));
    hr_bench_figure_add(result, "norm_a", NULL, "", norms.a);
    hr_bench_figure_add(result, "norm_b", NULL, "", norms.b);
    hr_bench_figure_add(result, "norm_x", NULL, "", norms.x);
    hr_bench_figure_add(result, "norm_residual", NULL, "", norms.residual);
    hr_lu_free(solver);
    hr_ranks_free(&grid.row);
    hr_ranks_free(&grid.column);
    return norms.scaled;
}

/* Ranks beyond the grid sit out. Returns whether it passed. */
static bool test_run(const hr_bench *bench, hr_hpl_test test, hr_bench_report *report)
{
    hr_bench_result *result = hr_bench_result_add(bench, report, "");
    result->size = test.order;
    result->ranks = test.grid_rows * test.grid_columns;
    hr_bench_roof_compute(bench, result, HR_FP_F64);
    result->roof *= (double)result->ranks / bench->ranks->count;
    hr_bench_figure_add(result, "block", "NB", "", (double)test.block);
    hr_bench_text_add(result, "grid", "grid", "%dx%d", test.grid_rows, test.grid_columns);
    bool member = bench->ranks->rank < result->ranks;
    hr_ranks members = hr_ranks_split(bench->ranks, member, bench->ranks->rank);
    double scaled_residual = member ? test_solve(*bench, members, test, result) : NAN;
    hr_ranks_free(&members);
    hr_ranks_rest(bench->ranks);
    if (!bench->brief)
        hr_hpl_lines_add(report, test, bench->width, result, scaled_residual);
    return !result->failure;
}

static void notes_add(const hr_hpl_options *options, hr_bench_report *report)
{
    hr_bench_note_add(report, "hpl is an independent implementation of HPL's rules.");
    if (!options->path)
        return;
    hr_bench_note_add(report, "The input file's lines after the threshold choose among variants of "
                              "HPL's own code, and do not apply.");
    if (!options->input.to_stdout)
        hr_bench_note_add(report, "The input file names another output device, but results always "
                                  "go to the standard output.");
    if (limit_of(&options->input) != options->input.threshold)
        hr_bench_note_add(report,
                          "The residual is checked against 16, not the input file's threshold.");
}

static bool hpl_run(const hr_bench *bench, hr_bench_report *report, hr_error *error)
{
    (void)error;
    size_t tests = hr_hpl_test_count(bench), failed = 0;
    for (size_t i = 0; i < tests; i++)
        failed += !test_run(bench, hr_hpl_test_at(bench, i), report);
    if (!bench->brief)
        hr_hpl_summary_add(report, tests, failed);
    notes_add(bench->options, report);
    return true;
}

const hr_benchmark hr_hpl_benchmark = {
    .name = "hpl",
    .summary = "A dense linear system over all ranks, as for the TOP500",
    .doc = "High-Performance Linpack: block-cyclic LU on a P x Q grid of ranks.\v"
           "Example:  mpirun -n 4 headroom bench hpl --memory 80",
    .size_doc = "N, the order of the matrix (default: one that takes about --seconds)",
    .seconds = 20,
    .options.rows = hr_hpl_option_rows,
    .options_bytes = sizeof(hr_hpl_options),
    .in_suite = true,
    .load = hr_hpl_load,
    .plan = hr_hpl_plan,
    .memory_bytes = hr_hpl_memory_bytes,
    .run = hpl_run,
};
