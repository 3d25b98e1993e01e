/* The bytes that each loop touches, and what they cost where they do not fit a cache. */
#include "estimate/cost/tally.h"
#include "wire/reuse.h"

#include <math.h>
#include <string.h>

typedef struct {
    double stride_bytes, count;
} walk_dimension;

typedef struct {
    double bytes, moved_bytes; /* what is stored crosses twice */
} footprint;

static double item_bytes(const hr_tally_frame *frame, const hr_plan_access *access)
{
    if (access->site == HR_NONE)
        return access->bytes;
    const struct hr_tally_frame_site *site = &frame->sites[access->site];
    if (access->array == HR_NONE)
        return site->amount / frame->runs[access->block];
    return site->widest
               ? frame->evaluator->tallies.items[site->widest - 1].array_bytes[access->array]
               : 0;
}

/* How many values a loop's index takes while the loops from this depth inwards run. */
static double values_count(const hr_tally_frame *frame, uint32_t number, uint32_t depth)
{
    const hr_tally_loop *tally = &frame->tally.loops[number];
    const hr_tally_frame_loop *loop = &frame->loops[number];
    return frame->plan->loops.items[number].moved_by >> depth
               ? fmax(loop->most - loop->least + 1, loop->most_trips)
               : tally->trips / tally->entries;
}

/* While the loops from this depth inwards run once; they do so `times` in all. Items that lie apart
 * take up to a cache line each. */
static double access_bytes(const hr_tally_frame *frame, const hr_plan_access *access,
                           uint32_t depth, double times)
{
    const hr_routine_plan *plan = frame->plan;
    walk_dimension dimensions[HR_DEPTH_LIMIT];
    size_t count = 0;
    for (uint32_t loop = plan->blocks[access->block].loop; loop;
         loop = plan->loops.items[loop].parent) {
        uint32_t own = plan->loops.items[loop].depth;
        if (own < depth || !(access->loops >> own & 1))
            continue;
        double stride = plan->strides.items[access->first_stride + own];
        walk_dimension added = {isnan(stride) ? INFINITY : stride,
                                values_count(frame, loop, depth)};
        size_t place = count++;
        for (; place && dimensions[place - 1].stride_bytes > added.stride_bytes; place--)
            dimensions[place] = dimensions[place - 1];
        dimensions[place] = added;
    }
    double bytes = item_bytes(frame, access), each_bytes = bytes;
    for (size_t i = 0; i < count; i++) {
        double stride = dimensions[i].stride_bytes;
        if (!i)
            each_bytes = fmax(bytes, fmin(stride, HR_LINE_BYTES));
        if (stride > 0 && stride <= bytes)
            bytes += stride * (dimensions[i].count - 1);
        else
            bytes = fmax(bytes, fmin(stride, HR_LINE_BYTES)) * dimensions[i].count;
    }
    return fmin(bytes, each_bytes * fmax(frame->runs[access->block] / times, 1));
}

static footprint footprint_find(hr_tally_frame *frame, const hr_plan_loop *loop, uint32_t depth,
                                double times)
{
    footprint sum = {0};
    double widest = 0, stored = 0;
    HR_EACH (reference, loop->references) {
        const hr_plan_access *access = &frame->plan->accesses.items[reference->access];
        double bytes =
            frame->runs[access->block] > 0 ? access_bytes(frame, access, depth, times) : 0;
        widest = fmax(widest, bytes);
        stored = access->is_store ? fmax(stored, bytes) : stored;
        if (reference + 1 < loop->references.items + loop->references.count &&
            reference[1].group == reference->group)
            continue;
        if (!loop->depth && reference->group < frame->plan->arrays.count)
            frame->tally.array_bytes[reference->group] = widest;
        sum.bytes += widest;
        sum.moved_bytes += widest + stored;
        widest = stored = 0;
    }
    return sum;
}

/* If one trip fits a cache, each byte enters it once. A loop that fits as a whole is taken to find
 * its data there; the loop around it is charged if that is not so. */
static void traffic_charge(hr_tally_frame *frame, uint32_t number, footprint whole)
{
    const hr_cost_rates *rates = frame->evaluator->rates;
    const hr_plan_loop *loop = &frame->plan->loops.items[number];
    hr_tally_loop *tally = &frame->tally.loops[number];
    double *traffic = frame->loops[number].traffic_bytes, *time_s = tally->sum.time_s;
    double trip_bytes = number && whole.bytes > rates->cache_bytes[HR_LEVEL_L1]
                            ? footprint_find(frame, loop, loop->depth + 1, tally->trips).bytes
                            : whole.bytes;
    for (hr_level level = HR_LEVEL_L2; level < HR_LEVELS; level++) {
        double once = tally->entries * whole.moved_bytes,
               cache_bytes = rates->cache_bytes[level - 1];
        traffic[level] = trip_bytes <= cache_bytes ? once : fmax(once, traffic[level]);
        double overlapped_s = 0, transfer_s = traffic[level] / rates->bytes_per_s[level];
        for (hr_limit limit = 0; limit < HR_LIMIT_IO; limit++)
            overlapped_s += time_s[limit];
        if (whole.bytes > cache_bytes && transfer_s > overlapped_s) {
            memset(time_s, 0, HR_LIMIT_IO * sizeof *time_s);
            time_s[HR_LIMIT_L2 + level - HR_LEVEL_L2] = transfer_s;
        }
    }
}

void hr_tally_frame_finish(hr_tally_frame *frame)
{
    const hr_routine_plan *plan = frame->plan;
    for (size_t b = 0; b < plan->routine->blocks.count; b++)
        if (frame->runs[b] > 0)
            hr_cost_work_add(&frame->loops[plan->blocks[b].loop].own, frame->runs[b],
                             &plan->blocks[b].work);
    for (uint32_t number = (uint32_t)plan->loops.count; number-- > 0;) {
        const hr_plan_loop *loop = &plan->loops.items[number];
        hr_tally_loop *tally = &frame->tally.loops[number];
        hr_cost_work_add(&tally->sum.work, 1, &frame->loops[number].own);
        if (number)
            hr_cost_work_add(&frame->tally.loops[loop->parent].sum.work, 1, &tally->sum.work);
        if (!(tally->trips > 0))
            continue;
        footprint whole = footprint_find(frame, loop, loop->depth, tally->entries);
        tally->footprint_bytes = whole.bytes;
        if (frame->evaluator->rates) {
            hr_cost_core_add(frame->evaluator->rates, loop, &frame->loops[number].own, tally);
            traffic_charge(frame, number, whole);
        }
        double *traffic =
            number ? frame->loops[loop->parent].traffic_bytes : frame->tally.traffic_bytes;
        for (hr_level level = 0; level < HR_LEVELS; level++)
            traffic[level] += frame->loops[number].traffic_bytes[level];
        hr_tally_sum *outer = &frame->tally.loops[loop->parent].sum;
        for (hr_limit limit = 0; number && limit < HR_LIMITS; limit++)
            outer->time_s[limit] += tally->sum.time_s[limit];
    }
}
