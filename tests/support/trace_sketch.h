/* Hand-made MPI traces. A tick is a millisecond, and site N is at address N of module 0. */
#ifndef HR_TESTS_TRACE_SKETCH_H
#define HR_TESTS_TRACE_SKETCH_H

#include "recording/recording.h"

#include <stdlib.h>

enum { SKETCH_RANKS = 16, SKETCH_THREADS = 2, SKETCH_SITES = 32, SKETCH_ORIGIN = 1000 };
enum { WORLD = 1, COPY = 2, EVENS = 3 }; /* the communicators */

typedef struct {
    HR_ARRAY(uint8_t) bytes;
    HR_ARRAY(hr_event_tally) tallies;
    uint64_t last;
} sketch_stream;

typedef struct {
    hr_recording recording;
    sketch_stream streams[SKETCH_RANKS][SKETCH_THREADS];
    hr_mpi_rank_run all, evens;
    uint32_t rank, thread; /* that events go to */
} trace_sketch;

/* A call's or a part's values. Peers are plain ranks, and the communicator is WORLD if left out. */
typedef struct {
    uint64_t site, peer, bytes, tag, request, communicator, serial;
} with;

static inline hr_trace_process *sketch_process(trace_sketch *s)
{
    return &s->recording.trace.processes.items[s->rank];
}

static inline trace_sketch *sketch_create(uint32_t ranks)
{
    trace_sketch *s = hr_allocate(1, sizeof *s);
    s->all = (hr_mpi_rank_run){0, 1, ranks};
    s->evens = (hr_mpi_rank_run){0, 2, (ranks + 1) / 2};
    s->recording.trace.ranks = ranks;
    for (uint32_t site = 1; site <= SKETCH_SITES; site++) {
        HR_RESERVE(s->recording.sites, 1);
        s->recording.sites.items[site - 1].module = 0;
        s->recording.sites.items[site - 1].spins = false;
        s->recording.sites.items[s->recording.sites.count++].address = site;
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        hr_trace_process process = {.rank = rank, .pid = 100, .init_ticks = SKETCH_ORIGIN};
        process.clock = (hr_trace_clock){.ns_per_tick = 1e6};
        for (uint32_t thread = 0; thread < SKETCH_THREADS; thread++)
            HR_PUSH(process.threads,
                    (hr_trace_thread){.tid = 100 + thread, .events = (const uint8_t *)""});
        HR_PUSH(process.communicators, (hr_trace_communicator){71, ranks, 0, &s->all, 1});
        HR_PUSH(process.communicators, (hr_trace_communicator){72, ranks, 0, &s->all, 1});
        HR_PUSH(process.communicators,
                (hr_trace_communicator){73, s->evens.count, 0, &s->evens, 1});
        for (uint32_t site = 0; site < SKETCH_SITES; site++)
            HR_PUSH(process.sites, site);
        HR_PUSH(s->recording.trace.processes, process);
    }
    return s;
}

static inline void sketch_tally(trace_sketch *s, hr_event_tally tally)
{
    sketch_stream *stream = &s->streams[s->rank][s->thread];
    HR_PUSH(stream->tallies, tally);
    sketch_process(s)->threads.items[s->thread].tallies = stream->tallies.items;
    sketch_process(s)->threads.items[s->thread].tally_count = stream->tallies.count;
}

static inline void sketch_gap(trace_sketch *s, uint64_t slot, uint64_t start, uint64_t end)
{
    hr_trace_process *process = sketch_process(s);
    if (!process->cut_ticks)
        process->cut_ticks = SKETCH_ORIGIN + start;
    HR_PUSH(process->gaps,
            (hr_events_gap){SKETCH_ORIGIN + slot, SKETCH_ORIGIN + start, SKETCH_ORIGIN + end});
}

static inline bool sketch_is_in_gap(const hr_trace_process *process, uint64_t ticks)
{
    HR_EACH (gap, process->gaps)
        if (ticks > gap->start_ticks && ticks < gap->end_ticks)
            return true;
    return !process->gaps.count && process->cut_ticks && ticks > process->cut_ticks;
}

/* In a gap, events are dropped as the real writer drops them. */
static inline void sketch_event(trace_sketch *s, hr_event event)
{
    sketch_stream *stream = &s->streams[s->rank][s->thread];
    hr_trace_process *process = sketch_process(s);
    event.enter += SKETCH_ORIGIN;
    event.leave += SKETCH_ORIGIN;
    if (sketch_is_in_gap(process, event.leave))
        return;
    HR_RESERVE(stream->bytes, HR_EVENT_MAX_BYTES);
    uint8_t *end =
        hr_event_encode(stream->bytes.items + stream->bytes.count, &stream->last, &event);
    stream->bytes.count = (size_t)(end - stream->bytes.items);
    process->threads.items[s->thread].events = stream->bytes.items;
    process->threads.items[s->thread].event_bytes = stream->bytes.count;
}

static inline void sketch_step(trace_sketch *s, uint32_t kind, uint64_t enter, uint64_t leave,
                               with w)
{
    sketch_event(s, (hr_event){kind,
                               (uint32_t)w.site,
                               enter,
                               leave,
                               {w.communicator ? w.communicator : WORLD, w.peer + 1, w.bytes, w.tag,
                                w.request, 0, w.serial}});
    bool sends = hr_mpi_action_of(kind) == HR_MPI_SEND;
    if (sends)
        sketch_tally(s, (hr_event_tally){HR_TALLY_MESSAGES,
                                         0,
                                         w.peer << 8 | hr_mpi_size_class(w.bytes),
                                         {1, 0, w.bytes}});
    if (hr_event_is_mpi_call(kind))
        sketch_tally(s, (hr_event_tally){
                            kind, (uint32_t)w.site, 0, {1, leave - enter, sends ? w.bytes : 0}});
    if (hr_event_is_mpi_call(kind) && leave >= enter + HR_MPI_LONG_TICKS)
        sketch_tally(s, (hr_event_tally){HR_TALLY_LONG_CALLS,
                                         0,
                                         hr_mpi_long_detail(kind, (uint32_t)w.site, leave - enter),
                                         {1, leave - enter}});
}

#define CALL(s, name, enter, leave, ...)                                                           \
    sketch_step(s, HR_EVENT_MPI + HR_CALL_##name, enter, leave, (with){__VA_ARGS__})
#define PART(s, action, ...) sketch_step(s, HR_MPI_##action, 0, 0, (with){__VA_ARGS__})

/* Ends the current rank, and goes on to the next. */
static inline void sketch_finalize(trace_sketch *s, uint64_t ticks)
{
    s->thread = 0;
    CALL(s, Finalize, ticks, ticks, .site = SKETCH_SITES);
    sketch_process(s)->finalize_ticks = SKETCH_ORIGIN + ticks;
    s->rank++;
}

static inline void sketch_free(trace_sketch *s)
{
    for (size_t rank = 0; rank < SKETCH_RANKS; rank++)
        for (size_t thread = 0; thread < SKETCH_THREADS; thread++) {
            free(s->streams[rank][thread].bytes.items);
            free(s->streams[rank][thread].tallies.items);
        }
    hr_recording_free(&s->recording);
    free(s);
}

#endif
