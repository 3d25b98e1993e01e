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
} thread_tally;

/* What the streams of one process hold. */
typedef struct {
    const hr_trace_process *process;
    HR_ARRAY(term) terms;
    HR_ARRAY(thread_tally) thread_tallies;
    HR_ARRAY(const uint64_t *) frames;
    double last_fork_s;
} process_tallies;

static double moment_s(const process_tallies *p, uint64_t ticks)
{
    return hr_trace_ns(&p->process->clock, ticks) / 1e9;
}

static void tally_take(process_tallies *p, uint32_t stream, const hr_event_tally *tally)
{
    if (tally->kind == HR_TALLY_OMP_THREAD)
        HR_PUSH(p->thread_tallies,
                (thread_tally){hr_omp_detail_thread(tally->detail), stream, tally->sums});
    if (tally->kind == HR_TALLY_OMP_FRAME && tally->sums[HR_OMP_FRAME_SINCE]) {
        HR_PUSH(p->frames, tally->sums);
        p->last_fork_s = fmax(p->last_fork_s, moment_s(p, tally->sums[HR_OMP_FRAME_SINCE]));
    }
    if (tally->kind < HR_TALLY_OMP_SUMS || tally->kind >= HR_TALLY_OMP_SUMS + HR_OMP_SUM_TALLIES)
        return;
    for (uint32_t i = 0; i < HR_OMP_SUMS_PER_TALLY; i++) {
        uint32_t sum = (tally->kind - HR_TALLY_OMP_SUMS) * HR_OMP_SUMS_PER_TALLY + i;
        bool is_time = sum < HR_OMP_STATES || sum == HR_OMP_WALL;
        double unit = is_time ? p->process->clock.ns_per_tick / 1e9 : 1;
        if (sum < HR_OMP_SUMS && tally->sums[i])
            HR_PUSH(p->terms, (term){tally->detail, sum, (double)tally->sums[i] * unit});
    }
}

static void span_add(process_tallies *p, const uint64_t *frame, uint64_t sum, uint64_t from,
                     double to_s)
{
    HR_PUSH(p->terms,
            (term){frame[HR_OMP_FRAME_REGION], (uint32_t)sum, fmax(0, to_s - moment_s(p, from))});
}

static uint64_t crew_of(const uint64_t *frame)
{
    return frame[HR_OMP_FRAME_STATE] >> 32;
}

/* Ends the calls that were unfinished. By crew and start, a master comes before its workers. */
static void frames_close(process_tallies *p, double end_s)
{
    HR_SORT_BY(frame, p->frames, crew_of(*frame), (*frame)[HR_OMP_FRAME_STARTED]);
    const uint64_t *master = NULL;
    HR_EACH (next, p->frames) {
        const uint64_t *frame = *next, started = frame[HR_OMP_FRAME_STARTED];
        master = started && frame[HR_OMP_FRAME_STATE] & HR_OMP_AS_MASTER ? frame : master;
        if (!started || !master || crew_of(master) != crew_of(frame))
            continue;
        if (frame == master)
            span_add(p, frame, HR_OMP_WALL, started, end_s);
        else
            span_add(p, frame, HR_OMP_FORK, master[HR_OMP_FRAME_STARTED], moment_s(p, started));
        uint64_t state = frame[HR_OMP_FRAME_STATE] % HR_OMP_AS_MASTER;
        if (state < HR_OMP_STATES)
            span_add(p, frame, state, frame[HR_OMP_FRAME_SINCE], end_s);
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
static life life_find(const images *all, const process_tallies *p, double wall_s)
{
    uint64_t key = (uint64_t)p->process->host << 32 | p->process->pid;
    life found = {-INFINITY, 0};
    for (size_t i = hr_keyed_rank(&all->by_pid, key); i-- && all->by_pid.items[i].key == key;) {
        life image = all->lives[all->by_pid.items[i].value];
        if (image.start_s <= p->last_fork_s && image.start_s > found.start_s)
            found = image;
    }
    if (isinf(found.start_s))
        found = (life){0, wall_s};
    found.end_s = fmax(found.end_s, p->last_fork_s);
    return found;
}

static void totals_add(process_tallies *p, uint32_t index, hr_openmp *openmp,
                       hr_openmp_totals *totals)
{
    HR_SORT_BY(next, p->terms, next->detail);
    HR_SORT_BY(seen, p->thread_tallies, seen->number, seen->sums[HR_OMP_THREAD_SEEN]);
    const thread_tally *seen = p->thread_tallies.items, *seen_end = seen + p->thread_tallies.count;
    uint32_t numbered = 0; /* the stored numbers have gaps */
    HR_EACH (next, p->terms) {
        uint32_t number = hr_omp_detail_thread(next->detail);
        bool first = next == p->terms.items;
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
                                      .site = hr_trace_site(p->process, (uint32_t)next->detail),
                                      .level = hr_omp_detail_level(next->detail)});
        totals->items[totals->count - 1].sums[next->sum] += next->amount;
    }
}

hr_openmp_totals hr_openmp_totals_gather(hr_openmp *openmp, const hr_recording *recording)
{
    hr_openmp_totals totals = {0};
    images all = {0};
    for (uint32_t index = 0; index < recording->trace.processes.count; index++) {
        process_tallies p = {.process = &recording->trace.processes.items[index]};
        for (uint32_t stream = 0; stream < p.process->threads.count; stream++)
            for (size_t i = 0; i < p.process->threads.items[stream].tally_count; i++)
                tally_take(&p, stream, &p.process->threads.items[stream].tallies[i]);
        if (p.terms.count && p.thread_tallies.count) {
            if (!all.lives)
                all = images_create(recording);
            life span = life_find(&all, &p, recording->run.wall_s);
            frames_close(&p, span.end_s);
            size_t first = openmp->threads.count;
            totals_add(&p, index, openmp, &totals);
            HR_PUSH(openmp->processes,
                    (hr_openmp_process){.process = index,
                                        .first_thread = first,
                                        .thread_count = openmp->threads.count - first,
                                        .start_s = span.start_s,
                                        .life_s = span.end_s - span.start_s});
        }
        free(p.terms.items);
        free(p.thread_tallies.items);
        free(p.frames.items);
    }
    free(all.lives);
    free(all.by_pid.items);
    return totals;
}
