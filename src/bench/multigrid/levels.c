#include "bench/multigrid/levels.h"

#include <stdlib.h>
#include <string.h>

static bool is_shared(hr_grid_box box)
{
    return box.width * box.height >= HR_MULTIGRID_LEAST_SHARED_CELLS;
}

/* The column of the other colour on the left of a colour's first. */
static const double *left_row(const hr_multigrid_level *level, int colour, long y)
{
    return hr_field_row(&level->colours[1 - colour].u, y) - (colour == HR_DROPPED);
}

static void colour_relax(const hr_multigrid *grid, hr_multigrid_level *level, int colour)
{
    hr_multigrid_colour *own = &level->colours[colour];
    hr_grid_box box = own->u.box;
#pragma omp parallel for schedule(static) if (is_shared(box))
    for (long y = box.y; y < box.y + box.height; y++)
        grid->loops->gather(hr_field_row(&own->u, y), hr_field_row(&own->f, y),
                            left_row(level, colour, y), &own->stencil, box.width);
    hr_lines_solve(&own->lines);
}

static double row_residual(const hr_multigrid *grid, const hr_multigrid_level *level, int colour,
                           long y)
{
    const hr_multigrid_colour *own = &level->colours[colour];
    return grid->loops->residual(hr_field_row(&level->residual, y), hr_field_row(&own->f, y),
                                 left_row(level, colour, y), hr_field_row(&own->u, y),
                                 own->u.stride, &own->stencil, own->u.box.width);
}

/* The dropped columns are just solved, so only the kept ones have a residual. */
static void level_restrict(const hr_multigrid *grid, hr_multigrid_level *level)
{
    hr_multigrid_colour *kept = &level->colours[HR_KEPT], *coarse = level[1].colours;
    hr_grid_box box = kept->u.box;
    hr_halo_exchange(&kept->halo);
#pragma omp parallel for schedule(static) if (is_shared(box))
    for (long y = box.y; y < box.y + box.height; y++) {
        row_residual(grid, level, HR_KEPT, y);
        const double *residual = hr_field_row(&level->residual, y);
        for (int colour = 0; colour < HR_COLOURS; colour++) {
            double *f = hr_field_row(&coarse[colour].f, y);
            for (long i = 0; i < coarse[colour].f.box.width; i++)
                f[i] = residual[2 * i + colour] * coarse[colour].residual_share[i];
        }
        memset(hr_field_row(&coarse[HR_DROPPED].u, y), 0,
               (size_t)coarse[HR_DROPPED].u.box.width * sizeof(double));
    }
}

/* The dropped columns are solved next, which interpolates to them. */
static void level_correct(const hr_multigrid_level *level)
{
    const hr_field *kept = &level->colours[HR_KEPT].u;
    hr_grid_box box = kept->box;
#pragma omp parallel for schedule(static) if (is_shared(box))
    for (long y = box.y; y < box.y + box.height; y++)
        for (int colour = 0; colour < HR_COLOURS; colour++) {
            const hr_field *coarse = &level[1].colours[colour].u;
            double *u = hr_field_row(kept, y) + colour, *correction = hr_field_row(coarse, y);
            for (long i = 0; i < coarse->box.width; i++)
                u[2 * i] += correction[i];
        }
}

double hr_multigrid_cycle(hr_multigrid *grid)
{
    hr_multigrid_level *finest = grid->levels.items, *level = finest;
    for (; level < finest + grid->levels.count - 1; level++) {
        if (level != finest) /* there the last cycle ended with it */
            colour_relax(grid, level, HR_KEPT);
        colour_relax(grid, level, HR_DROPPED);
        level_restrict(grid, level);
    }
    colour_relax(grid, level, HR_DROPPED);
    while (level != finest) {
        level_correct(--level);
        colour_relax(grid, level, HR_DROPPED);
        colour_relax(grid, level, HR_KEPT);
    }
    hr_multigrid_colour *dropped = &finest->colours[HR_DROPPED];
    hr_grid_box box = dropped->u.box;
    double squares = 0;
    hr_halo_exchange(&dropped->halo);
#pragma omp parallel for schedule(static) reduction(+ : squares) if (is_shared(box))
    for (long y = box.y; y < box.y + box.height; y++)
        squares += row_residual(grid, finest, HR_DROPPED, y);
    return squares;
}

