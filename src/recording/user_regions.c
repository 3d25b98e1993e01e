#include "recording/user_regions.h"

#include "base/dictionary.h"
#include "base/keyed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* hr_dictionary_index() of a number and a name. */
static uint32_t pair_index(hr_dictionary *dictionary, uint32_t number, const char *name,
                           size_t next)
{
    char *key = hr_string_format("%u %s", number, name);
    uint32_t index = hr_dictionary_index(dictionary, key, strlen(key), next);
    free(key);
    return index;
}

/* What address logging added to each use, for free(). Outside the regions within it, its logged
 * instructions are taken to be as fast as its others. */
static double *slowdowns_find_s(const hr_recording *recording)
{
    size_t count = recording->region_uses.count;
    double *slowdowns_s = hr_allocate(count, sizeof *slowdowns_s);
    hr_user_region_sums *inner = hr_allocate(count, sizeof *inner);
    for (size_t i = count; i--;) {
        const hr_user_region_use *use = &recording->region_uses.items[i];
        const hr_user_region_sums *all = &use->sums;
        double logged_ns = (double)all->logged_ns - (double)inner[i].logged_ns;
        double logged = (double)all->logged_instructions - (double)inner[i].logged_instructions;
        double other_ns = (double)all->time_ns - (double)inner[i].time_ns - logged_ns;
        double others = (double)all->instructions - (double)inner[i].instructions - logged;
        if (logged > 0 && others > 0 && other_ns > 0)
            slowdowns_s[i] += fmax(0, logged_ns - logged * other_ns / others) / 1e9;
        if (use->parent == HR_NO_USER_REGION)
            continue;
        slowdowns_s[use->parent] += slowdowns_s[i];
        inner[use->parent].time_ns += all->time_ns;
        inner[use->parent].instructions += all->instructions;
        inner[use->parent].logged_ns += all->logged_ns;
        inner[use->parent].logged_instructions += all->logged_instructions;
    }
    free(inner);
    return slowdowns_s;
}

static void use_add(hr_user_region *region, const hr_user_region_use *use, double time_s,
                    bool counted)
{
    region->measured_s += (double)use->sums.time_ns / 1e9;
    double unknown = counted && !use->cut ? 0 : NAN;
    region->calls += (double)use->calls;
    region->time_s += time_s;
    region->own_s += time_s;
    region->longest_s = fmax(region->longest_s, time_s);
    region->flops += (double)use->sums.flops + unknown;
    region->bytes += (double)use->sums.bytes + unknown;
    region->instructions += (double)use->sums.instructions + unknown;
    region->flops_per_s = region->longest_s > 0 ? region->flops / region->longest_s : NAN;
    region->pmu.wall_s = fmax(region->pmu.wall_s, (double)use->sums.time_ns / 1e9);
    region->pmu.cpu_s = region->measured_s;
}

/* In the order of first use. */
static hr_user_regions uses_join(const hr_recording *recording)
{
    size_t most = recording->region_uses.count;
    hr_user_regions regions = {hr_allocate(most, sizeof *regions.items), 0, most};
    hr_dictionary known = {0};
    uint32_t *region_of = hr_allocate(recording->region_uses.count, sizeof *region_of);
    double *slowdowns_s = slowdowns_find_s(recording);
    for (uint32_t i = 0; i < recording->region_uses.count; i++) {
        const hr_user_region_use *use = &recording->region_uses.items[i];
        double time_s = (double)use->sums.time_ns / 1e9 - slowdowns_s[i];
        uint32_t parent =
            use->parent == HR_NO_USER_REGION ? HR_NO_USER_REGION : region_of[use->parent];
        region_of[i] = pair_index(&known, parent, use->name, regions.count);
        if (region_of[i] == regions.count)
            regions.items[regions.count++] = (hr_user_region){.name = use->name, .parent = parent};
        hr_user_region *region = &regions.items[region_of[i]];
        use_add(region, use, time_s, !recording->run.uncounted_reason);
        HR_PUSH(region->uses, (hr_user_region_share){use, time_s});
        if (parent != HR_NO_USER_REGION) {
            region->depth = regions.items[parent].depth + 1;
            regions.items[parent].own_s -= time_s;
        }
    }
    hr_pmu_events events = hr_pmu_events_of(recording);
    HR_EACH (reading, recording->readings)
        if (reading->region != HR_NO_USER_REGION)
            hr_pmu_sum_add(&regions.items[region_of[reading->region]].pmu, recording, &events,
                           reading);
    free(slowdowns_s);
    free(region_of);
    hr_dictionary_free(&known);
    return regions;
}

