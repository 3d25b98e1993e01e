#include "profile/parallel/mpi_steps.h"

#include "wire/openmp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A spin with more than this between its polls has left its usual way to do something else. */
#define SPIN_GAP_NS 150.0
/* A call that lasts less cannot hide a wait worth knowing. */
#define SLOW_CALL_NS 5000.0

enum { LOOKAHEAD_IN_ALL = 1 << 22, MOST_LOOKAHEAD = 1 << 16, LEAST_LOOKAHEAD = 256, BATCH = 8 };

bool hr_call_id_polls(hr_call_id id)
{
    return id && (strchr(hr_mpi_calls[hr_call_id_call(id)].arguments, 'f') ||
                  hr_call_id_call(id) == HR_CALL_Testsome);
}

void hr_steps_open(hr_steps *steps, const hr_mpi_span *span, uint32_t rank)
{
    const hr_span_rank *own = &span->ranks[rank];
    *steps = (hr_steps){.rank = own, .clock = own->process->clock, .ranks = span->count};
    steps->sites = span->sites;
    steps->is_sampled = span->windows.count > 0;
    steps->clock.ns -= span->origin_ns;
    steps->covered_ns = own->start_ns;
    steps->last_call_ns = -INFINITY;
    steps->lookahead =
        (uint32_t)fmax(LEAST_LOOKAHEAD, fmin(MOST_LOOKAHEAD, 1.0 * LOOKAHEAD_IN_ALL / span->count));
    steps->sources.capacity = own->process->threads.count;
    steps->sources.items = hr_allocate(steps->sources.capacity, sizeof(hr_step_source));
    HR_EACH (thread, own->process->threads) {
        hr_step_source source = {hr_trace_events(thread), .is_side = thread != own->principal};
        if (hr_event_decode(&source.cursor, &source.next))
            HR_PUSH(steps->sources, source);
    }
}

void hr_steps_close(hr_steps *steps)
{
    free(steps->ring);
    free(steps->sources.items);
    free(steps->requests.entries);
    free(steps->serials.entries);
    *steps = (hr_steps){0};
}

static void ring_grow(hr_steps *steps)
{
    hr_steps larger = {.capacity = steps->capacity ? 2 * steps->capacity : 2 * BATCH};
    larger.ring = hr_allocate(larger.capacity, sizeof *larger.ring);
    for (uint64_t position = steps->head; position < steps->tail; position++)
        *hr_steps_at(&larger, position) = *hr_steps_at(steps, position);
    free(steps->ring);
    steps->ring = larger.ring;
    steps->capacity = larger.capacity;
}

/* Gives a request its number and, when it ends, tells the step that started it. */
static void request_link(hr_steps *steps, hr_mpi_step *step, uint64_t name)
{
    hr_request_link *entry = HR_TABLE_AT(hr_request_link, steps->requests, name, 0);
    if (!entry->number)
        entry->number = steps->requests.count;
    step->request = entry->number;
    if (step->action < HR_MPI_COMPLETE || step->action > HR_MPI_FREED) {
        entry->after_start = steps->tail + 1;
        step->done_ns = INFINITY;
        return;
    }
    if (entry->after_start > steps->head) {
        hr_mpi_step *start = hr_steps_at(steps, entry->after_start - 1);
        start->done_ns = step->leave_ns;
        start->is_slow = step->is_slow;
        if (start->action == HR_MPI_POST || step->action == HR_MPI_CANCELLED) {
            start->peer = step->action == HR_MPI_COMPLETE ? step->peer : HR_NO_RANK;
            start->tag = step->tag;
        }
    }
    entry->after_start = 0;
}

static hr_mpi_step *step_push(hr_steps *steps, const hr_mpi_step *call, const hr_event *event)
{
    if (steps->tail - steps->head == steps->capacity)
        ring_grow(steps);
    hr_mpi_step *step = hr_steps_at(steps, steps->tail);
    *step = *call;
    if (event->kind != HR_EVENT_POLLS) {
        const uint64_t *values = event->values;
        uint64_t peer = values[HR_MPI_PEER] - 1, index = values[HR_MPI_COMMUNICATOR] - 1;
        step->action = (uint8_t)hr_mpi_action_of(event->kind);
        step->communicator = index < UINT32_MAX ? (uint32_t)index : UINT32_MAX;
        step->peer =
            peer < steps->ranks && step->action != HR_MPI_POST ? (uint32_t)peer : HR_NO_RANK;
        step->tag = (uint32_t)values[HR_MPI_TAG];
        if (steps->is_sampled)
            step->tag = hr_trace_serial(&steps->serials, event) << HR_MPI_TAG_LANE_BITS |
                        hr_mpi_tag_lane(values[HR_MPI_TAG]);
        uint64_t sent = values[HR_MPI_BYTES], received = values[HR_MPI_RECEIVED_BYTES];
        step->bytes = sent > received ? sent : received;
        if (values[HR_MPI_REQUEST])
            request_link(steps, step, values[HR_MPI_REQUEST]);
    }
    steps->tail++;
    return step;
}