double hr_multigrid_flops(const hr_multigrid *grid)
{
    enum { TRANSFER_FLOPS = 2 }; /* to restrict and to correct */
    long rows = grid->levels.items[0].colours[0].lines.rows;
    double relax = (double)rows * HR_MULTIGRID_GATHER_FLOPS + hr_lines_flops(rows), flops = 0;
    HR_EACH (level, grid->levels) {
        double dropped = (double)level->colours[HR_DROPPED].u.box.width;
        double kept = (double)level->colours[HR_KEPT].u.box.width;
        flops += relax * (kept > 0 ? 2 * (dropped + kept) : dropped) +
                 (double)rows * kept * (HR_MULTIGRID_RESIDUAL_FLOPS + TRANSFER_FLOPS);
        if (level == grid->levels.items)
            flops += (double)rows * dropped * HR_MULTIGRID_RESIDUAL_FLOPS - relax * kept;
    }
    return flops;
}

/* A level's columns are `spacing` apart, and the last may be nearer to the edge. */
static double right_gap(long size, long spacing, long column)
{
    long to_edge = size + 1 - (column + 1) * spacing;
    return (double)(to_edge < spacing ? to_edge : spacing);
}

/* The width that a column stands for. */
static double column_width(long size, long spacing, long column)
{
    return ((double)spacing + right_gap(size, spacing, column)) / 2;
}

static void colour_create(hr_multigrid_colour *self, const hr_multigrid_loops *loops, long size,
                          long spacing, int colour, hr_halo_post *post)
{
    long width = (size / spacing + 1 - colour) / 2;
    hr_layout layout = hr_layout_of_tiles(width, size, (hr_tiling){1, post->ranks->count});
    hr_grid_box box = layout.blocks.items[post->ranks->rank].box;
    double *all = hr_allocate((size_t)(4 * width), sizeof *all);
    hr_multigrid_stencil stencil = {all, all + width, all + 2 * width};
    *self = (hr_multigrid_colour){hr_field_create(box), hr_field_create(box), stencil,
                                  all + 3 * width, .halo.post = post};
    for (long i = 0; i < width; i++) {
        long column = 2 * i + colour;
        double own = column_width(size, spacing, column);
        stencil.left_weight[i] = 1 / (own * (double)spacing);
        stencil.right_weight[i] = 1 / (own * right_gap(size, spacing, column));
        stencil.diagonal[i] = 2 + stencil.left_weight[i] + stencil.right_weight[i];
        if (spacing > 1)
            self->residual_share[i] = column_width(size, spacing / 2, 2 * column + 1) / own;
    }
    self->lines = hr_lines_create(loops, &self->u, size, stencil.diagonal, post);
    hr_halo_add(&self->halo, &layout, &self->u, (hr_halo_depth){.y = 1});
    free(layout.blocks.items);
}

hr_multigrid hr_multigrid_create(const hr_multigrid_loops *loops, long size, hr_halo_post *post)
{
    hr_multigrid grid = {.loops = loops};
    for (long spacing = 1; spacing <= size; spacing *= 2) {
        hr_multigrid_level level;
        for (int colour = 0; colour < HR_COLOURS; colour++)
            colour_create(&level.colours[colour], loops, size, spacing, colour, post);
        level.residual = hr_field_create(level.colours[HR_DROPPED].u.box);
        HR_PUSH(grid.levels, level);
    }
    return grid;
}

void hr_multigrid_free(hr_multigrid *grid)
{
    HR_EACH (level, grid->levels) {
        for (hr_multigrid_colour *colour = level->colours; colour < level->colours + HR_COLOURS;
             colour++) {
            hr_field_free(&colour->u);
            hr_field_free(&colour->f);
            hr_lines_free(&colour->lines);
            hr_halo_free(&colour->halo);
            free(colour->stencil.diagonal);
        }
        hr_field_free(&level->residual);
    }
    free(grid->levels.items);
}
