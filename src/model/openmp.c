#include "model/openmp.h"

#include "base/dictionary.h"
#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

const char *const hr_omp_state_names[HR_OMP_STATES] = {
    "work", "barrier", "lock", "critical", "ordered", "taskwait", "schedule", "fork", "join"};

static double seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

static void states_add(double *state_s, const hr_omp_total *total)
{
    for (size_t state = 0; state < HR_OMP_STATES; state++)
        state_s[state] += seconds(total->state_ns[state]);
}

/* A total, with its thread. */
typedef struct {
    const hr_omp_total *total;
    const hr_omp_thread *thread;
} row;

static uint64_t row_key(const void *item, int level)
{
    const row *r = item;
    return (uint64_t[]){r->total->module, r->total->address, r->thread->number}[level];
}

static const char *function_at(const hr_recording *recording, uint32_t module, uint64_t address)
{
    size_t low = 0, high = recording->symbols.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const hr_symbol *symbol = &recording->symbols.items[middle];
        if (symbol->module < module || (symbol->module == module && symbol->end <= address))
            low = middle + 1;
        else if (symbol->module > module || symbol->start > address)
            high = middle;
        else
            return recording->strings.items[symbol->name] ? recording->strings.items + symbol->name
                                                          : NULL;
    }
    return NULL;
}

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
    hr_openmp_region region = {.module = first->total->module, .address = first->total->address};
    region.function = function_at(recording, region.module, region.address);
    region.source = hr_source_at(recording, region.module, region.address);
    hr_dictionary processes = {0};
    double members = 0;
    for (const row *r = first; r < end; r++) {
        if (r == first || r[-1].thread->number != r->thread->number)
            HR_PUSH(region.shares, (hr_openmp_share){.number = r->thread->number});
        hr_openmp_share *share = &region.shares.items[region.shares.count - 1];
        share->calls += (double)r->total->calls;
        states_add(share->state_s, r->total);
        states_add(region.state_s, r->total);
        region.nested |= r->total->level > 1;
        region.calls += (double)r->total->forks;
        region.tasks += (double)r->total->tasks;
        region.wall_s += seconds(r->total->wall_ns);
        members += (double)r->total->members;
        hr_dictionary_at(&processes, &r->thread->process, sizeof r->thread->process);
    }
    region.processes = (int)processes.count;
    hr_dictionary_free(&processes);
    region.wall_s /= region.processes;
    region.team_size = members > 0 && region.calls > 0 ? members / region.calls : 1;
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
    return (a->address > b->address) - (a->address < b->address);
}

static void regions_find(hr_openmp *openmp, const hr_recording *recording)
{
    HR_ARRAY(row) rows = {0};
    HR_EACH (total, recording->omp_totals)
        HR_PUSH(rows, (row){total, &recording->omp_threads.items[total->thread]});
    HR_SORT(rows, row_key, 3);
    const row *first = rows.items;
    HR_EACH (r, rows)
        if (r + 1 == rows.items + rows.count || r[1].total->module != r->total->module ||
            r[1].total->address != r->total->address) {
            HR_PUSH(openmp->regions, region_create(recording, first, r + 1));
            first = r + 1;
        }
    free(rows.items);
    if (openmp->regions.count)
        qsort(openmp->regions.items, openmp->regions.count, sizeof(hr_openmp_region),
              by_falling_wall);
}

/* Of each process, from its first thread's start to its last one's end. For free(). */
static double *lives_find(const hr_recording *recording)
{
    struct {
        uint64_t start_ns, end_ns;
    } *spans = hr_allocate(recording->processes.count, sizeof *spans);
    HR_EACH (thread, recording->threads) {
        __typeof__(spans) span = &spans[thread->process];
        if (!span->start_ns || thread->start_ns < span->start_ns)
            span->start_ns = thread->start_ns;
        if (thread->end_ns > span->end_ns)
            span->end_ns = thread->end_ns;
    }
    double *life_s = hr_allocate(recording->processes.count, sizeof *life_s);
    for (size_t i = 0; i < recording->processes.count; i++)
        life_s[i] = fmax(0, seconds(spans[i].end_ns) - seconds(spans[i].start_ns));
    free(spans);
    return life_s;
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

static uint64_t thread_key(const void *item, int level)
{
    const hr_openmp_thread *thread = item;
    return level == 0 ? thread->process : thread->number;
}

static void threads_find(hr_openmp *openmp, const hr_recording *recording)
{
    double *parallel_s = hr_allocate(recording->processes.count, sizeof *parallel_s);
    double *life_s = lives_find(recording);
    HR_EACH (thread, recording->omp_threads)
        HR_PUSH(openmp->threads, (hr_openmp_thread){.process = thread->process,
                                                    .number = thread->number,
                                                    .is_worker = thread->is_worker});
    HR_EACH (total, recording->omp_totals) {
        hr_openmp_thread *thread = &openmp->threads.items[total->thread];
        states_add(thread->state_s, total);
        parallel_s[thread->process] += total->level == 1 ? seconds(total->wall_ns) : 0;
    }
    HR_SORT(openmp->threads, thread_key, 2);
    HR_EACH (thread, openmp->threads) {
        uint32_t index = thread->process;
        thread_finish(openmp, thread, life_s[index]);
        /* Several threads of the program may each be in a region of their own. */
        double inside_s = fmin(parallel_s[index], life_s[index]);
        if (thread == openmp->threads.items || thread[-1].process != index)
            HR_PUSH(openmp->processes,
                    (hr_openmp_process){index, (size_t)(thread - openmp->threads.items), 0,
                                        life_s[index], inside_s, life_s[index] - inside_s});
        openmp->processes.items[openmp->processes.count - 1].thread_count++;
    }
    free(parallel_s);
    free(life_s);
}

hr_openmp hr_openmp_create(const hr_recording *recording)
{
    hr_openmp openmp = {0};
    if (recording->omp_totals.count && recording->omp_threads.count) {
        regions_find(&openmp, recording);
        threads_find(&openmp, recording);
    }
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
