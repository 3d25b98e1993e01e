#include "bench/hpcg/rating.h"

#include "base/clock.h"
#include "bench/hpcg/checks.h"
#include "bench/hpcg/reorder.h"
#include "bench/hpcg/solver.h"

enum { REFERENCE_ITERATIONS = 50, MOST_ITERATIONS = 500, SETS_A_SETUP = 10 };

static const double most_variance = 1e-6;

typedef struct {
    double rows[HR_HPCG_LEVELS], entries[HR_HPCG_LEVELS]; /* of all ranks */
    double setup_s, reordering_s, reference_reduction;
    int iterations; /* of a set */
    double sets, time_s;
} run_record;

/* Products and sweeps over a level's matrix in one V-cycle. */
static int cycle_passes(int depth)
{
    return depth == HR_HPCG_LEVELS - 1 ? 2 : 5;
}

/* HPCG's count. An iteration has a V-cycle, a product, three dot products and three updates; a set
 * starts with one product, one dot product and one update. */
static double set_flops(const run_record *run)
{
    double iteration = 2 * run->entries[0] + 12 * run->rows[0];
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++)
        iteration += cycle_passes(depth) * 2 * run->entries[depth];
    return run->iterations * iteration + 2 * run->entries[0] + 4 * run->rows[0];
}

static double matrix_bytes(const hr_hpcg_level *level)
{
    double bytes = (double)level->rows * sizeof *level->diagonal;
    for (int thread = 0; thread < level->threads; thread++)
        bytes += hr_sliced_bytes(&level->shares[thread].rows.off_diagonal);
    return bytes;
}

/* Each level has three vectors, and the solver two more that it uses in every iteration. */
static double problem_bytes(const hr_hpcg_problem *problem)
{
    double bytes = 2 * (double)problem->levels[0].rows * sizeof(double);
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++) {
        const hr_hpcg_level *level = &problem->levels[depth];
        bytes += matrix_bytes(level) + 3 * (double)level->rows * sizeof(double);
    }
    return bytes;
}

/* A rank's traffic in an iteration, if each loop moves its arrays once. A pass over a matrix goes
 * with two vectors, and the dot products and updates with 13 together. The product that follows a
 * sweep finds all but its result in the cache. */
static double iteration_bytes(const hr_hpcg_problem *problem)
{
    double bytes = 13 * (double)problem->levels[0].rows * sizeof(double);
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++) {
        const hr_hpcg_level *level = &problem->levels[depth];
        double vector_bytes = (double)level->rows * sizeof(double);
        int fused = depth < HR_HPCG_LEVELS - 1, passes = cycle_passes(depth) - fused + (depth == 0);
        bytes += passes * (matrix_bytes(level) + 2 * vector_bytes) + fused * vector_bytes;
    }
    return bytes;
}

/* Of those, each pass and each of the three updates writes one vector. */
static double iteration_written_bytes(const hr_hpcg_problem *problem)
{
    double rows = 4 * (double)problem->levels[0].rows; /* the updates, and the product */
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++)
        rows += cycle_passes(depth) * (double)problem->levels[depth].rows;
    return rows * sizeof(double);
}

static double phase_start(const hr_bench *bench)
{
    hr_ranks_barrier(bench->ranks);
    return hr_clock_s();
}

static double slowest_s(const hr_bench *bench, double start_s)
{
    return hr_ranks_reduced(bench->ranks, hr_clock_s() - start_s, HR_MAX);
}

/* The plain kernels set the goal, and are not timed. */
static hr_hpcg_problem problem_prepare(const hr_bench *bench, hr_hpcg_shape shape, run_record *run)
{
    double start_s = phase_start(bench);
    hr_hpcg_problem plain = hr_hpcg_problem_generate(bench->ranks, shape);
    run->setup_s = slowest_s(bench, start_s);
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++) {
        const hr_csr *matrix = &plain.levels[depth].off_diagonal;
        run->rows[depth] = (double)matrix->rows;
        run->entries[depth] = (double)(matrix->rows + matrix->starts[matrix->rows]);
    }
    hr_ranks_allreduce(bench->ranks, run->rows, HR_HPCG_LEVELS, HR_SUM);
    hr_ranks_allreduce(bench->ranks, run->entries, HR_HPCG_LEVELS, HR_SUM);
    run->reference_reduction =
        hr_hpcg_solve(&plain, (hr_hpcg_progress){REFERENCE_ITERATIONS, 0}, true).reduction;
    start_s = phase_start(bench);
    hr_hpcg_problem tuned = hr_hpcg_problem_reorder(&plain, bench->width);
    run->reordering_s = slowest_s(bench, start_s);
    hr_hpcg_problem_free(&plain);
    return tuned;
}

