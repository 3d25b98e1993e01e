/* Semicoarsening multigrid, of which each rank has a band of rows. A step is a V-cycle: hundreds of
 * short loops with a small message before each, and a sum over the ranks. */
#include "base/numbers/noise.h"
#include "bench/grid/workload.h"
#include "bench/loops.h"
#include "bench/multigrid/levels.h"

#include <float.h>

HR_LOOPS_DECLARE(hr_multigrid_loops, hr_multigrid_f64);

enum { USUAL_SIZE = 512, LEAST_SIZE = 2, SEED = 1 };
enum { LEVEL_SUM = 2 }; /* all levels have so many times the cells of the finest */

/* A cycle cuts the residual and the error by more than this. */
static const double slowest_factor = 0.2;

typedef struct {
    const hr_bench *bench;
    hr_halo_post post;
    hr_multigrid grid;
    size_t steps;
    double residual;     /* after the last cycle, as a root mean square */
    double worst_factor; /* of a cycle after the first, until rounding takes over */
} problem;

/* The solution is chosen, with a smooth part and a rough one, and f is made from it. */
static double exact_at(long size, long x, long y)
{
    if (x < 0 || y < 0 || x == size || y == size)
        return 0;
    double scale = 1 / (double)(size + 1), s = (double)(x + 1) * scale, t = (double)(y + 1) * scale;
    return 16 * s * (1 - s) * t * (1 - t) + 0.125 * hr_noise(SEED, (uint64_t)(y * size + x));
}

static void colour_start(const hr_field *f, long size, int colour)
{
#pragma omp parallel for schedule(static)
    for (long y = f->box.y; y < f->box.y + f->box.height; y++)
        for (long x = colour; x < size; x += 2)
            hr_field_row(f, y)[x / 2] = 4 * exact_at(size, x, y) -
                                        (exact_at(size, x - 1, y) + exact_at(size, x + 1, y)) -
                                        (exact_at(size, x, y - 1) + exact_at(size, x, y + 1));
}

static double colour_error(const hr_field *u, long size, int colour)
{
    double largest = 0;
#pragma omp parallel for schedule(static) reduction(max : largest)
    for (long y = u->box.y; y < u->box.y + u->box.height; y++)
        for (long x = colour; x < size; x += 2)
            largest =
                hr_deviation_larger(largest, hr_field_row(u, y)[x / 2] - exact_at(size, x, y));
    return largest;
}

static void multigrid_step(void *state)
{
    problem *self = state;
    double squares = hr_ranks_reduced(self->bench->ranks, hr_multigrid_cycle(&self->grid), HR_SUM);
    double residual = sqrt(squares) / (double)self->bench->size;
    if (self->steps++ && self->residual > 1e4 * DBL_EPSILON)
        self->worst_factor = fmax(self->worst_factor, residual / self->residual);
    self->residual = residual;
}

static void problem_check(const problem *self, hr_bench_result *result)
{
    double size = (double)self->bench->size, error = 0;
    const hr_multigrid_colour *colours = self->grid.levels.items[0].colours;
    if (hr_bench_planted("multigrid"))
        *colours[HR_DROPPED].u.origin += 2 * pow(slowest_factor, (double)self->steps) + 1e-6;
    uint64_t checksum = 0;
    for (int colour = 0; colour < HR_COLOURS; colour++) {
        error = fmax(error, colour_error(&colours[colour].u, (long)size, colour));
        checksum = 3 * checksum + hr_field_checksum(&colours[colour].u);
    }
    error = hr_ranks_reduced(self->bench->ranks, error, HR_MAX);
    /* The equations' condition number is about size^2 / 2. */
    double allowed = pow(slowest_factor, (double)self->steps) + DBL_EPSILON * (size * size + 16);
    hr_bench_check(result, self->worst_factor <= slowest_factor,
                   "a cycle left %.2g of the residual", self->worst_factor);
    hr_bench_check(result, error <= allowed, "a cell is off the exact solution by %.2g", error);
    hr_bench_figure_add(result, "levels", "levels", "", (double)self->grid.levels.count);
    hr_bench_figure_add(result, "convergence_factor", NULL, "",
                        self->worst_factor > 0 ? self->worst_factor : NAN);
    hr_bench_figure_add(result, "residual", NULL, "", self->residual);
    hr_bench_figure_add(result, "error", "error", "", error);
    hr_workload_checksum_add(self->bench, result, checksum);
}

static bool multigrid_run(const hr_bench *bench, hr_bench_report *report, hr_error *error)
{
    (void)error;
    long size = (long)bench->size;
    problem self = {bench, .post.ranks = bench->ranks};
    self.grid = hr_multigrid_create(HR_LOOPS(hr_multigrid_f64, bench->width), size, &self.post);
    for (int colour = 0; colour < HR_COLOURS; colour++)
        colour_start(&self.grid.levels.items[0].colours[colour].f, size, colour);
    if (hr_bench_planted("multigrid-cycle"))
        self.grid.levels.items[1].colours[HR_DROPPED].residual_share[size / 8] = 0;
    /* Each level's u and f are read, and its u written. */
    double array_bytes = LEVEL_SUM * (double)size * (double)size * sizeof(double);
    hr_workload workload = {"V-cycles",
                            multigrid_step,
                            &self,
                            &self.post,
                            .step_flops = hr_multigrid_flops(&self.grid),
                            .step_bytes = 3 * array_bytes,
                            .written_fraction = 1.0 / 3,
                            .working_set_bytes = 2 * array_bytes};
    problem_check(&self, hr_workload_run(bench, report, workload));
    hr_multigrid_free(&self.grid);
    return true;
}

/* Five fields a level, and five rows of coefficients for each colour and halving. */
static double multigrid_memory_bytes(const hr_bench *bench)
{
    double size = (double)bench->size, rows = size / bench->ranks->count + 1, bytes = 0;
    for (size_t columns = bench->size; columns; columns /= 2)
        bytes += 5 * hr_field_bytes((double)columns / 2 + 1, rows + 2 * log2(size) + 4);
    return bytes;
}

static bool multigrid_plan(hr_bench *bench, hr_error *error)
{
    return hr_workload_size_settle(bench, USUAL_SIZE, (size_t)fmax(LEAST_SIZE, bench->ranks->count),
                                   "for two levels and a row on each rank", error);
}

const hr_benchmark hr_multigrid_benchmark = {
    .name = "multigrid",
    .summary = "Semicoarsening multigrid with many small messages, as in SMG2000",
    .doc = "V-cycles of semicoarsening multigrid, whose line solves cross the ranks, checked "
           "against a known solution.\v"
           "Example:  mpirun -n 2 headroom bench multigrid --size 512 --steps 500",
    .size_doc = "Cells along a side of the whole square (default: 512)",
    .seconds = 1,
    .options.shared = &hr_workload_option_table,
    .options_bytes = sizeof(hr_workload_options),
    .work_is_fixed = hr_workload_has_steps,
    .plan = multigrid_plan,
    .memory_bytes = multigrid_memory_bytes,
    .run = multigrid_run,
};
