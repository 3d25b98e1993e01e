#include "profile/overlap.h"

#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

void hr_thread_times_compact(hr_thread_times *times)
{
    if (times->count < 2)
        return;
    HR_SORT_BY(time, *times, time->thread);
    hr_thread_time *last = times->items;
    for (size_t i = 1; i < times->count; i++) {
        if (times->items[i].thread == last->thread)
            last->time_s += times->items[i].time_s;
        else
            *++last = times->items[i];
    }
    times->count = (size_t)(last - times->items) + 1;
}

/* The start or the end of an entry's thread. */
typedef struct {
    uint64_t at_ns;
    size_t entry;
    bool starts;
} event;

static event *events_create(const hr_recording *recording, const hr_thread_times *times)
{
    event *events = hr_allocate(2 * times->count, sizeof *events);
    for (size_t i = 0; i < times->count; i++) {
        const hr_recorded_thread *thread = &recording->threads.items[times->items[i].thread];
        uint64_t end_ns = thread->end_ns > thread->start_ns ? thread->end_ns : thread->start_ns + 1;
        events[2 * i] = (event){thread->start_ns, i, true};
        events[2 * i + 1] = (event){end_ns, i, false};
    }
    HR_SORT_ITEMS(each, events, 2 * times->count, each->at_ns, each->starts); /* ends first */
    return events;
}

double hr_overlap_average(const hr_recording *recording, const hr_thread_times *times)
{
    if (times->count < 2)
        return 1;
    event *events = events_create(recording, times);
    double *chain_s = hr_allocate(times->count, sizeof *chain_s), longest_s = 0, total_s = 0;
    for (const event *e = events; e < events + 2 * times->count; e++) {
        if (e->starts) {
            chain_s[e->entry] = longest_s + times->items[e->entry].time_s;
            total_s += times->items[e->entry].time_s;
        } else {
            longest_s = fmax(longest_s, chain_s[e->entry]);
        }
    }
    free(chain_s);
    free(events);
    return longest_s > 0 ? total_s / longest_s : 1;
}

double hr_overlap_host_share(const hr_recording *recording, const hr_thread_times *times)
{
    if (recording->hosts.count < 2 || recording->placements.count == 0)
        return 1;
    double *host_s = hr_allocate(recording->hosts.count, sizeof *host_s), total_s = 0, squares = 0;
    HR_EACH (entry, *times) {
        uint32_t process = recording->threads.items[entry->thread].process;
        host_s[recording->placements.items[process].host] += entry->time_s;
        total_s += entry->time_s;
    }
    for (size_t i = 0; i < recording->hosts.count; i++)
        squares += host_s[i] * host_s[i];
    free(host_s);
    return total_s > 0 ? squares / (total_s * total_s) : 1;
}

int hr_threads_on_host(double threads, double host_share)
{
    return (int)lround(fmax(1, threads * host_share));
}

int hr_overlap_peak(const hr_recording *recording, const hr_thread_times *times)
{
    const double working_share = 0.05; /* of the busiest thread's time */
    double busiest_s = 0;
    HR_EACH (entry, *times)
        busiest_s = fmax(busiest_s, entry->time_s);
    event *events = events_create(recording, times);
    int alive = 0, peak = 1;
    for (const event *e = events; e < events + 2 * times->count; e++) {
        if (times->items[e->entry].time_s > working_share * busiest_s)
            alive += e->starts ? 1 : -1;
        peak = alive > peak ? alive : peak;
    }
    free(events);
    return peak;
}
