#ifndef HR_BENCH_MULTIZONE_ZONES_H
#define HR_BENCH_MULTIZONE_ZONES_H

#include "bench/grid/workload.h"

/* Cuts a periodic square of `size` columns a side into zones, whose boxes are as in loops.h. Uneven
 * zones grow steadily in each direction, and the largest is about 20 times the smallest. The ranks
 * get whole zones: see hr_zones_deal(). Free its blocks' items. */
hr_layout hr_zones_lay_out(long size, hr_tiling zones, bool uneven, int ranks);

/* Given zones from the largest to the smallest, sets each one's `rank` to the taker that has least
 * so far. */
void hr_zones_deal(hr_grid_block *zones, size_t count, int takers);

static inline double hr_zone_cells(const hr_grid_block *zone)
{
    return (double)zone->box.width * (double)zone->box.height;
}

/* The cells of the rank that has most. */
double hr_zones_largest_share(const hr_layout *layout, int ranks);

#endif
