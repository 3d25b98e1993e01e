/* Threads that share a zone hand its cells to each other between the solves along x and y. So a
 * zone goes to one thread, unless it is too large to balance that way. */
#include "bench/multizone/slab.h"

#include "bench/multizone/zones.h"

#include <omp.h>
#include <stdlib.h>

enum { LAYERS = HR_ZONE_LAYERS, ALL_THREADS = -1 };

/* Of a thread's fair share of the cells. */
static const double largest_whole_share = 0.5;

struct hr_zone_solver {
    int thread;
    hr_field change;
    double *along_x, *along_y;
};

/* See hr_zone_pivots. For free(). */
static double *pivots_make(long cells)
{
    double *pivots = hr_allocate((size_t)cells, sizeof *pivots);
    for (long i = 0; i < cells; i++) {
        double diagonal = 1 + HR_ZONE_RATE * ((i > 0) + (i + 1 < cells));
        pivots[i] = 1 / (diagonal - (i ? HR_ZONE_RATE * HR_ZONE_RATE * pivots[i - 1] : 0));
    }
    return pivots;
}

static void rows_solve(const hr_slab *slab, size_t zone, hr_bench_part rows)
{
    const hr_field *heat = &slab->heats[zone];
    const hr_zone_solver *solver = &slab->solvers[zone];
    for (size_t row = rows.first; row < rows.first + rows.count; row++)
        slab->loops->row_solve(&solver->change, heat, heat->box.y + (long)row, slab->along_z,
                               solver->along_x);
}

static void columns_solve(const hr_slab *slab, size_t zone, hr_bench_part cells)
{
    const hr_zone_solver *solver = &slab->solvers[zone];
    slab->loops->columns_solve(&solver->change, &slab->heats[zone], (long)cells.first,
                               (long)cells.count, solver->along_y);
}

void hr_slab_advance(const hr_slab *slab)
{
#pragma omp parallel
    for (size_t zone = 0; zone < slab->zones; zone++) {
        size_t width = (size_t)slab->heats[zone].box.width;
        size_t height = (size_t)slab->heats[zone].box.height;
        if (slab->solvers[zone].thread == ALL_THREADS) {
            rows_solve(slab, zone, hr_bench_part_own(height, 1));
#pragma omp barrier
            columns_solve(slab, zone, hr_bench_part_own(width, LAYERS));
        } else if (slab->solvers[zone].thread == omp_get_thread_num()) {
            rows_solve(slab, zone, (hr_bench_part){0, height});
            columns_solve(slab, zone, (hr_bench_part){0, width});
        }
    }
}

/* Inside a parallel region, the fields' pages lie near the calling thread. */
static void zone_create(const hr_slab *slab, size_t zone, hr_grid_block block)
{
    slab->heats[zone] = hr_field_create(block.box);
    slab->solvers[zone] =
        (hr_zone_solver){block.rank, hr_field_create(block.box),
                         pivots_make(block.box.width / LAYERS), pivots_make(block.box.height)};
}

hr_slab hr_slab_create(const hr_zone_loops *loops, const hr_layout *layout, int threads,
                       hr_halo_post *post)
{
    hr_layout own = {0}; /* its `rank` is a thread */
    double cells = 0;
    HR_EACH (block, layout->blocks)
        if (block->rank == post->ranks->rank) {
            HR_PUSH(own.blocks, (hr_grid_block){block->box, ALL_THREADS});
            cells += hr_zone_cells(block);
        }
    size_t zones = own.blocks.count, shared = 0;
    hr_slab slab = {loops,
                    {.post = post},
                    zones,
                    hr_allocate(zones, sizeof(hr_field)),
                    hr_allocate(zones, sizeof(hr_zone_solver)),
                    pivots_make(LAYERS)};
    HR_EACH (block, own.blocks)
        if (hr_zone_cells(block) > largest_whole_share * cells / threads)
            zone_create(&slab, shared++, *block);
    hr_zones_deal(own.blocks.items + shared, zones - shared, threads);
#pragma omp parallel
    for (size_t zone = shared; zone < zones; zone++)
        if (own.blocks.items[zone].rank == omp_get_thread_num())
            zone_create(&slab, zone, own.blocks.items[zone]);
    hr_halo_add(&slab.halo, layout, slab.heats, (hr_halo_depth){.x = LAYERS, .y = 1});
    free(own.blocks.items);
    return slab;
}

void hr_slab_free(hr_slab *slab)
{
    for (size_t zone = 0; zone < slab->zones; zone++) {
        hr_field_free(&slab->heats[zone]);
        hr_field_free(&slab->solvers[zone].change);
        free(slab->solvers[zone].along_x);
        free(slab->solvers[zone].along_y);
    }
    hr_halo_free(&slab->halo);
    free(slab->heats);
    free(slab->solvers);
    free(slab->along_z);
}
