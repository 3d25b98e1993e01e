/* One process's events. Its threads are read together, since one may end another's request. */
#include "base/bisect.h"
#include "base/sort.h"
#include "profile/view/otf2/archive.h"
#include "wire/openmp.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    uint64_t enter, leave;
    uint32_t region;
} outer_region;

typedef struct {
    OTF2_EvtWriter *out;
    hr_event_cursor cursor;
    hr_event next; /* of kind 0 at the end */
    uint64_t now_ns, last_leave;
    HR_ARRAY(outer_region) outers; /* that hold other events, by their start */
    size_t outers_entered;
    HR_ARRAY(uint32_t) open;
} thread_writer;

typedef struct {
    hr_table_key key;
    hr_event start;
    hr_mpi_call call;
} request;

typedef struct {
    hr_table_key key;
    uint32_t rank; /* + 1 */
} local_rank;

typedef struct {
    hr_otf2_archive *archive;
    const hr_trace_process *process;
    const hr_replayed_rank *replayed; /* NULL without a rank */
    OTF2_AttributeList *attributes;
    hr_table requests, local_ranks;
} process_writer;

static double span_ns(const process_writer *p, uint64_t ticks)
{
    return hr_trace_ns(&p->process->clock, ticks) - p->archive->replayed->span.origin_ns;
}

/* A corrected time, which never falls. */
static uint64_t time_at(const process_writer *p, thread_writer *t, uint64_t ticks)
{
    size_t low = HR_BISECT(i, p->replayed ? p->replayed->shifts.count : 0,
                           p->replayed->shifts.items[i].from_ns <= span_ns(p, ticks) + 0.01);
    double ns = hr_trace_ns(&p->process->clock, ticks) +
                (low ? p->replayed->shifts.items[low - 1].by_ns : 0);
    uint64_t whole_ns = (uint64_t)fmin(fmax(0, round(ns)), 1e18);
    return t->now_ns = whole_ns > t->now_ns ? whole_ns : t->now_ns;
}

/* OTF2 names a partner by its place in the communicator, or in the remote group. */
static uint32_t peer_of(process_writer *p, const hr_trace_communicator *c, const hr_event *event)
{
    uint64_t peer = event->values[HR_MPI_PEER];
    local_rank *known = HR_TABLE_AT(local_rank, p->local_ranks, c->identity, peer);
    int64_t index = c->remote_size ? -(int64_t)c->size : 0;
    for (size_t i = 0; peer && !known->rank && i < c->run_count; index += c->runs[i++].count) {
        hr_mpi_rank_run run = c->runs[i];
        int64_t offset = (int64_t)(uint32_t)(peer - 1) - run.first,
                k = run.step ? offset / run.step : 0;
        if (run.first >= 0 && k >= 0 && k < run.count && k * run.step == offset && index + k >= 0)
            known->rank = (uint32_t)(index + k) + 1;
    }
    return known->rank - 1;
}

/* What a record of a message or a collective says. */
typedef struct {
    bool is_known;
    OTF2_CommRef communicator;
    uint32_t peer, tag; /* OTF2_UNDEFINED_UINT32 for no peer, or no root */
    uint64_t bytes;
} envelope;

static envelope envelope_of(process_writer *p, const hr_event *event)
{
    uint64_t index = event->values[HR_MPI_COMMUNICATOR] - 1;
    if (index >= p->process->communicators.count)
        return (envelope){.peer = OTF2_UNDEFINED_UINT32};
    const hr_trace_communicator *c = &p->process->communicators.items[index];
    return (envelope){.is_known = true,
                      .communicator = hr_otf2_communicator(p->archive, c),
                      .peer = peer_of(p, c, event),
                      .tag = (uint32_t)event->values[HR_MPI_TAG],
                      .bytes = event->values[HR_MPI_BYTES]};
}

static void start_write(process_writer *p, thread_writer *t, hr_mpi_call call,
                        const hr_event *event)
{
    hr_mpi_action action = hr_mpi_action_of(event->kind);
    uint64_t id = event->values[HR_MPI_REQUEST];
    envelope e = envelope_of(p, event);
    if (action == HR_MPI_SEND && e.peer != OTF2_UNDEFINED_UINT32 && id)
        OTF2_EvtWriter_MpiIsend(t->out, NULL, t->now_ns, e.peer, e.communicator, e.tag, e.bytes,
                                id);
    else if (action == HR_MPI_SEND && e.peer != OTF2_UNDEFINED_UINT32)
        OTF2_EvtWriter_MpiSend(t->out, NULL, t->now_ns, e.peer, e.communicator, e.tag, e.bytes);
    else if (action == HR_MPI_POST && id)
        OTF2_EvtWriter_MpiIrecvRequest(t->out, NULL, t->now_ns, id);
    else if (hr_action_is_collective(action) && e.is_known && id)
        OTF2_EvtWriter_NonBlockingCollectiveRequest(t->out, NULL, t->now_ns, id);
    else if (hr_action_is_collective(action) && e.is_known)
        OTF2_EvtWriter_MpiCollectiveBegin(t->out, NULL, t->now_ns);
    else
        return;
    if (id) {
        request *entry = HR_TABLE_AT(request, p->requests, id, 0);
        entry->start = *event;
        entry->call = call;
    }
}

