#include "recording/merge/clock_offsets.h"

#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

/* Of each channel, the first few exchanges are kept and then one in so many. */
enum { KEPT_AT_FIRST = 64, KEPT_ONE_IN = 61 };
static const double MOST_DRIFT = 1e-3; /* twice what NTP may slew a clock by */

/* One side of the nth exchange on a channel: from one rank to another in a lane of tags, or among a
 * communicator's members. However messages are matched, the nth to arrive does so after the nth was
 * sent. */
typedef struct {
    uint64_t channel, ordinal;
    double before_ns, after_ns; /* each `before` precedes each `after`; NAN for none */
    uint32_t host;
} mark;

typedef HR_ARRAY(mark) mark_list;

/* `own_ns` on one host precedes `other_ns` on another, or follows it. */
typedef struct {
    double own_ns, other_ns;
    uint32_t other;
    bool precedes;
} bound;

/* Its clock needs offset_ns + drift x time added. */
typedef struct {
    HR_ARRAY(bound) bounds;
    double offset_ns, drift;
    bool placed;
} host_fit;

static bool synchronises(const hr_event *event)
{
    uint32_t call = event->kind - HR_EVENT_MPI;
    return call == HR_CALL_Barrier ||
           (event->values[HR_MPI_BYTES] &&
            (call == HR_CALL_Allreduce || call == HR_CALL_Allgather || call == HR_CALL_Alltoall));
}

/* With `channel` 0 if the event is no exchange. */
static mark mark_make(const hr_trace_process *process, const hr_event *event)
{
    mark m = {.before_ns = hr_trace_ns(&process->clock, event->enter),
              .after_ns = hr_trace_ns(&process->clock, event->leave),
              .host = process->host};
    uint64_t peer = event->values[HR_MPI_PEER], own = (uint64_t)process->rank + 1;
    uint64_t on = event->values[HR_MPI_COMMUNICATOR] - 1;
    uint64_t lane = (uint64_t)hr_mpi_tag_lane(event->values[HR_MPI_TAG]) << 60;
    hr_mpi_action action = hr_mpi_action_of(event->kind);
    if (peer && action == HR_MPI_SEND) {
        m.channel = lane | own << 32 | peer;
        m.after_ns = NAN;
    } else if (peer && (action == HR_MPI_RECEIVE || action == HR_MPI_COMPLETE)) {
        m.channel = lane | peer << 32 | own;
        m.before_ns = NAN;
    } else if (synchronises(event) && on < process->communicators.count &&
               process->communicators.items[on].remote_size == 0) {
        m.channel = process->communicators.items[on].identity;
    }
    return m;
}

/* NULL if several threads call MPI, as their events have no one order. */
static const hr_trace_thread *mpi_thread(const hr_trace_process *process)
{
    const hr_trace_thread *found = NULL;
    HR_EACH (thread, process->threads) {
        bool calls = false;
        for (size_t i = 0; i < thread->tally_count; i++)
            calls |= hr_event_is_mpi_call(thread->tallies[i].kind);
        if (calls && found)
            return NULL;
        found = calls ? thread : found;
    }
    return found;
}

static void marks_add(const hr_trace_process *process, mark_list *marks)
{
    const hr_trace_thread *thread = process->rank == HR_NO_RANK ? NULL : mpi_thread(process);
    if (!thread)
        return;
    hr_table counts = {0};
    hr_event_cursor cursor = hr_trace_events(thread);
    for (hr_event event; hr_event_decode(&cursor, &event);) {
        mark m = mark_make(process, &event);
        m.ordinal = hr_trace_serial(&counts, &event);
        if (m.channel && (m.ordinal < KEPT_AT_FIRST || m.ordinal % KEPT_ONE_IN == 0))
            HR_PUSH(*marks, m);
    }
    free(counts.entries);
}

static void order_note(host_fit *fits, const mark *earlier, const mark *later)
{
    if (isnan(earlier->before_ns) || isnan(later->after_ns))
        return;
    HR_PUSH(fits[earlier->host].bounds,
            (bound){earlier->before_ns, later->after_ns, later->host, true});
    HR_PUSH(fits[later->host].bounds,
            (bound){later->after_ns, earlier->before_ns, earlier->host, false});
}

