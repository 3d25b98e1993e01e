#include "bench/hpcg/problem.h"

#include "bench/bench.h"

#include <stdlib.h>

static const double diagonal_value = 26, off_diagonal_value = -1;

/* A rank's points, in a frame one point thick. */
typedef struct {
    size_t n[3];
    uint32_t *columns; /* of each point; HR_NO_ROW outside the whole domain */
} framed_box;

static uint32_t *column_at(const framed_box *box, size_t x, size_t y, size_t z)
{
    return &box->columns[(z * (box->n[1] + 2) + y) * (box->n[0] + 2) + x];
}

static size_t row_generate(const void *context, size_t row, uint32_t *indices, double *values)
{
    const framed_box *box = context;
    size_t x = row % box->n[0], y = row / box->n[0] % box->n[1], z = row / box->n[0] / box->n[1];
    size_t length = 0;
    for (size_t line = 0; line < 9; line++) {
        const uint32_t *columns = column_at(box, x, y + line % 3, z + line / 3);
        for (int i = 0; i < 3; i++) {
            if (columns[i] == HR_NO_ROW || columns[i] == row)
                continue;
            if (indices) {
                indices[length] = columns[i];
                values[length] = off_diagonal_value;
            }
            length++;
        }
    }
    return length;
}

/* The rank one step away along each axis, or -1. */
static int neighbour_find(hr_hpcg_shape shape, int rank, const int step[3])
{
    int neighbour = rank;
    for (int axis = 0, stride = 1; axis < 3; stride *= (int)shape.ranks[axis++]) {
        int place = rank / stride % (int)shape.ranks[axis] + step[axis];
        if (place < 0 || place >= (int)shape.ranks[axis])
            return -1;
        neighbour += step[axis] * stride;
    }
    return neighbour;
}

/* Numbers the frame's points on one side, and lists the rank's own next to them. */
static void neighbour_add(hr_hpcg_level *level, const framed_box *box, int rank, const int step[3])
{
    hr_hpcg_halo *halo = &level->halo;
    size_t low[3], high[3], at = halo->starts[halo->neighbours];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = step[axis] > 0 ? box->n[axis] : 1;
        high[axis] = step[axis] < 0 ? 1 : box->n[axis];
    }
    for (size_t z = low[2]; z <= high[2]; z++)
        for (size_t y = low[1]; y <= high[1]; y++)
            for (size_t x = low[0]; x <= high[0]; x++, at++) {
                halo->sent_rows[at] = *column_at(box, x, y, z);
                *column_at(box, x + (size_t)step[0], y + (size_t)step[1], z + (size_t)step[2]) =
                    (uint32_t)(level->rows + at);
            }
    halo->ranks[halo->neighbours] = rank;
    halo->starts[++halo->neighbours] = at;
}

static void level_generate(hr_hpcg_level *level, hr_hpcg_shape shape, int rank, int depth)
{
    framed_box box = {
        .n = {shape.points[0] >> depth, shape.points[1] >> depth, shape.points[2] >> depth}};
    size_t *n = box.n, framed = (n[0] + 2) * (n[1] + 2) * (n[2] + 2);
    level->rows = n[0] * n[1] * n[2];
    level->fine_rows = depth ? hr_allocate(level->rows, sizeof(uint32_t)) : NULL;
    box.columns = hr_allocate(framed, sizeof *box.columns);
    for (size_t i = 0; i < framed; i++)
        box.columns[i] = HR_NO_ROW;
    for (size_t z = 0, row = 0; z < n[2]; z++)
        for (size_t y = 0; y < n[1]; y++)
            for (size_t x = 0; x < n[0]; x++, row++) {
                *column_at(&box, x + 1, y + 1, z + 1) = (uint32_t)row;
                if (depth)
                    level->fine_rows[row] = (uint32_t)(2 * ((z * 2 * n[1] + y) * 2 * n[0] + x));
            }
    level->halo.sent_rows = hr_allocate(framed - level->rows, sizeof(uint32_t));
    for (int side = 0; side < 27; side++) {
        int step[3] = {side % 3 - 1, side / 3 % 3 - 1, side / 9 - 1};
        int neighbour = neighbour_find(shape, rank, step);
        if (neighbour >= 0 && neighbour != rank)
            neighbour_add(level, &box, neighbour, step);
    }
    level->columns = level->rows + level->halo.starts[level->halo.neighbours];
    level->off_diagonal = hr_csr_create(level->rows, level->columns, row_generate, &box);
    free(box.columns);
}

static void plain_multiply(const hr_hpcg_problem *problem, const hr_hpcg_level *level, double *x,
                           double *y)
{
    (void)problem;
#pragma omp parallel for schedule(static)
    for (size_t row = 0; row < level->rows; row++)
        y[row] = level->diagonal[row] * x[row] + hr_csr_row_product(&level->off_diagonal, row, x);
}