hr_call_id hr_steps_call_id(const hr_steps *steps, uint64_t call, uint32_t site)
{
    uint32_t number = hr_trace_site(steps->rank->process, site) + 1;
    if (number >> (32 - HR_CALL_ID_BITS))
        number = 0;
    return number << HR_CALL_ID_BITS | (uint32_t)((call < HR_MPI_CALLS ? call : HR_CALL_Test) + 1);
}

static bool source_advance(hr_step_source *source)
{
    if (!hr_event_decode(&source->cursor, &source->next))
        source->next.kind = 0;
    return source->next.kind != 0;
}

static bool site_spins(const hr_steps *steps, uint32_t site)
{
    uint32_t index = hr_trace_site(steps->rank->process, site);
    return index != HR_NO_SITE && steps->sites[index].spins;
}

/* Reads polls into `call`. Returns true if they are only the beginning of the next call. */
static bool polls_read(hr_steps *steps, hr_step_source *source, hr_mpi_step *call)
{
    hr_event polls = source->next;
    double inside_ns = (double)polls.values[HR_POLLS_TICKS] * steps->clock.ns_per_tick;
    double between_ns = fmax(0, call->leave_ns - call->enter_ns - inside_ns);
    if (source_advance(source) && hr_event_is_mpi_call(source->next.kind)) {
        double gaps_ns =
            between_ns + hr_trace_ns(&steps->clock, source->next.enter) - call->leave_ns;
        if (site_spins(steps, polls.site) && site_spins(steps, source->next.site) &&
            gaps_ns < fmax(SPIN_GAP_NS * (double)polls.values[HR_POLLS_CALLS], inside_ns / 2)) {
            call->spin_ns = (float)gaps_ns;
            call->leave_ns = hr_trace_ns(&steps->clock, source->next.leave);
            return true;
        }
    }
    call->enter_ns += between_ns;
    call->call = hr_steps_call_id(steps, polls.values[HR_POLLS_CALL], polls.site);
    step_push(steps, call, &polls)->is_last = true;
    return false;
}

/* A region is written when it ends, so it follows the calls and the regions within it. */
static void region_read(hr_steps *steps, const hr_mpi_step *region)
{
    steps->in_region |= region->enter_ns < steps->last_call_ns;
    steps->parallel_ns += fmax(0, region->leave_ns - fmax(region->enter_ns, steps->covered_ns));
    steps->covered_ns = fmax(steps->covered_ns, region->leave_ns);
}

static void event_read(hr_steps *steps, hr_step_source *source)
{
    const hr_event *event = &source->next;
    hr_mpi_step call = {.enter_ns = hr_trace_ns(&steps->clock, event->enter),
                        .leave_ns = hr_trace_ns(&steps->clock, event->leave),
                        .action = HR_MPI_OTHER,
                        .is_side = source->is_side};
    if (event->kind != HR_EVENT_POLLS && !hr_event_is_mpi_call(event->kind)) {
        if (event->kind == HR_EVENT_OMP_REGION && !source->is_side)
            region_read(steps, &call);
        source_advance(source);
        return;
    }
    if (!source->is_side) {
        call.parallel_ns = (float)steps->parallel_ns;
        steps->parallel_ns = 0;
        steps->last_call_ns = call.enter_ns;
        steps->covered_ns = call.leave_ns;
    }
    if (event->kind == HR_EVENT_POLLS && !polls_read(steps, source, &call))
        return;
    call.call = hr_steps_call_id(steps, event->kind - HR_EVENT_MPI, event->site);
    call.done_ns = call.leave_ns;
    call.is_slow = call.leave_ns - call.enter_ns >= SLOW_CALL_NS;
    hr_mpi_step *step;
    do
        step = step_push(steps, &call, event);
    while (source_advance(source) && hr_event_is_part(event->kind));
    step->is_last = true;
}

/* Reads the event that ended first, of all threads. False if none is left. */
static bool steps_extend(hr_steps *steps)
{
    if (!steps->sources.count)
        return false;
    hr_step_source *first = steps->sources.items;
    for (size_t i = 1; i < steps->sources.count; i++)
        if (steps->sources.items[i].next.leave < first->next.leave)
            first = &steps->sources.items[i];
    event_read(steps, first);
    if (!first->next.kind)
        *first = steps->sources.items[--steps->sources.count];
    return true;
}

uint64_t hr_steps_ready(hr_steps *steps)
{
    if (steps->head == steps->tail)
        while (steps->tail - steps->head < BATCH && steps_extend(steps)) {
        }
    uint64_t position = steps->head;
    for (bool ended = position == steps->tail; !ended; position++) {
        while (hr_steps_at(steps, position)->done_ns == INFINITY &&
               steps->tail - position < steps->lookahead && steps_extend(steps)) {
        }
        ended = hr_steps_at(steps, position)->is_last;
    }
    return position;
}
