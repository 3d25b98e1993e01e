/* The direct sum's tiles, divided among threads. */
#include "bench/nbody/direct.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { TILES_A_THREAD = 4, LEAST_TILE = 128 };

typedef double tile_sums[HR_DIRECT_ROWS][HR_DIRECT_TILE];

static size_t length(hr_direct_range range)
{
    return range.end - range.first;
}

static size_t tiles_needed(const hr_direct_job *job, hr_direct_range range)
{
    return (length(range) + job->loops->tile - 1) / job->loops->tile;
}

/* Enough to keep the threads busy, if they stay large enough to be quick. */
static size_t tiles_choose(const hr_direct_job *job, hr_direct_range range)
{
    size_t wanted = TILES_A_THREAD * (size_t)omp_get_max_threads();
    size_t most = length(range) / LEAST_TILE, needed = tiles_needed(job, range);
    wanted = wanted < most ? wanted : most;
    return wanted > needed ? wanted : needed;
}

static hr_direct_range tile_at(hr_direct_range range, size_t index, size_t tiles)
{
    size_t grains = length(range) / HR_DIRECT_GRAIN;
    range.end = range.first + grains * (index + 1) / tiles * HR_DIRECT_GRAIN;
    range.first += grains * index / tiles * HR_DIRECT_GRAIN;
    return range;
}

static void sums_add(const hr_direct_job *job, hr_direct_range tile, tile_sums sums)
{
    for (size_t k = 0; k < 3U + job->law.potentials; k++) {
        double *to = tile.sums + k * tile.stride + tile.first;
#pragma omp simd
        for (size_t i = 0; i < length(tile); i++)
            to[i] += sums[k][i];
    }
}

/* A tile takes its sums in the order of the rounds, so no thread's timing changes the result. */
static void sums_add_in_turn(const hr_direct_job *job, hr_direct_range tile, tile_sums sums,
                             atomic_size_t *turn, size_t round)
{
    while (atomic_load_explicit(turn, memory_order_acquire) != round)
        sched_yield();
    sums_add(job, tile, sums);
    atomic_store_explicit(turn, round + 1, memory_order_release);
}

static void transfers_move(const hr_direct_job *job)
{
    for (size_t i = 0; omp_get_thread_num() == 0 && i < job->transfer_count; i++)
        hr_transfer_test(&job->transfers[i]);
}

/* In round r, tile i meets tile r - i. Each tile has one partner a round, so threads seldom wait
 * for their turn, and need neither barriers nor sums of their own for all bodies. */
void hr_direct_mutual_add(const hr_direct_job *job, hr_direct_range a, hr_direct_range b)
{
    if (length(a) > length(b)) { /* the loops like many sources */
        hr_direct_range longer = a;
        a = b;
        b = longer;
    }
    if (!length(a))
        return;
    bool same = a.rows == b.rows && a.first == b.first;
    size_t tiles = tiles_choose(job, b);
    atomic_size_t next = 0, *a_turns = hr_allocate(2 * tiles, sizeof *a_turns);
    atomic_size_t *b_turns = same ? a_turns : a_turns + tiles;
#pragma omp parallel if (tiles > 1)
    for (size_t task; (task = next++) < tiles * tiles;) {
        size_t round = task / tiles, i = task % tiles, j = (round + tiles - i) % tiles;
        if (same && j < i)
            continue;
        _Alignas(64) tile_sums pulls, reactions;
        hr_direct_range targets = tile_at(a, i, tiles), sources = tile_at(b, j, tiles);
        bool mutual = !same || i != j;
        (mutual ? job->loops->mutual : job->loops->one_way)(&job->law, targets, sources, pulls,
                                                            reactions);
        sums_add_in_turn(job, targets, pulls, &a_turns[i], round);
        if (mutual)
            sums_add_in_turn(job, sources, reactions, &b_turns[j], round);
        transfers_move(job);
    }
    free(a_turns);
}

void hr_direct_one_way_add(const hr_direct_job *job, hr_direct_range targets,
                           hr_direct_range sources)
{
    size_t tiles = (length(targets) + LEAST_TILE - 1) / LEAST_TILE;
    size_t source_tiles = tiles_needed(job, sources);
#pragma omp parallel for schedule(dynamic) if (tiles > 1)
    for (size_t i = 0; i < tiles; i++)
        for (size_t j = 0; j < source_tiles; j++) {
            _Alignas(64) tile_sums pulls;
            hr_direct_range tile = tile_at(targets, i, tiles);
            job->loops->one_way(&job->law, tile, tile_at(sources, j, source_tiles), pulls, NULL);
            sums_add(job, tile, pulls);
            transfers_move(job);
        }
}
