#include "bench/multizone/zones.h"

#include "base/sort.h"
#include "bench/multizone/loops.h"

#include <stdlib.h>

static const double uneven_area_ratio = 20;

/* Where a zone starts. Each has at least one column. */
static long zone_start(long size, long zone, long zones, bool uneven)
{
    if (!uneven || zone == zones || zone == 0)
        return hr_cut(size, zone, zones);
    double growth = pow(sqrt(uneven_area_ratio), 1 / (double)(zones - 1));
    double share = (pow(growth, (double)zone) - 1) / (pow(growth, (double)zones) - 1);
    return zone + lround(share * (double)(size - zones));
}

void hr_zones_deal(hr_grid_block *zones, size_t count, int takers)
{
    double *cells = hr_allocate((size_t)takers, sizeof *cells);
    for (hr_grid_block *zone = zones; zone < zones + count; zone++) {
        zone->rank = 0;
        for (int taker = 1; taker < takers; taker++)
            zone->rank = cells[taker] < cells[zone->rank] ? taker : zone->rank;
        cells[zone->rank] += hr_zone_cells(zone);
    }
    free(cells);
}

hr_layout hr_zones_lay_out(long size, hr_tiling zones, bool uneven, int ranks)
{
    hr_layout layout = {.period_x = size * HR_ZONE_LAYERS, .period_y = size};
    for (long j = 0; j < zones.y; j++)
        for (long i = 0; i < zones.x; i++) {
            long x = zone_start(size, i, zones.x, uneven), y = zone_start(size, j, zones.y, uneven);
            hr_grid_box box = {x * HR_ZONE_LAYERS, y,
                               (zone_start(size, i + 1, zones.x, uneven) - x) * HR_ZONE_LAYERS,
                               zone_start(size, j + 1, zones.y, uneven) - y};
            HR_PUSH(layout.blocks, (hr_grid_block){.box = box});
        }
    HR_SORT_BY(block, layout.blocks, hr_sort_falling(hr_zone_cells(block)));
    hr_zones_deal(layout.blocks.items, layout.blocks.count, ranks);
    return layout;
}

double hr_zones_largest_share(const hr_layout *layout, int ranks)
{
    double *cells = hr_allocate((size_t)ranks, sizeof *cells), largest = 0;
    HR_EACH (block, layout->blocks)
        largest = fmax(largest, cells[block->rank] += hr_zone_cells(block));
    free(cells);
    return largest;
}