static void request_end(process_writer *p, thread_writer *t, const hr_event *event)
{
    uint64_t id = event->values[HR_MPI_REQUEST];
    request *entry = HR_TABLE_AT(request, p->requests, id, 0);
    hr_mpi_action started = hr_mpi_action_of(entry->start.kind);
    envelope e = envelope_of(p, started == HR_MPI_POST ? event : &entry->start);
    if (started == HR_MPI_SEND && event->kind != HR_MPI_CANCELLED)
        OTF2_EvtWriter_MpiIsendComplete(t->out, NULL, t->now_ns, id);
    else if (started == HR_MPI_POST && event->kind == HR_MPI_COMPLETE &&
             e.peer != OTF2_UNDEFINED_UINT32)
        OTF2_EvtWriter_MpiIrecv(t->out, NULL, t->now_ns, e.peer, e.communicator, e.tag, e.bytes,
                                id);
    else if (hr_action_is_collective(started))
        OTF2_EvtWriter_NonBlockingCollectiveComplete(
            t->out, NULL, t->now_ns, hr_otf2_operation(entry->call, started), e.communicator,
            e.peer, e.bytes, entry->start.values[HR_MPI_RECEIVED_BYTES], id);
    else if (entry->start.kind)
        OTF2_EvtWriter_MpiRequestCancelled(t->out, NULL, t->now_ns, id);
    entry->start.kind = 0;
}

static void end_write(process_writer *p, thread_writer *t, hr_mpi_call call, const hr_event *event)
{
    hr_mpi_action action = hr_mpi_action_of(event->kind);
    envelope e = envelope_of(p, event);
    if (action >= HR_MPI_COMPLETE && action <= HR_MPI_FREED)
        request_end(p, t, event);
    else if (action == HR_MPI_RECEIVE && e.peer != OTF2_UNDEFINED_UINT32)
        OTF2_EvtWriter_MpiRecv(t->out, NULL, t->now_ns, e.peer, e.communicator, e.tag, e.bytes);
    else if (hr_action_is_collective(action) && e.is_known && !event->values[HR_MPI_REQUEST])
        OTF2_EvtWriter_MpiCollectiveEnd(t->out, NULL, t->now_ns, hr_otf2_operation(call, action),
                                        e.communicator, e.peer, e.bytes,
                                        event->values[HR_MPI_RECEIVED_BYTES]);
}

static void region_enter(process_writer *p, thread_writer *t, uint64_t ticks, uint32_t region)
{
    OTF2_EvtWriter_Enter(t->out, p->attributes, time_at(p, t, ticks), region);
    HR_PUSH(t->open, region);
}

static void region_leave(thread_writer *t)
{
    OTF2_EvtWriter_Leave(t->out, NULL, t->now_ns, t->open.items[--t->open.count]);
}

static void parts_write(process_writer *p, thread_writer *t,
                        void write(process_writer *, thread_writer *, hr_mpi_call,
                                   const hr_event *))
{
    hr_event part = t->next;
    hr_event_cursor cursor = t->cursor;
    do
        write(p, t, (hr_mpi_call)(t->next.kind - HR_EVENT_MPI), &part);
    while (hr_event_part_follows(&cursor) && hr_event_decode(&cursor, &part));
}

static uint32_t region_of(process_writer *p, const hr_event *event)
{
    if (event->kind != HR_EVENT_OMP_REGION)
        return event->kind == HR_EVENT_POLLS ? HR_OTF2_POLLING : event->kind - HR_EVENT_MPI;
    uint32_t site = hr_trace_site(p->process, event->site);
    if (site == HR_NO_SITE)
        return HR_OTF2_NO_SITE;
    p->archive->is_region[site] = true;
    return HR_OTF2_SITES + site;
}

