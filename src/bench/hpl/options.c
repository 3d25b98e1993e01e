#include "bench/hpl/hpl.h"

#include "base/words.h"
#include "bench/grid/workload.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_PERCENT = 95 };

static hr_hpl_list single(size_t value)
{
    return (hr_hpl_list){1, {value}};
}

static void block_read(const hr_option_use *use)
{
    *(hr_hpl_list *)use->value = single((size_t)hr_option_count(use, 1, HR_HPL_LARGEST_VALUE));
}

static void grid_read(const hr_option_use *use)
{
    hr_hpl_input *input = use->value;
    hr_tiling grid = hr_option_tiling(use);
    input->grid_rows = single((size_t)grid.x);
    input->grid_columns = single((size_t)grid.y);
}

static void share_read(const hr_option_use *use)
{
    hr_option_store(use, hr_option_count(use, 1, MOST_PERCENT) / 100);
}

const hr_option hr_hpl_option_rows[] = {
    {"input", "FILE",
     "Take N, NB, P and Q from this file (default: HPL.dat, if it is there and no size is given)",
     HR_TEXT, HR_INTO(hr_hpl_options, path)},
    {"nb", "NB", "The block size", .read = block_read, HR_INTO(hr_hpl_options, input.blocks)},
    {"grid", "PxQ", "The grid of ranks (default: the squarest, with P <= Q)", .read = grid_read,
     HR_INTO(hr_hpl_options, input)},
    {"memory", "PERCENT", "Choose N to fill this much of the free memory", .read = share_read,
     HR_INTO(hr_hpl_options, memory_share)},
    {0},
};

static bool grids_check(const hr_hpl_input *input, const char *path, int ranks, hr_error *error)
{
    for (size_t i = 0; i < input->grid_rows.count; i++) {
        size_t p = input->grid_rows.values[i], q = input->grid_columns.values[i];
        if (p * q <= (size_t)ranks)
            continue;
        char *shown = hr_words_printable(path, SIZE_MAX);
        hr_error_set(error,
                     "%s:%d: a grid of %zu x %zu needs %zu ranks, and there are %d; start it under "
                     "mpirun -np %zu, or give --grid",
                     shown, HR_HPL_GRID_LINE, p, q, p * q, ranks, p * q);
        free(shown);
        return false;
    }
    return true;
}

/* Only rank 0 reads, since other nodes may not have the file. */
bool hr_hpl_load(const hr_bench *bench, hr_error *error)
{
    hr_hpl_options *self = bench->options;
    const hr_ranks *ranks = bench->ranks;
    bool sized = bench->size || bench->brief || self->memory_share > 0;
    bool found =
        hr_ranks_reduced(ranks, ranks->rank == 0 && access("HPL.dat", F_OK) == 0, HR_MAX) > 0;
    if (!self->path && !sized && found)
        self->path = "HPL.dat";
    if (!self->path)
        return true;
    hr_hpl_input read = {0};
    if (!hr_ranks_agree(ranks, ranks->rank || hr_hpl_input_read(self->path, &read, error), error))
        return false;
    hr_ranks_broadcast(ranks, &read, sizeof read, 0);
    if (sized)
        read.orders.count = 0;
    if (self->input.blocks.count)
        read.blocks = self->input.blocks;
    if (self->input.grid_rows.count) {
        read.grid_rows = self->input.grid_rows;
        read.grid_columns = self->input.grid_columns;
    } else if (!grids_check(&read, self->path, ranks->count, error)) {
        return false;
    }
    self->input = read;
    return true;
}
