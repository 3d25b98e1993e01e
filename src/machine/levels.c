#include "machine/levels.h"

#include <math.h>
#include <stdlib.h>

/* A plateau is at least three points, a doubling of the size, within FLAT of each other. Two
 * plateaus closer than STEP are one level, with the TLB's reach between them. */
#define FLAT 1.35
#define STEP 1.9
enum { PLATEAU_POINTS = 3 };

/* No cache that serves a core is slower than this. */
#define SLOWEST_CACHE_S 55e-9

typedef struct {
    double latency_s[HR_LEVEL_MEMORY];
    size_t count;
} plateaus;

/* A larger array is never faster, so whatever exceeds a later point is noise. */
static double *floor_latencies(const hr_machine *machine)
{
    double *floor_s = hr_allocate(machine->curve.count + 1, sizeof *floor_s), least = INFINITY;
    for (size_t i = machine->curve.count; i-- > 0;)
        floor_s[i] = least = fmin(least, machine->curve.items[i].latency_s);
    return floor_s;
}

static bool plateau_is_new(const plateaus *found, double latency_s)
{
    for (size_t i = 0; i < found->count; i++)
        if (latency_s < STEP * found->latency_s[i] && found->latency_s[i] < STEP * latency_s)
            return false;
    return true;
}

/* The widest plateaus under a ceiling, by rising latency. Taking the widest first keeps a pause in
 * the climb between two levels from passing for a level. */
static plateaus plateaus_find(const double *latency_s, size_t points, double ceiling_s)
{
    plateaus found = {0};
    for (size_t width = points; width >= PLATEAU_POINTS; width--)
        for (size_t first = 0; first + width <= points && found.count < HR_LEVEL_MEMORY; first++) {
            double middle_s = latency_s[first + width / 2];
            if (latency_s[first + width - 1] > FLAT * latency_s[first] || middle_s >= ceiling_s ||
                !plateau_is_new(&found, middle_s))
                continue;
            size_t place = found.count++;
            for (; place && found.latency_s[place - 1] > middle_s; place--)
                found.latency_s[place] = found.latency_s[place - 1];
            found.latency_s[place] = middle_s;
        }
    return found;
}

static bool curve_reaches_memory(const hr_machine *machine)
{
    const hr_curve_point *last = &machine->curve.items[machine->curve.count - 1];
    size_t reported_bytes = 0;
    for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++)
        if (machine->caches[level].size_bytes)
            reported_bytes = machine->caches[level].size_bytes;
    return last->latency_s > SLOWEST_CACHE_S ||
           (reported_bytes && last->working_set_bytes >= hr_levels_memory_bytes(reported_bytes));
}

void hr_levels_find(hr_machine *machine)
{
    size_t points = machine->curve.count;
    if (!points)
        return;
    double *latency_s = floor_latencies(machine);
    if (curve_reaches_memory(machine))
        machine->latency_s[HR_LEVEL_MEMORY] = latency_s[points - 1];
    plateaus caches = plateaus_find(
        latency_s, points, fmin(SLOWEST_CACHE_S, machine->latency_s[HR_LEVEL_MEMORY] / STEP));
    for (size_t level = 0; level < caches.count; level++) {
        double own_s = caches.latency_s[level];
        double next_s = level + 1 < caches.count ? caches.latency_s[level + 1]
                                                 : machine->latency_s[HR_LEVEL_MEMORY];
        /* A cache ends where half of the loads miss it, or sooner if misses are slow: the last
         * level keeps a part of arrays well beyond its size. With no level in sight below it, it
         * reaches at least as far as its plateau. */
        double edge_s = isnan(next_s) ? STEP * own_s : fmin((own_s + next_s) / 2, 5 * own_s);
        machine->latency_s[level] = own_s;
        for (size_t i = 0; i < points && latency_s[i] <= edge_s; i++)
            machine->caches[level].effective_bytes = machine->curve.items[i].working_set_bytes;
    }
    free(latency_s);
}

void hr_levels_settle(hr_machine *machine)
{
    hr_cache *last = &machine->caches[HR_LEVEL_L3];
    if (last->effective_bytes >= last->size_bytes / 2 && last->effective_bytes < last->size_bytes)
        last->effective_bytes = last->size_bytes;
}

bool hr_levels_keep_best(hr_machine *machine, const hr_machine *earlier)
{
    if (machine->threads < 2 ||
        !(hr_machine_bandwidth(earlier, HR_LEVEL_MEMORY, machine->threads) >
          1.25 * hr_machine_bandwidth(machine, HR_LEVEL_MEMORY, machine->threads)))
        return false;
    HR_EACH (row, machine->bandwidths)
        if (row->level == HR_LEVEL_MEMORY && row->threads > 1)
            row->bytes_per_s =
                fmax(row->bytes_per_s,
                     hr_machine_kernel_bandwidth(earlier, row->level, row->kernel, row->threads));
    return true;
}

size_t hr_levels_memory_bytes(size_t last_cache_bytes)
{
    /* Caches that resist thrashing keep a part of any array, so the usual four times is too few
     * where more can be afforded. */
    double bytes = (double)last_cache_bytes;
    return (size_t)fmax(0x1p28, fmin(8 * bytes, fmax(4 * bytes, 0x1p30)));
}

static double share_bytes(const hr_machine *machine, hr_level level, int threads,
                          const int *instances)
{
    int usual = level == HR_LEVEL_L3 ? 1 : threads;
    int count = instances[level] ? instances[level] : usual;
    return (double)machine->caches[level].effective_bytes * count / threads;
}

size_t hr_levels_working_set(const hr_machine *machine, hr_level level, int threads,
                             const int instances[HR_LEVEL_MEMORY])
{
    double own = share_bytes(machine, level, threads, instances);
    if (level == HR_LEVEL_L1)
        return (size_t)(own / 2);
    double above = share_bytes(machine, level - 1, threads, instances);
    double bytes = fmin(own / 2, 8 * above);
    /* A cache hardly larger than those above it holds their victims, and so adds to them. */
    if (bytes < 2 * above)
        bytes = fmin(2 * above, above + 0.75 * own);
    return bytes >= 1.5 * above ? (size_t)bytes : 0;
}

double hr_flops_per_cycle_infer(double flops_per_s, double clock_hz, int lanes)
{
    /* The clock is measured apart from the peak, and may have been a little lower. */
    double units = flops_per_s / clock_hz / (2 * lanes) / 1.1;
    return 2 * lanes * (units <= 0.5 ? 0.5 : ceil(units));
}
