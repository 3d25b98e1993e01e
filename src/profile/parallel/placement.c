#include "profile/parallel/placement.h"

#include "base/dictionary.h"
#include "base/sort.h"
#include "wire/queued.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const hr_crowding_names[HR_CROWDING_KINDS] = {NULL, "pinned", "oversubscribed"};

typedef struct {
    uint64_t words[HR_LENGTH(((hr_trace_thread *)0)->cpus)];
} cpu_set;

/* A thread that wants a CPU. */
typedef struct {
    const hr_trace_process *process;
    const hr_openmp_process *openmp; /* or NULL */
    const cpu_set *cpus;
    double weight; /* the share of its process's parallel time for which it does */
} demand;

typedef HR_ARRAY(demand) demands;

static int set_size(const cpu_set *set)
{
    int size = 0;
    for (size_t i = 0; i < HR_LENGTH(set->words); i++)
        size += __builtin_popcountll(set->words[i]);
    return size;
}

static int set_first(const cpu_set *set)
{
    size_t i = 0;
    while (!set->words[i])
        i++;
    return 64 * (int)i + __builtin_ctzll(set->words[i]);
}

static bool set_holds(const cpu_set *whole, const cpu_set *part)
{
    for (size_t i = 0; i < HR_LENGTH(whole->words); i++)
        if (part->words[i] & ~whole->words[i])
            return false;
    return true;
}

static void demand_add(demands *all, const hr_trace_process *process,
                       const hr_openmp_process *openmp, size_t stream, double weight)
{
    if (stream >= process->threads.count)
        return;
    const cpu_set *cpus = (const cpu_set *)process->threads.items[stream].cpus;
    if (set_size(cpus))
        HR_PUSH(*all, (demand){process, openmp, cpus, weight});
}

/* By host, then process. */
static demands demands_gather(const hr_recording *recording, const hr_openmp *openmp)
{
    demands all = {0};
    size_t next = 0;
    HR_EACH (process, recording->trace.processes) {
        const hr_openmp_process *of =
            next < openmp->processes.count ? &openmp->processes.items[next] : NULL;
        if (!of || of->process != process - recording->trace.processes.items) {
            if (process->rank != HR_NO_RANK)
                demand_add(&all, process, NULL, 0, 1);
            continue;
        }
        next++;
        for (size_t i = 0; of->parallel_s > 0 && i < of->thread_count; i++) {
            const hr_openmp_thread *thread = &openmp->threads.items[of->first_thread + i];
            double inside_s = thread->state_s[HR_OMP_WORK] + thread->lost_s;
            demand_add(&all, process, of, thread->stream, fmin(1, inside_s / of->parallel_s));
        }
    }
    HR_SORT_BY(each, all, each->process->host);
    return all;
}

/* Ranks run together and keep in step. Other processes count for as much as their regions can be
 * expected to overlap those of the busiest. */
static void weights_scale(demand *first, const demand *end)
{
    const hr_openmp_process *busiest = NULL;
    for (const demand *c = first; c < end; c++)
        if (c->openmp && (!busiest || c->openmp->parallel_s > busiest->parallel_s))
            busiest = c->openmp;
    for (demand *c = first; busiest && c < end; c++) {
        const hr_openmp_process *own = c->openmp;
        if (!own || own == busiest || c->process->rank != HR_NO_RANK)
            continue;
        double shared_s = fmin(own->start_s + own->life_s, busiest->start_s + busiest->life_s) -
                          fmax(own->start_s, busiest->start_s);
        c->weight *= fmax(0, shared_s) / busiest->life_s * own->parallel_s / own->life_s;
    }
}