/* Each region's place when it is followed by those inside it. For free(). */
static uint32_t *places_find(hr_user_regions regions)
{
    uint32_t *sizes = hr_allocate(regions.count, sizeof *sizes);
    uint32_t *places = hr_allocate(regions.count, sizeof *places), roots_size = 0;
    hr_keyed_array order = {0};
    for (size_t i = regions.count; i--;) {
        sizes[i]++;
        if (regions.items[i].parent != HR_NO_USER_REGION)
            sizes[regions.items[i].parent] += sizes[i];
    }
    for (size_t i = 0; i < regions.count; i++)
        HR_PUSH(order, (hr_keyed){~(uint64_t)fmin(regions.items[i].time_s * 1e9, 1e19), i});
    hr_keyed_sort(&order);
    uint32_t *taken = hr_allocate(regions.count, sizeof *taken);
    HR_EACH (next, order) { /* first among its siblings */
        uint32_t parent = regions.items[next->value].parent;
        uint32_t *before = parent == HR_NO_USER_REGION ? &roots_size : &taken[parent];
        places[next->value] = *before;
        *before += sizes[next->value];
    }
    for (size_t i = 0; i < regions.count; i++)
        if (regions.items[i].parent != HR_NO_USER_REGION)
            places[i] += places[regions.items[i].parent] + 1;
    free(taken);
    free(order.items);
    free(sizes);
    return places;
}

hr_user_regions hr_user_regions_find(const hr_recording *recording)
{
    hr_user_regions regions = uses_join(recording);
    uint32_t *places = places_find(regions);
    hr_user_region *ordered = hr_allocate(regions.count, sizeof *ordered);
    for (size_t i = 0; i < regions.count; i++) {
        hr_user_region *region = &ordered[places[i]];
        *region = regions.items[i];
        region->own_s = fmax(region->own_s, 0);
        region->parent =
            region->parent == HR_NO_USER_REGION ? HR_NO_USER_REGION : places[region->parent];
    }
    free(places);
    free(regions.items);
    return (hr_user_regions){ordered, regions.count, regions.count};
}

void hr_user_regions_free(hr_user_regions *regions)
{
    HR_EACH (region, *regions)
        free(region->uses.items);
    free(regions->items);
    *regions = (hr_user_regions){0};
}

void hr_misuses_merge(hr_recording *recording)
{
    hr_dictionary rows = {0};
    uint32_t kept = 0;
    HR_EACH (misuse, recording->misuses) {
        uint32_t row = pair_index(&rows, misuse->kind, misuse->name, kept);
        if (row == kept) {
            recording->misuses.items[kept++] = *misuse;
        } else {
            recording->misuses.items[row].count += misuse->count;
            free(misuse->name);
        }
    }
    recording->misuses.count = kept;
    hr_dictionary_free(&rows);
}

hr_paused hr_paused_of(const hr_recording *recording)
{
    hr_paused paused = {0};
    HR_EACH (pauses, recording->pauses) {
        paused.wall_s = fmax(paused.wall_s, (double)pauses->wall_ns / 1e9);
        paused.user_s += (double)pauses->user_ns / 1e9;
        paused.kernel_s += (double)pauses->kernel_ns / 1e9;
    }
    return paused;
}

double hr_recorded_wall_s(const hr_recording *recording)
{
    return fmax(0, recording->run.wall_s - hr_paused_of(recording).wall_s);
}