static bool convergence_check(const hr_hpcg_problem *problem, run_record *run,
                              hr_bench_result *result)
{
    if (hr_bench_planted("hpcg-convergence"))
        problem->levels[1].diagonal[0] = 0;
    hr_hpcg_progress made =
        hr_hpcg_solve(problem, (hr_hpcg_progress){MOST_ITERATIONS, run->reference_reduction}, true);
    run->iterations =
        made.iterations > REFERENCE_ITERATIONS ? made.iterations : REFERENCE_ITERATIONS;
    return hr_bench_check(result, hr_hpcg_reached(made.reduction, run->reference_reduction),
                          "the residual fell to %.3g in %d iterations, and the reference's to %.3g",
                          made.reduction, made.iterations, run->reference_reduction);
}

static bool sets_time(const hr_bench *bench, const hr_hpcg_problem *problem, run_record *run,
                      hr_bench_result *result)
{
    bool planted = hr_bench_planted("hpcg-repeat");
    double mean = 0, squares = 0, start_s = phase_start(bench);
    do {
        hr_hpcg_progress limit = {planted && run->sets == 1 ? 1 : run->iterations, 0};
        double reduction = hr_hpcg_solve(problem, limit, true).reduction, step = reduction - mean;
        mean += step / ++run->sets;
        squares += step * (reduction - mean);
        run->time_s = slowest_s(bench, start_s);
    } while (run->time_s < bench->seconds || (planted && run->sets == 1));
    hr_bench_figure_add(result, "scaled_residual", NULL, "", mean);
    return hr_bench_check(result, squares / run->sets < most_variance,
                          "the sets' residuals differ, with a variance of %.3g",
                          squares / run->sets);
}

/* Only the reference's iterations earn FLOPs, and each set pays for a tenth of the set-up. */
static void rating_add(const hr_bench *bench, const hr_hpcg_problem *problem, const run_record *run,
                       hr_bench_result *result)
{
    double flops = run->sets * set_flops(run);
    double charged_s = run->time_s + run->sets * (run->setup_s + run->reordering_s) / SETS_A_SETUP;
    double bytes = run->sets * run->iterations *
                   hr_ranks_reduced(bench->ranks, iteration_bytes(problem), HR_SUM);
    result->time_s = run->time_s;
    result->flops_per_s = flops * REFERENCE_ITERATIONS / run->iterations / charged_s;
    result->bytes_per_s = bytes / run->time_s;
    /* Taken from one rank, so that all choose the same roof. */
    double held_bytes = hr_ranks_reduced(bench->ranks, problem_bytes(problem), HR_MAX);
    double written = iteration_written_bytes(problem) / iteration_bytes(problem);
    hr_traffic_mix mix = {.written_fraction = hr_ranks_reduced(bench->ranks, written, HR_MAX)};
    hr_bench_roof_traffic(bench, result, HR_FP_F64, held_bytes, flops / bytes, mix);
    hr_bench_figure_add(result, "raw_flops_per_s", "before charges", "FLOP/s", flops / run->time_s);
    hr_bench_figure_add(result, "iterations", "iterations", "", run->iterations);
    hr_bench_figure_add(result, "sets", "sets", "", run->sets);
    hr_bench_figure_add(result, "flops", NULL, "", flops);
}

void hr_hpcg_rate(const hr_bench *bench, hr_hpcg_shape shape, hr_bench_result *result)
{
    run_record run = {0};
    hr_hpcg_problem problem = problem_prepare(bench, shape, &run);
    size_t own_rows = shape.points[0] * shape.points[1] * shape.points[2];
    if (hr_hpcg_kernels_check(&problem, own_rows, result) &&
        convergence_check(&problem, &run, result) && sets_time(bench, &problem, &run, result))
        rating_add(bench, &problem, &run, result);
    hr_bench_figure_add(result, "setup_s", "set-up", "s", run.setup_s);
    hr_bench_figure_add(result, "reordering_s", "reordering", "s", run.reordering_s);
    hr_bench_figure_add(result, "reference_scaled_residual", NULL, "", run.reference_reduction);
    hr_bench_figure_add(result, "rows", NULL, "", run.rows[0]);
    hr_bench_figure_add(result, "nonzeros", NULL, "", run.entries[0]);
    hr_hpcg_problem_free(&problem);
}
