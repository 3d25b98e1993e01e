#include "bench/hpcg/checks.h"

#include "base/numbers/noise.h"
#include "bench/bench.h"
#include "bench/hpcg/solver.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { DISTINCT_ROWS = 9, MOST_PLAIN_ITERATIONS = 12, MOST_PRECONDITIONED_ITERATIONS = 2 };

static const double matrix_norm = 52;

typedef struct {
    const hr_hpcg_problem *problem;
    const hr_hpcg_level *finest;
    size_t own_rows;
    double *vectors[2];
    hr_bench_result *result;
} trial;

/* The sums are of small whole numbers, and so exact in any order. */
static bool product_check(const trial *self)
{
    const hr_hpcg_level *finest = self->finest;
    for (size_t row = 0; row < self->own_rows; row++)
        self->vectors[0][finest->places[row]] = 1;
    hr_hpcg_multiply(self->problem, self->vectors[0], finest->product);
    double wrong = 0;
    for (size_t row = 0; row < finest->rows; row++)
        wrong += finest->product[row] != self->problem->b[row];
    wrong = hr_ranks_reduced(self->problem->ranks, wrong, HR_SUM);
    return hr_bench_check(self->result, wrong == 0,
                          "rows in which the product with the exact solution is wrong: %.0f",
                          wrong);
}

/* x' A y, or x' M y with the preconditioner M. */
static double form(const trial *self, const double *x, double *y, bool preconditioner)
{
    if (preconditioner) {
        memcpy(self->finest->b, y, self->finest->rows * sizeof *y);
        hr_hpcg_precondition(self->problem);
    } else {
        hr_hpcg_multiply(self->problem, y, self->finest->x);
    }
    return hr_hpcg_dot(self->problem, x, self->finest->x);
}

static bool symmetry_check(const trial *self, bool preconditioner)
{
    double *x = self->vectors[0], *y = self->vectors[1];
    uint64_t seed = 2 * (uint64_t)self->problem->ranks->rank;
    for (size_t row = 0; row < self->own_rows; row++) {
        x[self->finest->places[row]] = 1 + hr_noise(seed, row);
        y[self->finest->places[row]] = 1 + hr_noise(seed + 1, row);
    }
    double scale = 2 * matrix_norm * DBL_EPSILON * hr_hpcg_dot(self->problem, x, x);
    scale *= hr_hpcg_dot(self->problem, y, y);
    double one_way = form(self, x, y, preconditioner);
    double departure = fabs(one_way - form(self, y, x, preconditioner)) / scale;
    hr_bench_figure_add(self->result, preconditioner ? "multigrid_asymmetry" : "product_asymmetry",
                        NULL, "", departure);
    return hr_bench_check(self->result, departure <= 1,
                          "the %s departs from symmetry by %.3g times what rounding allows",
                          preconditioner ? "preconditioner" : "product", departure);
}

/* A huge diagonal with ten distinct values gives ten clusters of eigenvalues. Conjugate gradients
 * then need about ten iterations, and Gauss-Seidel is nearly exact. */
static bool spectrum_check(const trial *self)
{
    const hr_hpcg_problem *problem = self->problem;
    double *changed[] = {self->finest->diagonal, problem->b};
    size_t bytes = self->finest->rows * sizeof(double);
    size_t distinct = hr_bench_planted("hpcg-spectrum") ? 2 * DISTINCT_ROWS : DISTINCT_ROWS;
    for (int i = 0; i < 2; i++) {
        memcpy(self->vectors[i], changed[i], bytes);
        for (size_t row = 0; row < self->own_rows; row++)
            changed[i][self->finest->places[row]] *=
                problem->ranks->rank == 0 && row < distinct ? 1e6 * (double)(row + 2) : 1e6;
    }
    hr_hpcg_progress limit = {50, 1e-12}, plain = hr_hpcg_solve(problem, limit, false);
    hr_hpcg_progress helped = hr_hpcg_solve(problem, limit, true);
    for (int i = 0; i < 2; i++)
        memcpy(changed[i], self->vectors[i], bytes);
    hr_bench_figure_add(self->result, "spectral_iterations", NULL, "", plain.iterations);
    hr_bench_figure_add(self->result, "spectral_preconditioned_iterations", NULL, "",
                        helped.iterations);
    return hr_bench_check(self->result,
                          plain.iterations <= MOST_PLAIN_ITERATIONS &&
                              helped.iterations <= MOST_PRECONDITIONED_ITERATIONS &&
                              !isnan(plain.reduction + helped.reduction),
                          "the spectral test took %d iterations, and %d with the preconditioner; "
                          "%d and %d are allowed",
                          plain.iterations, helped.iterations, MOST_PLAIN_ITERATIONS,
                          MOST_PRECONDITIONED_ITERATIONS);
}

/* Each spoils one row of the last rank, in a way that the checks before its own let pass. */
static void errors_plant(const hr_hpcg_problem *problem)
{
    if (problem->ranks->rank != problem->ranks->count - 1)
        return;
    double *values = problem->levels[0].shares->rows.off_diagonal.values;
    if (hr_bench_planted("hpcg-product"))
        values[0] *= 1 + 1e-10;
    if (hr_bench_planted("hpcg-symmetry")) {
        values[0] += 1;
        values[HR_SLICE_ROWS] -= 1;
    }
    if (hr_bench_planted("hpcg-multigrid"))
        problem->levels[1].shares->rows.off_diagonal.values[0] *= 1e4;
}

bool hr_hpcg_kernels_check(const hr_hpcg_problem *problem, size_t own_rows, hr_bench_result *result)
{
    trial self = {problem, problem->levels, own_rows, .result = result};
    for (int i = 0; i < 2; i++)
        self.vectors[i] = hr_hpcg_vector_create(self.finest);
    errors_plant(problem);
    bool passed = product_check(&self) && symmetry_check(&self, false) &&
                  symmetry_check(&self, true) && spectrum_check(&self);
    for (int i = 0; i < 2; i++)
        hr_bench_array_free(self.vectors[i]);
    return passed;
}
