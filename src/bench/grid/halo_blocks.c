/* Cuts a grid into blocks, and finds which cells of which blocks are the ghosts of others. */
#include "bench/grid/halo.h"

#include <stdlib.h>

hr_layout hr_layout_of_tiles(long width, long height, hr_tiling tiles)
{
    hr_layout layout = {0};
    for (int rank = 0; rank < tiles.x * tiles.y; rank++) {
        long i = rank % tiles.x, j = rank / tiles.x;
        long x = hr_cut(width, i, tiles.x), y = hr_cut(height, j, tiles.y);
        hr_grid_box box = {x, y, hr_cut(width, i + 1, tiles.x) - x,
                           hr_cut(height, j + 1, tiles.y) - y};
        HR_PUSH(layout.blocks, (hr_grid_block){box, rank});
    }
    return layout;
}

static hr_grid_box box_moved(hr_grid_box box, long x, long y)
{
    return (hr_grid_box){box.x + x, box.y + y, box.width, box.height};
}

/* Narrows a range to another, and returns whether anything is left. */
static bool range_clip(long *first, long *count, long other_first, long other_count)
{
    long end = *first + *count, other_end = other_first + other_count;
    *first = *first > other_first ? *first : other_first;
    *count = (end < other_end ? end : other_end) - *first;
    return *count > 0;
}

/* Narrows `cells` to those that are ghosts of `box`. */
static bool ghosts_clip(hr_grid_box *cells, hr_grid_box box, hr_halo_depth depth)
{
    if (!range_clip(&cells->x, &cells->width, box.x - depth.x, box.width + 2 * depth.x) ||
        !range_clip(&cells->y, &cells->height, box.y - depth.y, box.height + 2 * depth.y))
        return false;
    int outside = (cells->x < box.x || cells->x >= box.x + box.width) +
                  (cells->y < box.y || cells->y >= box.y + box.height);
    return outside == 1 || (outside == 2 && depth.corners);
}

/* `field` is that of the sender if `sends`, and otherwise that of the receiver. */
static void pair_add(hr_halo *halo, const hr_layout *layout, const hr_grid_block *receiver,
                     const hr_grid_block *sender, const hr_field *field, hr_halo_depth depth,
                     bool sends)
{
    int wraps_x = layout->period_x > 0, wraps_y = layout->period_y > 0;
    for (int j = -wraps_y; j <= wraps_y; j++)
        for (int i = -wraps_x; i <= wraps_x; i++) {
            long x = i * layout->period_x, y = j * layout->period_y;
            hr_grid_box cells = box_moved(sender->box, x, y);
            if (!ghosts_clip(&cells, receiver->box, depth))
                continue;
            if (sends)
                hr_halo_add_sent(halo, receiver->rank, field, box_moved(cells, -x, -y));
            else
                hr_halo_add_received(halo, sender->rank, field, cells);
        }
}

void hr_halo_add(hr_halo *halo, const hr_layout *layout, const hr_field *fields,
                 hr_halo_depth depth)
{
    int rank = halo->post->ranks->rank;
    HR_ARRAY(const hr_grid_block *) own = {0};
    HR_EACH (block, layout->blocks)
        if (block->rank == rank)
            HR_PUSH(own, block);
    /* Both ends go by receiver, and then by sender. */
    HR_EACH (receiver, layout->blocks)
        for (size_t i = 0; i < own.count; i++)
            pair_add(halo, layout, receiver, own.items[i], &fields[i], depth, true);
    for (size_t i = 0; i < own.count; i++)
        HR_EACH (sender, layout->blocks)
            pair_add(halo, layout, own.items[i], sender, &fields[i], depth, false);
    free(own.items);
}
