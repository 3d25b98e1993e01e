#include "bench/hpcg/staged.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

enum { SPINS_BEFORE_YIELD = 2000 };

static hr_sparse_vectors vectors_of(const hr_hpcg_level *level)
{
    return (hr_sparse_vectors){level->diagonal, level->b, level->x, level->product};
}

/* Empty past the last stage. */
static hr_slice_run stage_run(const hr_hpcg_level *level, const hr_hpcg_share *share, size_t stage)
{
    if (stage >= level->stages)
        return (hr_slice_run){0};
    return (hr_slice_run){share->stage_starts[stage], share->stage_starts[stage + 1]};
}

/* A barrier that is cheaper than OpenMP's, and gives way soon if threads share a CPU. */
static void stage_finish(const hr_hpcg_level *level, hr_hpcg_share *own)
{
    size_t done = atomic_load_explicit(&own->done, memory_order_relaxed) + 1;
    atomic_store_explicit(&own->done, done, memory_order_release);
    for (int thread = 0, spins = 0; thread < level->threads; thread++)
        while (atomic_load_explicit(&level->shares[thread].done, memory_order_acquire) < done)
            if (spins < SPINS_BEFORE_YIELD)
                spins++;
            else
                sched_yield();
}

static void multiply(const hr_hpcg_problem *problem, const hr_hpcg_level *level, double *x,
                     double *y)
{
#pragma omp parallel for schedule(static, 1) if (level->threads > 1)
    for (int thread = 0; thread < level->threads; thread++) {
        const hr_sliced_part *rows = &level->shares[thread].rows;
        problem->loops->part_multiply(rows, (hr_slice_run){0, rows->off_diagonal.count},
                                      (hr_sparse_vectors){level->diagonal, NULL, x, y});
    }
}

static void sweep_forward(const hr_hpcg_problem *problem, const hr_hpcg_level *level)
{
#pragma omp parallel if (level->threads > 1)
    if (omp_get_thread_num() < level->threads) {
        hr_hpcg_share *own = &level->shares[omp_get_thread_num()];
        for (size_t stage = 0; stage < level->stages; stage++) {
            problem->loops->relax_forward(&own->rows, stage_run(level, own, stage),
                                          vectors_of(level));
            stage_finish(level, own);
        }
    }
}

/* A stage is multiplied as soon as all that it refers to is final, while it is still in the cache.
 */
static void backward_run(const hr_hpcg_problem *problem, const hr_hpcg_level *level,
                         bool multiplies)
{
    size_t lag = multiplies ? level->reach + 1 : level->stages;
#pragma omp parallel if (level->threads > 1)
    if (omp_get_thread_num() < level->threads) {
        hr_hpcg_share *own = &level->shares[omp_get_thread_num()];
        for (size_t stage = level->stages; stage-- > 0;) {
            problem->loops->relax_backward(&own->rows, stage_run(level, own, stage),
                                           stage_run(level, own, stage + lag), vectors_of(level));
            stage_finish(level, own);
        }
        for (size_t stage = 0; multiplies && stage < lag; stage++)
            problem->loops->part_multiply(&own->rows, stage_run(level, own, stage),
                                          vectors_of(level));
    }
}

static void sweep_backward(const hr_hpcg_problem *problem, const hr_hpcg_level *level)
{
    backward_run(problem, level, false);
}

static void sweep_and_start_product(const hr_hpcg_problem *problem, const hr_hpcg_level *level)
{
    backward_run(problem, level, true);
}

/* These slices were multiplied with the halo from before the sweeps. */
static void finish_product(const hr_hpcg_problem *problem, const hr_hpcg_level *level)
{
#pragma omp parallel for schedule(static, 1) if (level->threads > 1 && level->halo.neighbours)
    for (int thread = 0; thread < level->threads; thread++)
        HR_EACH (slice, level->shares[thread].halo_slices)
            problem->loops->part_multiply(&level->shares[thread].rows,
                                          (hr_slice_run){*slice, *slice + 1}, vectors_of(level));
}

const hr_hpcg_kernels hr_hpcg_staged_kernels = {multiply, sweep_forward, sweep_backward,
                                                sweep_and_start_product, finish_product};
