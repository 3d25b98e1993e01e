#include "profile/parallel/openmp.h"

#include "base/dictionary.h"
#include "base/sort.h"
#include "profile/parallel/openmp_totals.h"

#include <math.h>
#include <stdlib.h>

const char *const hr_omp_state_names[HR_OMP_STATES] = {
    "work", "barrier", "fork", "join", "lock", "critical", "ordered", "taskwait", "schedule"};

/* A total, with its thread. */
typedef struct {
    const hr_openmp_total *total;
    const hr_openmp_thread *thread;
} row;

static void balance_find(hr_openmp_region *region)
{
    double most_s = 0;
    HR_EACH (share, region->shares)
        if (share->state_s[HR_OMP_WORK] > most_s) {
            most_s = share->state_s[HR_OMP_WORK];
            region->slowest = share->number;
        }
    double mean_s = region->state_s[HR_OMP_WORK] / (double)region->shares.count;
    region->load_balance = most_s > 0 ? mean_s / most_s : NAN;
}

static hr_openmp_region region_create(const hr_recording *recording, const row *first,
                                      const row *end)
{
    hr_openmp_region region = {.module = HR_NO_MODULE};
    if (first->total->site < recording->sites.count) {
        region.module = recording->sites.items[first->total->site].module;
        region.address = recording->sites.items[first->total->site].address;
    }
    region.function = hr_function_name_at(recording, region.module, region.address);
    region.source = hr_source_at(recording, region.module, region.address);
    hr_dictionary processes = {0};
    double members = 0;
    for (const row *r = first; r < end; r++) {
        if (r == first || r[-1].thread->number != r->thread->number)
            HR_PUSH(region.shares, (hr_openmp_share){.number = r->thread->number});
        hr_openmp_share *share = &region.shares.items[region.shares.count - 1];
        share->calls += r->total->sums[HR_OMP_CALLS];
        hr_values_add(share->state_s, r->total->sums, HR_OMP_STATES);
        hr_values_add(region.state_s, r->total->sums, HR_OMP_STATES);
        region.nested |= r->total->level > 1;
        region.is_dynamic |= r->total->sums[HR_OMP_DYNAMIC] + r->total->sums[HR_OMP_SCHEDULE] > 0;
        region.calls += r->total->sums[HR_OMP_FORKS];
        region.tasks += r->total->sums[HR_OMP_TASKS];
        region.wall_s += r->total->sums[HR_OMP_WALL];
        members += r->total->sums[HR_OMP_MEMBERS];
        hr_dictionary_at(&processes, &r->thread->process, sizeof r->thread->process);
    }
    region.processes = (int)processes.count;
    hr_dictionary_free(&processes);
    region.wall_s /= region.processes;
    const double most_threads = 1 << 22; /* that Linux can have, so more is damage */
    region.team_size =
        members > 0 && region.calls > 0 ? fmin(members / region.calls, most_threads) : 1;
    region.imbalance_s =
        fmin(region.wall_s, region.state_s[HR_OMP_BARRIER] / region.team_size / region.processes);
    balance_find(&region);
    return region;
}

static int by_falling_wall(const void *left, const void *right)
{
    const hr_openmp_region *a = left, *b = right;
    if (a->wall_s != b->wall_s)
        return a->wall_s < b->wall_s ? 1 : -1;
    if (a->module != b->module)
        return a->module > b->module ? 1 : -1;
    return HR_ORDER(a->address, b->address);
}

static void regions_find(hr_openmp *openmp, const hr_recording *recording, hr_openmp_totals totals)
{
    HR_ARRAY(row) rows = {0};
    HR_EACH (total, totals)
        HR_PUSH(rows, (row){total, &openmp->threads.items[total->thread]});
    HR_SORT_BY(r, rows, (uint64_t)r->total->site << 32 | r->thread->number);
    const row *first = rows.items;
    HR_EACH (r, rows)
        if (r + 1 == rows.items + rows.count || r[1].total->site != r->total->site) {
            HR_PUSH(openmp->regions, region_create(recording, first, r + 1));
            first = r + 1;
        }
    free(rows.items);
    HR_QSORT(openmp->regions, by_falling_wall);
}

static void thread_finish(hr_openmp *openmp, hr_openmp_thread *thread, double life_s)
{
    for (size_t state = 0; state < HR_OMP_STATES; state++) {
        openmp->state_s[state] += thread->state_s[state];
        thread->lost_s += state == HR_OMP_WORK ? 0 : thread->state_s[state];
    }
    double outside_s = fmax(0, life_s - thread->lost_s - thread->state_s[HR_OMP_WORK]);
    thread->idle_s = thread->is_worker ? outside_s : 0;
    thread->useful_s = thread->state_s[HR_OMP_WORK] + outside_s - thread->idle_s;
    openmp->idle_s += thread->idle_s;
}

static void processes_finish(hr_openmp *openmp, hr_openmp_totals totals)
{
    const hr_openmp_total *total = totals.items, *end = total + totals.count;
    HR_EACH (process, openmp->processes) {
        size_t end_thread = process->first_thread + process->thread_count;
        for (; total < end && total->thread < end_thread; total++) {
            hr_values_add(openmp->threads.items[total->thread].state_s, total->sums, HR_OMP_STATES);
            process->parallel_s += total->level == 1 ? total->sums[HR_OMP_WALL] : 0;
        }
        for (size_t i = process->first_thread; i < end_thread; i++)
            thread_finish(openmp, &openmp->threads.items[i], process->life_s);
        /* Several threads of the program may each be in a region of their own. */
        process->parallel_s = fmin(process->parallel_s, process->life_s);
        process->serial_s = process->life_s - process->parallel_s;
    }
}

hr_openmp hr_openmp_create(const hr_recording *recording)
{
    hr_openmp openmp = {0};
    hr_openmp_totals totals = hr_openmp_totals_gather(&openmp, recording);
    if (totals.count) {
        regions_find(&openmp, recording, totals);
        processes_finish(&openmp, totals);
    }
    free(totals.items);
    return openmp;
}

void hr_openmp_free(hr_openmp *openmp)
{
    HR_EACH (region, openmp->regions)
        free(region->shares.items);
    free(openmp->regions.items);
    free(openmp->processes.items);
    free(openmp->threads.items);
    *openmp = (hr_openmp){0};
}