static void row_relax(const hr_hpcg_level *level, size_t row)
{
    level->x[row] = (level->b[row] - hr_csr_row_product(&level->off_diagonal, row, level->x)) /
                    level->diagonal[row];
}

static void plain_forward(const hr_hpcg_problem *problem, const hr_hpcg_level *level)
{
    (void)problem;
    for (size_t row = 0; row < level->rows; row++)
        row_relax(level, row);
}

static void plain_backward(const hr_hpcg_problem *problem, const hr_hpcg_level *level)
{
    (void)problem;
    for (size_t row = level->rows; row-- > 0;)
        row_relax(level, row);
}

static void plain_product(const hr_hpcg_problem *problem, const hr_hpcg_level *level)
{
    plain_multiply(problem, level, level->x, level->product);
}

static const hr_hpcg_kernels plain = {plain_multiply, plain_forward, plain_backward, plain_backward,
                                      plain_product};

double *hr_hpcg_vector_create(const hr_hpcg_level *level)
{
    return hr_bench_array(level->columns + HR_SLICED_SPARE_COLUMNS, sizeof(double));
}

void hr_hpcg_vectors_allocate(hr_hpcg_problem *problem)
{
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++) {
        hr_hpcg_level *level = &problem->levels[depth];
        level->diagonal = hr_bench_array(level->rows, sizeof(double));
        level->b = hr_bench_array(level->rows, sizeof(double));
        level->x = hr_hpcg_vector_create(level);
        level->product = hr_bench_array(level->rows, sizeof(double));
        level->halo.sent = hr_allocate(level->columns - level->rows + 1, sizeof(double));
    }
    problem->b = hr_bench_array(problem->levels[0].rows, sizeof(double));
    problem->x = hr_hpcg_vector_create(problem->levels);
    problem->direction = hr_hpcg_vector_create(problem->levels);
}

hr_hpcg_problem hr_hpcg_problem_generate(const hr_ranks *ranks, hr_hpcg_shape shape)
{
    hr_hpcg_problem problem = {.ranks = ranks, .kernels = &plain};
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++)
        level_generate(&problem.levels[depth], shape, ranks->rank, depth);
    hr_hpcg_vectors_allocate(&problem);
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++)
        for (size_t row = 0; row < problem.levels[depth].rows; row++)
            problem.levels[depth].diagonal[row] = diagonal_value;
    const hr_csr *finest = &problem.levels[0].off_diagonal;
    for (size_t row = 0; row < finest->rows; row++)
        problem.b[row] =
            diagonal_value + off_diagonal_value * (double)hr_csr_row_length(finest, row);
    return problem;
}

static void level_free(hr_hpcg_level *level)
{
    for (int thread = 0; thread < level->threads; thread++) {
        hr_sliced_free(&level->shares[thread].rows.off_diagonal);
        free(level->shares[thread].stage_starts);
        free(level->shares[thread].halo_slices.items);
    }
    hr_csr_free(&level->off_diagonal);
    void *arrays[] = {level->diagonal, level->b, level->x, level->product, level->shares};
    for (size_t i = 0; i < HR_LENGTH(arrays); i++)
        hr_bench_array_free(arrays[i]);
    free(level->halo.sent_rows);
    free(level->halo.sent);
    free(level->fine_rows);
    free(level->places);
}

void hr_hpcg_problem_free(hr_hpcg_problem *problem)
{
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++)
        level_free(&problem->levels[depth]);
    hr_bench_array_free(problem->b);
    hr_bench_array_free(problem->x);
    hr_bench_array_free(problem->direction);
}

void hr_hpcg_halo_exchange(const hr_hpcg_problem *problem, const hr_hpcg_level *level, double *x)
{
    const hr_hpcg_halo *halo = &level->halo;
    hr_transfer transfers[2 * HR_HPCG_NEIGHBOURS] = {0}, *next = transfers;
    for (int i = 0; i < halo->neighbours; i++)
        hr_ranks_receive(problem->ranks, x + level->rows + halo->starts[i],
                         (halo->starts[i + 1] - halo->starts[i]) * sizeof *x, halo->ranks[i], 0,
                         next++);
    for (int i = 0; i < halo->neighbours; i++) {
        for (size_t at = halo->starts[i]; at < halo->starts[i + 1]; at++)
            halo->sent[at] = x[halo->sent_rows[at]];
        hr_ranks_send(problem->ranks, halo->sent + halo->starts[i],
                      (halo->starts[i + 1] - halo->starts[i]) * sizeof *x, halo->ranks[i], 0,
                      next++);
    }
    hr_transfers_wait(transfers, (size_t)(next - transfers));
}
