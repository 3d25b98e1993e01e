#include "bench/hpcg/reorder.h"

#include "bench/bench.h"
#include "bench/hpcg/staged.h"

#include <omp.h>
#include <stdlib.h>

enum { THREAD_STAGE_ROWS = 64 };

typedef struct {
    size_t stages, reach, *starts;
    uint32_t *rows;       /* stage by stage */
    bool *refers_to_halo; /* of each row */
} schedule;

/* Whichever of two rows refers to the other, the later one gets a later stage. */
static uint32_t row_stage_settle(const hr_csr *matrix, size_t row, uint32_t *stages,
                                 bool *refers_to_halo)
{
    const uint32_t *columns = matrix->indices + matrix->starts[row];
    size_t length = hr_csr_row_length(matrix, row);
    uint32_t stage = stages[row];
    for (size_t k = 0; k < length; k++)
        if (columns[k] < row && stages[columns[k]] >= stage)
            stage = stages[columns[k]] + 1;
    for (size_t k = 0; k < length; k++) {
        *refers_to_halo |= columns[k] >= matrix->rows;
        if (columns[k] > row && stages[columns[k]] <= stage)
            stages[columns[k]] = stage + 1;
    }
    return stages[row] = stage;
}

static size_t reach_find(const hr_csr *matrix, const uint32_t *stages)
{
    size_t reach = 0;
#pragma omp parallel for reduction(max : reach)
    for (size_t row = 0; row < matrix->rows; row++)
        for (size_t k = matrix->starts[row]; k < matrix->starts[row + 1]; k++)
            if (matrix->indices[k] < row && stages[row] - stages[matrix->indices[k]] > reach)
                reach = stages[row] - stages[matrix->indices[k]];
    return reach;
}

static schedule schedule_create(const hr_csr *matrix)
{
    schedule self = {.rows = hr_allocate(matrix->rows, sizeof(uint32_t)),
                     .refers_to_halo = hr_allocate(matrix->rows, sizeof(bool))};
    uint32_t *stages = hr_allocate(matrix->columns, sizeof *stages);
    for (size_t row = 0; row < matrix->rows; row++)
        if (row_stage_settle(matrix, row, stages, &self.refers_to_halo[row]) >= self.stages)
            self.stages = stages[row] + 1;
    self.starts = hr_allocate(self.stages + 2, sizeof *self.starts);
    for (size_t row = 0; row < matrix->rows; row++)
        self.starts[stages[row] + 2]++;
    for (size_t stage = 0; stage < self.stages; stage++)
        self.starts[stage + 2] += self.starts[stage + 1];
    for (size_t row = 0; row < matrix->rows; row++)
        self.rows[self.starts[stages[row] + 1]++] = (uint32_t)row;
    self.reach = reach_find(matrix, stages);
    free(stages);
    return self;
}

/* Lists a thread's part of every stage, in whole slices. Returns their count. */
static size_t share_list(const schedule *plan, size_t thread, size_t threads, hr_hpcg_share *share,
                         uint32_t *order)
{
    size_t *starts = share->stage_starts = hr_allocate(plan->stages + 1, sizeof *starts);
    for (size_t stage = 0; stage < plan->stages; stage++) {
        size_t rows = plan->starts[stage + 1] - plan->starts[stage];
        size_t first = hr_slices_needed(rows) * thread / threads * HR_SLICE_ROWS;
        size_t end = hr_slices_needed(rows) * (thread + 1) / threads * HR_SLICE_ROWS;
        uint32_t *part = order + starts[stage] * HR_SLICE_ROWS;
        for (size_t i = first; i < end; i++)
            part[i - first] = i < rows ? plan->rows[plan->starts[stage] + i] : HR_NO_ROW;
        starts[stage + 1] = starts[stage] + (end - first) / HR_SLICE_ROWS;
    }
    for (size_t slice = 0; slice < starts[plan->stages]; slice++) {
        bool refers = false;
        for (int lane = 0; lane < HR_SLICE_ROWS; lane++, order++)
            if (*order != HR_NO_ROW)
                refers |= plan->refers_to_halo[*order];
        if (refers)
            HR_PUSH(share->halo_slices, slice);
    }
    return starts[plan->stages];
}

