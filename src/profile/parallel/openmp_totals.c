#include "profile/parallel/openmp_totals.h"

#include "base/keyed.h"
#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

/* Something to add to one sum. */
typedef struct {
    uint64_t detail;
    uint32_t sum;
    double amount;
} term;

typedef struct {
    uint32_t number, stream;
    const uint64_t *sums;
} sighting;

/* What the streams of one process hold. */
typedef struct {
    const hr_trace_process *process;
    HR_ARRAY(term) terms;
    HR_ARRAY(sighting) sightings;
    HR_ARRAY(const uint64_t *) frames;
    double last_fork_s;
} gathering;

static double moment_s(const gathering *g, uint64_t ticks)
{
    return hr_trace_ns(&g->process->clock, ticks) / 1e9;
}

static void tally_take(gathering *g, uint32_t stream, const hr_event_tally *tally)
{
    if (tally->kind == HR_TALLY_OMP_THREAD)
        HR_PUSH(g->sightings, (sighting){hr_omp_detail_thread(tally->detail), stream, tally->sums});
    if (tally->kind == HR_TALLY_OMP_FRAME && tally->sums[HR_OMP_FRAME_SINCE]) {
        HR_PUSH(g->frames, tally->sums);
        g->last_fork_s = fmax(g->last_fork_s, moment_s(g, tally->sums[HR_OMP_FRAME_SINCE]));
    }
    if (tally->kind < HR_TALLY_OMP_SUMS || tally->kind >= HR_TALLY_OMP_SUMS + HR_OMP_SUM_TALLIES)
        return;
    for (uint32_t i = 0; i < HR_OMP_SUMS_PER_TALLY; i++) {
        uint32_t sum = (tally->kind - HR_TALLY_OMP_SUMS) * HR_OMP_SUMS_PER_TALLY + i;
        bool is_time = sum < HR_OMP_STATES || sum == HR_OMP_WALL;
        double unit = is_time ? g->process->clock.ns_per_tick / 1e9 : 1;
        if (sum < HR_OMP_SUMS && tally->sums[i])
            HR_PUSH(g->terms, (term){tally->detail, sum, (double)tally->sums[i] * unit});
    }
}

static void span_add(gathering *g, const uint64_t *frame, uint64_t sum, uint64_t from, double to_s)
{
    HR_PUSH(g->terms,
            (term){frame[HR_OMP_FRAME_REGION], (uint32_t)sum, fmax(0, to_s - moment_s(g, from))});
}

static uint64_t frame_key(const void *item, int level)
{
    const uint64_t *frame = *(const uint64_t *const *)item;
    return level == 0 ? frame[HR_OMP_FRAME_STATE] >> 32 : frame[HR_OMP_FRAME_STARTED];
}

/* Ends the calls that were unfinished. By crew and start, a master comes before its workers. */
static void frames_close(gathering *g, double end_s)
{
    HR_SORT(g->frames, frame_key, 2);
    const uint64_t *master = NULL;
    HR_EACH (next, g->frames) {
        const uint64_t *frame = *next, started = frame[HR_OMP_FRAME_STARTED];
        master = started && frame[HR_OMP_FRAME_STATE] & HR_OMP_AS_MASTER ? frame : master;
        if (!started || !master || frame_key(&master, 0) != frame_key(next, 0))
            continue;
        if (frame == master)
            span_add(g, frame, HR_OMP_WALL, started, end_s);
        else
            span_add(g, frame, HR_OMP_FORK, master[HR_OMP_FRAME_STARTED], moment_s(g, started));
        uint64_t state = frame[HR_OMP_FRAME_STATE] % HR_OMP_AS_MASTER;
        if (state < HR_OMP_STATES)
            span_add(g, frame, state, frame[HR_OMP_FRAME_SINCE], end_s);
    }
}

/* A process image, from its first thread's start to its last one's end. */
typedef struct {
    double start_s, end_s;
} life;

typedef struct {
    life *lives;
    hr_keyed_array by_pid; /* the key has the host above the pid */
} images;