static void event_write(process_writer *p, thread_writer *t)
{
    const hr_event *event = &t->next;
    bool is_region = event->kind == HR_EVENT_OMP_REGION,
         is_call = hr_event_is_mpi_call(event->kind);
    if (!t->open.count)
        region_enter(p, t,
                     t->outers.count && t->outers.items->enter < event->enter
                         ? t->outers.items->enter
                         : event->enter,
                     HR_OTF2_PROGRAM);
    for (; t->outers_entered < t->outers.count; t->outers_entered++) {
        const outer_region *outer = &t->outers.items[t->outers_entered];
        if (outer->enter > event->enter)
            break;
        region_enter(p, t, outer->enter, outer->region);
    }
    uint32_t site = hr_trace_site(p->process, event->site);
    if (!is_region && site != HR_NO_SITE)
        OTF2_AttributeList_AddSourceCodeLocationRef(p->attributes, HR_OTF2_SITE_ATTRIBUTE, site);
    if (!is_region || event->enter >= t->last_leave || t->open.count < 2)
        region_enter(p, t, event->enter, region_of(p, event));
    if (is_call)
        parts_write(p, t, start_write);
    time_at(p, t, t->last_leave = event->leave);
    if (is_call)
        parts_write(p, t, end_write);
    region_leave(t);
}

/* From the first gap in any rank's events on, messages would lack their partners. */
static bool event_next(const process_writer *p, hr_event_cursor *cursor, hr_event *event)
{
    const hr_mpi_span *span = &p->archive->replayed->span;
    while (hr_event_decode(cursor, event) &&
           !(span->whole_ns < span->length_ns && span_ns(p, event->leave) > span->whole_ns))
        if (hr_event_is_mpi_call(event->kind) || event->kind == HR_EVENT_POLLS ||
            event->kind == HR_EVENT_OMP_REGION)
            return true;
    event->kind = 0;
    return false;
}

/* A region is stored after the events within it, and has to be entered before them. */
static void thread_open(process_writer *p, thread_writer *t, const hr_trace_thread *thread)
{
    hr_event_cursor ahead = t->cursor = hr_trace_events(thread);
    hr_event event;
    for (uint64_t last_leave = 0; event_next(p, &ahead, &event); last_leave = event.leave)
        if (event.kind == HR_EVENT_OMP_REGION && event.enter < last_leave)
            HR_PUSH(t->outers, (outer_region){event.enter, event.leave, region_of(p, &event)});
    HR_SORT_BY(outer, t->outers, outer->enter, ~outer->leave);
    event_next(p, &t->cursor, &t->next);
}

static void thread_close(hr_otf2_archive *archive, thread_writer *t, hr_otf2_location location)
{
    while (t->open.count)
        region_leave(t);
    OTF2_EvtWriter_GetNumberOfEvents(t->out, &location.events);
    OTF2_Archive_CloseEvtWriter(archive->file, t->out);
    HR_PUSH(archive->locations, location);
    archive->end_ns = t->now_ns > archive->end_ns ? t->now_ns : archive->end_ns;
    free(t->outers.items);
    free(t->open.items);
}

static thread_writer *earliest(thread_writer *threads, size_t count)
{
    thread_writer *first = NULL;
    for (thread_writer *t = threads; t < threads + count; t++)
        if (t->next.kind && (!first || t->next.leave < first->next.leave))
            first = t;
    return first;
}

void hr_otf2_write_events(hr_otf2_archive *archive, const hr_trace_process *process, uint32_t group)
{
    process_writer p = {archive, process, .attributes = OTF2_AttributeList_New()};
    p.replayed = group < archive->replayed->span.count ? &archive->replayed->ranks[group] : NULL;
    size_t recorded = process ? process->threads.count : 0, count = recorded ? recorded : 1,
           main = 0;
    for (size_t i = 0; i < recorded; i++)
        main = process->threads.items[i].tid == process->pid ? i : main;
    if (process && process->communicators.count)
        hr_otf2_communicator(archive, process->communicators.items);
    thread_writer *threads = hr_allocate(count, sizeof *threads);
    hr_otf2_location location = {group, .host = process ? process->host : 0};
    for (; location.thread < count; location.thread++) {
        thread_writer *t = &threads[location.thread];
        t->out = OTF2_Archive_GetEvtWriter(archive->file, hr_otf2_location_id(location));
        if (recorded && t->out)
            thread_open(&p, t, &process->threads.items[(main + location.thread) % count]);
    }
    for (thread_writer *t; recorded && (t = earliest(threads, count));
         event_next(&p, &t->cursor, &t->next))
        event_write(&p, t);
    for (location.thread = 0; location.thread < count; location.thread++)
        thread_close(archive, &threads[location.thread], location);
    OTF2_AttributeList_Delete(p.attributes);
    free(p.requests.entries);
    free(p.local_ranks.entries);
    free(threads);
}