/* Shares out the rows, and returns them in their new order. Where stages are short, waiting for
 * each other would cost threads more than they gain, so fewer take part. */
static uint32_t *rows_share(const hr_csr *matrix, hr_hpcg_level *level)
{
    schedule plan = schedule_create(matrix);
    size_t useful = 1 + matrix->rows / (1 + plan.stages * THREAD_STAGE_ROWS);
    level->threads = useful < (size_t)omp_get_max_threads() ? (int)useful : omp_get_max_threads();
    level->stages = plan.stages;
    level->reach = plan.reach;
    level->shares = hr_bench_array_untouched((size_t)level->threads, sizeof *level->shares);
    uint32_t *order = hr_allocate(matrix->rows + plan.stages * HR_SLICE_ROWS, sizeof *order);
    for (int thread = 0; thread < level->threads; thread++) {
        hr_hpcg_share *share = &level->shares[thread];
        share->rows.first_row = level->rows;
        level->rows += HR_SLICE_ROWS * share_list(&plan, (size_t)thread, (size_t)level->threads,
                                                  share, order + level->rows);
    }
    free(plan.starts);
    free(plan.rows);
    free(plan.refers_to_halo);
    return order;
}

static void level_reorder(const hr_hpcg_level *from, hr_hpcg_level *level)
{
    uint32_t *order = rows_share(&from->off_diagonal, level);
    size_t received = from->columns - from->rows;
    level->columns = level->rows + received;
    level->places = hr_allocate(from->columns, sizeof *level->places);
    for (size_t row = 0; row < level->rows; row++)
        if (order[row] != HR_NO_ROW)
            level->places[order[row]] = (uint32_t)row;
    level->halo = from->halo;
    level->halo.sent_rows = hr_allocate(received + 1, sizeof(uint32_t));
    for (size_t i = 0; i < received; i++) {
        level->places[from->rows + i] = (uint32_t)(level->rows + i);
        level->halo.sent_rows[i] = level->places[from->halo.sent_rows[i]];
    }
    level->fine_rows = from->fine_rows ? hr_allocate(level->rows, sizeof(uint32_t)) : NULL;
    for (size_t row = 0; from->fine_rows && row < level->rows; row++)
        level->fine_rows[row] =
            order[row] == HR_NO_ROW ? HR_NO_ROW : level[-1].places[from->fine_rows[order[row]]];
#pragma omp parallel for schedule(static, 1)
    for (int thread = 0; thread < level->threads; thread++) {
        hr_hpcg_share *share = &level->shares[thread];
        share->rows.off_diagonal =
            hr_sliced_create(&from->off_diagonal, order + share->rows.first_row,
                             share->stage_starts[level->stages], level->places);
    }
    free(order);
}

hr_hpcg_problem hr_hpcg_problem_reorder(const hr_hpcg_problem *from, hr_width width)
{
    hr_hpcg_problem problem = {from->ranks, &hr_hpcg_staged_kernels,
                               .loops = HR_LOOPS(hr_sparse_loops_f64, width)};
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++)
        level_reorder(&from->levels[depth], &problem.levels[depth]);
    hr_hpcg_vectors_allocate(&problem);
    for (int depth = 0; depth < HR_HPCG_LEVELS; depth++) {
        hr_hpcg_level *level = &problem.levels[depth];
        for (size_t row = 0; row < level->rows; row++)
            level->diagonal[row] = 1;
        for (size_t row = 0; row < from->levels[depth].rows; row++)
            level->diagonal[level->places[row]] = from->levels[depth].diagonal[row];
    }
    for (size_t row = 0; row < from->levels[0].rows; row++)
        problem.b[problem.levels[0].places[row]] = from->b[row];
    return problem;
}