static images images_create(const hr_recording *recording)
{
    images all = {.lives = hr_allocate(recording->processes.count, sizeof(life))};
    for (size_t i = 0; i < recording->processes.count; i++) {
        uint64_t host = i < recording->placements.count ? recording->placements.items[i].host : 0;
        all.lives[i] = (life){INFINITY, -INFINITY};
        HR_PUSH(all.by_pid, (hr_keyed){host << 32 | recording->processes.items[i].pid, i});
    }
    hr_keyed_sort(&all.by_pid);
    HR_EACH (thread, recording->threads) {
        life *of = &all.lives[thread->process];
        double origin_ns = (double)recording->run.start_ns;
        of->start_s = fmin(of->start_s, ((double)thread->start_ns - origin_ns) / 1e9);
        of->end_s = fmax(of->end_s, ((double)thread->end_ns - origin_ns) / 1e9);
        /* Threads that are blocked show no sign of life until the signal ends the run. */
        if (recording->run.signal &&
            recording->processes.items[thread->process].end == HR_END_UNSEEN)
            of->end_s = fmax(of->end_s, recording->run.wall_s);
    }
    return all;
}

/* Images that follow an exec share a pid: this one is the last to start before its regions ran. */
static life life_find(const images *all, const gathering *g, double wall_s)
{
    uint64_t key = (uint64_t)g->process->host << 32 | g->process->pid;
    life found = {-INFINITY, 0};
    for (size_t i = hr_keyed_rank(&all->by_pid, key); i-- && all->by_pid.items[i].key == key;) {
        life image = all->lives[all->by_pid.items[i].value];
        if (image.start_s <= g->last_fork_s && image.start_s > found.start_s)
            found = image;
    }
    if (isinf(found.start_s))
        found = (life){0, wall_s};
    found.end_s = fmax(found.end_s, g->last_fork_s);
    return found;
}

static uint64_t term_key(const void *item, int level)
{
    (void)level;
    return ((const term *)item)->detail;
}

static uint64_t sighting_key(const void *item, int level)
{
    const sighting *seen = item;
    return level == 0 ? seen->number : seen->sums[HR_OMP_THREAD_SEEN];
}

static void totals_add(gathering *g, uint32_t index, hr_openmp *openmp, hr_openmp_totals *totals)
{
    HR_SORT(g->terms, term_key, 1);
    HR_SORT(g->sightings, sighting_key, 2);
    const sighting *seen = g->sightings.items, *seen_end = seen + g->sightings.count;
    uint32_t numbered = 0; /* the stored numbers have gaps */
    HR_EACH (next, g->terms) {
        uint32_t number = hr_omp_detail_thread(next->detail);
        bool first = next == g->terms.items;
        if (first || hr_omp_detail_thread(next[-1].detail) != number) {
            hr_openmp_thread thread = {.process = index, .number = numbered++};
            for (; seen < seen_end && seen->number <= number; seen++) {
                thread.stream = seen->stream;
                thread.is_worker = seen->sums[HR_OMP_THREAD_IS_WORKER];
            }
            HR_PUSH(openmp->threads, thread);
        }
        if (first || next[-1].detail != next->detail)
            HR_PUSH(*totals,
                    (hr_openmp_total){.thread = (uint32_t)openmp->threads.count - 1,
                                      .site = hr_trace_site(g->process, (uint32_t)next->detail),
                                      .level = hr_omp_detail_level(next->detail)});
        totals->items[totals->count - 1].sums[next->sum] += next->amount;
    }
}

hr_openmp_totals hr_openmp_totals_gather(hr_openmp *openmp, const hr_recording *recording)
{
    hr_openmp_totals totals = {0};
    images all = {0};
    for (uint32_t index = 0; index < recording->trace.processes.count; index++) {
        gathering g = {.process = &recording->trace.processes.items[index]};
        for (uint32_t stream = 0; stream < g.process->threads.count; stream++)
            for (size_t i = 0; i < g.process->threads.items[stream].tally_count; i++)
                tally_take(&g, stream, &g.process->threads.items[stream].tallies[i]);
        if (g.terms.count && g.sightings.count) {
            if (!all.lives)
                all = images_create(recording);
            life span = life_find(&all, &g, recording->run.wall_s);
            frames_close(&g, span.end_s);
            size_t first = openmp->threads.count;
            totals_add(&g, index, openmp, &totals);
            HR_PUSH(openmp->processes,
                    (hr_openmp_process){.process = index,
                                        .first_thread = first,
                                        .thread_count = openmp->threads.count - first,
                                        .start_s = span.start_s,
                                        .life_s = span.end_s - span.start_s});
        }
        free(g.terms.items);
        free(g.sightings.items);
        free(g.frames.items);
    }
    free(all.lives);
    free(all.by_pid.items);
    return totals;
}