/* The threads that cannot leave a set. */
static hr_crowding crowd_within(const cpu_set *set, const demand *first, const demand *end)
{
    hr_crowding crowd = {
        .host = first->process->host, .cpus = set_size(set), .first_cpu = set_first(set)};
    const hr_trace_process *last = NULL;
    for (const demand *c = first; c < end; c++) {
        if (!(c->weight > 0) || !set_holds(set, c->cpus))
            continue;
        crowd.threads += c->weight;
        crowd.has_ranks |= c->process->rank != HR_NO_RANK;
        if (c->process != last)
            crowd.processes++;
        crowd.has_openmp |= c->process == last;
        last = c->process;
    }
    crowd.threads = round(crowd.threads);
    return crowd;
}

static double pressure(hr_crowding crowd)
{
    return crowd.threads > crowd.cpus ? crowd.threads / crowd.cpus : 0;
}

static hr_crowding host_crowding(const demand *first, const demand *end, const hr_machine *machine)
{
    cpu_set used = {0};
    for (const demand *c = first; c < end; c++)
        for (size_t i = 0; i < HR_LENGTH(used.words); i++)
            used.words[i] |= c->cpus->words[i];
    hr_crowding all = crowd_within(&used, first, end), worst = all;
    hr_dictionary seen = {0};
    for (const demand *c = first; c < end; c++) {
        uint32_t *mark = hr_dictionary_at(&seen, c->cpus, sizeof *c->cpus);
        if (*mark == HR_DICTIONARY_NEW) {
            hr_crowding crowd = crowd_within(c->cpus, first, end);
            worst = pressure(crowd) >= pressure(worst) ? crowd : worst;
        }
        *mark = 0;
    }
    hr_dictionary_free(&seen);
    int host_cpus = (int)fmax(all.cpus, machine->threads);
    if (all.threads > ceil(machine->cpu_quota) && machine->cpu_quota < all.cpus) {
        all.cpus = machine->cpu_quota;
        all.by_quota = true;
    }
    /* Binding is at fault if the CPUs that are there would ease the crowding. */
    bool pinned = !all.by_quota && pressure(worst) > all.threads / host_cpus &&
                  (all.threads <= host_cpus || worst.cpus == 1);
    worst = pinned ? worst : all;
    worst.host_cpus = host_cpus;
    if (pressure(worst) > 0)
        worst.kind = pinned ? HR_CROWDING_PINNED : HR_CROWDING_OVERSUBSCRIBED;
    return worst;
}

hr_crowding hr_crowding_find(const hr_recording *recording, const hr_openmp *openmp,
                             const hr_machine *machine)
{
    hr_crowding worst = {0};
    demands all = demands_gather(recording, openmp);
    demand *first = all.items;
    HR_EACH (c, all) {
        if (c + 1 < all.items + all.count && c[1].process->host == c->process->host)
            continue;
        weights_scale(first, c + 1);
        hr_crowding crowd = host_crowding(first, c + 1, machine);
        worst = pressure(crowd) > pressure(worst) ? crowd : worst;
        first = c + 1;
    }
    free(all.items);
    return worst;
}

static double queued_s(const hr_trace_process *process)
{
    HR_EACH (thread, process->threads)
        for (size_t i = 0; i < thread->tally_count; i++) {
            const uint64_t *sums = thread->tallies[i].sums;
            if (thread->tallies[i].kind == HR_TALLY_QUEUED)
                return ((double)sums[HR_QUEUED_AT_FINALIZE] - (double)sums[HR_QUEUED_AT_INIT]) /
                       1e9;
        }
    return 0;
}

hr_queueing hr_queueing_find(const hr_recording *recording, double span_s)
{
    hr_queueing found = {0};
    /* Ranks also queue behind each other. Older recordings cannot tell. */
    hr_load_signs signs = recording->run.load;
    if (signs.wall_s > 0 && hr_load_judge(signs).lost_s <= span_s / 20)
        return found;
    HR_EACH (process, recording->trace.processes) {
        double time_s = fmin(queued_s(process), span_s);
        if (process->rank == HR_NO_RANK || !(time_s > span_s / 20))
            continue;
        found.ranks++;
        found.total_s += time_s;
        if (time_s > found.worst_s) {
            found.worst_s = time_s;
            found.worst_rank = process->rank;
        }
    }
    return found;
}