/* Relates each host of an exchange to the lowest, by their latest `before` and earliest `after`. */
static void bounds_add(host_fit *fits, mark_list *marks)
{
    HR_SORT_BY(each, *marks, each->channel, each->ordinal, each->host);
    const mark *lowest = NULL;
    for (size_t i = 0; i < marks->count;) {
        mark *m = &marks->items[i++];
        for (; i < marks->count && marks->items[i].channel == m->channel &&
               marks->items[i].ordinal == m->ordinal && marks->items[i].host == m->host;
             i++) {
            m->before_ns = fmax(m->before_ns, marks->items[i].before_ns);
            m->after_ns = fmin(m->after_ns, marks->items[i].after_ns);
        }
        if (lowest && lowest->channel == m->channel && lowest->ordinal == m->ordinal) {
            order_note(fits, lowest, m);
            order_note(fits, m, lowest);
        } else {
            lowest = m;
        }
    }
}

typedef struct {
    double least_ns, most_ns;
} range;

/* The offsets that, with this drift, respect all bounds with placed hosts. */
static range offsets_allowed(const host_fit *fits, const host_fit *own, double drift)
{
    range allowed = {-INFINITY, INFINITY};
    HR_EACH (b, own->bounds) {
        const host_fit *other = &fits[b->other];
        double limit_ns =
            other->offset_ns + b->other_ns * (1 + other->drift) - b->own_ns * (1 + drift);
        if (other->placed && b->precedes)
            allowed.most_ns = fmin(allowed.most_ns, limit_ns);
        else if (other->placed)
            allowed.least_ns = fmax(allowed.least_ns, limit_ns);
    }
    return allowed;
}

/* The drift that leaves the most room, which is a concave function of it. */
static double drift_find(const host_fit *fits, const host_fit *own)
{
    double low = -MOST_DRIFT, high = MOST_DRIFT;
    while (high - low > 1e-10) {
        double third = (high - low) / 3;
        range a = offsets_allowed(fits, own, low + third),
              b = offsets_allowed(fits, own, high - third);
        if (a.most_ns - a.least_ns < b.most_ns - b.least_ns)
            low += third;
        else
            high -= third;
    }
    return round(low * 1e9) * 1e-9;
}

/* The time of day stands as far as the events allow, and so does an equal rate. */
static bool host_place(const host_fit *fits, host_fit *own, hr_host *host)
{
    range allowed = offsets_allowed(fits, own, 0);
    if (isinf(allowed.least_ns) && isinf(allowed.most_ns))
        return false;
    if (allowed.least_ns > allowed.most_ns) {
        own->drift = drift_find(fits, own);
        allowed = offsets_allowed(fits, own, own->drift);
    }
    bool bounded = isfinite(allowed.most_ns - allowed.least_ns);
    own->offset_ns = fmin(fmax(0, allowed.least_ns), allowed.most_ns);
    if (bounded && (allowed.least_ns > 0 || allowed.most_ns < 0))
        own->offset_ns = (allowed.least_ns + allowed.most_ns) / 2;
    own->placed = true;
    double error_ns =
        fmax(fabs(own->offset_ns - allowed.least_ns), fabs(allowed.most_ns - own->offset_ns));
    host->start_ns -= (uint64_t)llround(own->offset_ns / (1 + own->drift));
    host->drift_ppb = llround(own->drift * 1e9);
    host->error_ns = bounded ? (uint64_t)llround(error_ns) : HR_UNKNOWN_ERROR;
    return true;
}

void hr_clock_offsets_fit(const hr_trace *trace, hr_host *hosts, size_t host_count)
{
    if (host_count < 2)
        return;
    mark_list marks = {0};
    HR_EACH (process, trace->processes)
        marks_add(process, &marks);
    host_fit *fits = hr_allocate(host_count, sizeof *fits);
    bounds_add(fits, &marks);
    free(marks.items);
    fits[0].placed = true;
    for (bool progressed = true; progressed;) {
        progressed = false;
        for (size_t i = 1; i < host_count; i++)
            progressed |= !fits[i].placed && host_place(fits, &fits[i], &hosts[i]);
    }
    for (size_t i = 0; i < host_count; i++)
        free(fits[i].bounds.items);
    free(fits);
}
