/* One rank's way through its calls. A call first tells its partners that it has come, then awaits
 * each of them, and is then accounted for. */
#include "profile/parallel/replay/state.h"

#include <math.h>
#include <stdlib.h>

/* From this size on, libraries hold a send until its receive is posted. */
enum { RENDEZVOUS_BYTES = 4096 };

/* Few links are faster, so transfer that would take this long took at least this long. */
#define FASTEST_BYTES_PER_NS 50.0

void hr_player_open(hr_replayer *replayer, hr_player *player)
{
    const hr_span_rank *rank = &replayer->result.span.ranks[player->rank];
    player->out = &replayer->result.ranks[player->rank];
    player->status = HR_ENDED;
    if (!rank->process)
        return;
    hr_steps_open(&player->steps, &replayer->result.span, player->rank);
    player->collectives =
        hr_allocate(rank->process->communicators.count, sizeof *player->collectives);
    player->now_ns = hr_earlier(rank->start_ns, replayer->window.end_ns);
    hr_account_open(replayer, player);
}

/* Nothing that was in flight in the window before is known to be still. */
void hr_player_begin_window(hr_replayer *replayer, hr_player *player)
{
    const hr_span_rank *rank = player->steps.rank;
    const hr_window *window = &replayer->window;
    if (!rank || rank->end_ns < window->start_ns)
        return;
    player->now_ns = hr_earlier(hr_later(rank->start_ns, window->start_ns), window->end_ns);
    player->model = (hr_model_clock){.now_ns = player->now_ns};
    player->shift_ns = 0;
    player->previous = 0;
    player->tickets.count = player->requests.count = 0;
    player->free_ticket = 0;
    free(player->channels.entries);
    player->channels = (hr_table){0};
    hr_replay_wake(replayer, player);
}

void hr_player_close(hr_player *player)
{
    hr_steps_close(&player->steps);
    free(player->tickets.items);
    free(player->requests.items);
    free(player->channels.entries);
    free(player->seen.entries);
    free(player->collectives);
}

/* Inlined by force: GCC drops the calls of a function that only prefetches. */
static inline __attribute__((always_inline)) void prefetch(const void *bytes, size_t size)
{
    enum { LINE_BYTES = 64, MOST_BYTES = 2048 };
    for (size_t at = 0; at < size && at < MOST_BYTES; at += LINE_BYTES)
        __builtin_prefetch((const char *)bytes + at);
}

void hr_player_prefetch(const hr_player *next, const hr_player *after)
{
    const hr_steps *steps = &next->steps;
    const hr_replayed_rank *out = next->out;
    prefetch(after, sizeof *after);
    prefetch(after->out, sizeof *out);
    prefetch(after->steps.sources.items, sizeof(hr_step_source));
    prefetch(after->steps.rank->process, sizeof(hr_trace_process));
    if (steps->sources.count)
        prefetch(steps->sources.items->cursor.at, 256);
    prefetch(steps->rank->process->sites.items, 1);
    prefetch(steps->rank->process->communicators.items, 1);
    prefetch(steps->ring, steps->capacity * sizeof *steps->ring);
    prefetch(steps->requests.entries, steps->requests.capacity * sizeof(hr_request_link));
    prefetch(next->tickets.items, next->tickets.count * sizeof(hr_ticket));
    prefetch(next->requests.items, 1);
    prefetch(next->collectives, 1);
    prefetch(out->samples.items + next->sample, 1);
    prefetch(out->stretches.entries, out->stretches.capacity * sizeof(hr_stretch_sum));
    prefetch(out->waits.entries, out->waits.capacity * sizeof(hr_wait_sum));
}

static const hr_trace_communicator *communicator_of(const hr_player *player,
                                                    const hr_mpi_step *step)
{
    const hr_trace_process *process = player->steps.rank->process;
    return step->communicator < process->communicators.count
               ? &process->communicators.items[step->communicator]
               : NULL;
}

/* Whether a point-to-point step has a partner to meet. */
static bool has_partner(const hr_replayer *replayer, const hr_player *player,
                        const hr_mpi_step *step)
{
    const hr_mpi_span *span = &replayer->result.span;
    return step->peer != HR_NO_RANK && (!span->missing || span->ranks[step->peer].process) &&
           communicator_of(player, step);
}

static uint32_t send_begin(hr_replayer *replayer, hr_player *player, const hr_mpi_step *step)
{
    if (!has_partner(replayer, player, step))
        return 0;
    uint32_t ticket = 0;
    if (step->is_slow || step->bytes >= RENDEZVOUS_BYTES)
        ticket = hr_ticket_create(player, HR_WAIT_LATE_RECEIVER, step->peer);
    hr_note note = {player->entry,    communicator_of(player, step)->identity,
                    .to = step->peer, .ticket = ticket,
                    .tag = step->tag, .kind = HR_NOTE_MESSAGE};
    note.arrival.model_ns =
        hr_model_send(replayer, player, step, ticket ? &player->tickets.items[ticket] : NULL);
    hr_replay_send(replayer, &note);
    return ticket;
}

/* Puts a receive in line, as soon as a step knows its sender. */
static void receive_place(hr_replayer *replayer, hr_player *player, const hr_mpi_step *step,
                          uint32_t ticket)
{
    if (!has_partner(replayer, player, step))
        return;
    player->tickets.items[ticket].peer = step->peer;
    hr_receive_match(replayer, player, ticket, communicator_of(player, step)->identity, step->tag);
}

static uint32_t receive_begin(hr_replayer *replayer, hr_player *player, const hr_mpi_step *step)
{
    uint32_t ticket = hr_ticket_create(player, HR_WAIT_LATE_SENDER, HR_NO_RANK);
    player->tickets.items[ticket].is_unmatched = true;
    receive_place(replayer, player, step, ticket);
    return ticket;
}

static uint32_t collective_begin(hr_replayer *replayer, hr_player *player, const hr_mpi_step *step)
{
    const hr_trace_communicator *communicator = communicator_of(player, step);
    if (!communicator)
        return 0;
    hr_mpi_call call = hr_call_id_call(step->call);
    uint32_t ticket = hr_ticket_create(player, HR_WAIT_COLLECTIVE, HR_NO_RANK);
    player->tickets.items[ticket].cost =
        replayer->network->collective(replayer->network, call, communicator, step->bytes);
    hr_note note = {player->entry,
                    communicator->identity,
                    step->done_ns + player->shift_ns,
                    .to = (uint32_t)communicator->identity % replayer->result.span.count,
                    .ticket = ticket,
                    .tag = player->steps.is_sampled ? step->tag
                                                    : player->collectives[step->communicator]++,
                    .communicator = step->communicator,
                    .kind = HR_NOTE_JOIN,
                    .action = step->action,
                    .is_root = step->peer == player->rank};
    note.synchronises = !communicator->remote_size &&
                        (call == HR_CALL_Barrier || (call == HR_CALL_Allreduce && step->bytes));
    hr_replay_send(replayer, &note);
    return ticket;
}

/* Replaces the ticket that a request holds, and returns the old one. */
static uint32_t request_swap(hr_player *player, uint32_t request, uint32_t ticket)
{
    while (player->requests.count <= request)
        HR_PUSH(player->requests, 0);
    uint32_t old = player->requests.items[request];
    player->requests.items[request] = ticket;
    return old;
}

/* Returns the ticket that this call must await for the step, or 0. */
static uint32_t step_begin(hr_replayer *replayer, hr_player *player, const hr_mpi_step *step)
{
    uint32_t ticket = 0;
    if (step->action == HR_MPI_SEND)
        ticket = send_begin(replayer, player, step);
    else if (step->action == HR_MPI_RECEIVE || step->action == HR_MPI_POST)
        ticket = receive_begin(replayer, player, step);
    else if (hr_action_is_collective(step->action))
        ticket = collective_begin(replayer, player, step);
    else if ((step->action == HR_MPI_PUT || step->action == HR_MPI_GET) && step->peer != HR_NO_RANK)
        hr_model_access(replayer, player, step);
    if (!step->request)
        return ticket;
    if (step->action == HR_MPI_POST)
        player->has_posted = true;
    ticket = request_swap(player, step->request, ticket);
    if (ticket && step->action != HR_MPI_COMPLETE) {
        hr_ticket_drop(player, ticket);
        return 0;
    }
    if (!ticket && step->action == HR_MPI_COMPLETE && step->peer != HR_NO_RANK &&
        player->steps.is_sampled)
        return receive_begin(replayer, player, step); /* it was posted before the window */
    if (ticket && player->tickets.items[ticket].is_unmatched)
        receive_place(replayer, player, step, ticket);
    return ticket;
}

static void call_begin(hr_replayer *replayer, hr_player *player, const hr_mpi_step *call)
{
    double enter_ns = hr_later(call->enter_ns, replayer->window.start_ns) + player->shift_ns;
    if (!call->is_side)
        hr_account_compute(replayer, player, call->call, enter_ns, call->parallel_ns);
    player->entry = (hr_arrival){.time_ns = enter_ns,
                                 .model_ns = player->model.now_ns + (enter_ns - player->now_ns),
                                 .recent = player->recent.stretch,
                                 .dominant = player->dominant.stretch,
                                 .recent_ns = (float)player->recent.weight_ns,
                                 .dominant_age_ns = (float)(enter_ns - player->dominant.end_ns),
                                 .call = call->call,
                                 .rank = player->rank,
                                 .path = player->path};
    for (size_t kind = 0; kind < HR_WAIT_MPI_KINDS; kind++)
        player->call.last[kind].time_ns = -INFINITY;
    hr_model_call_begin(player);
    player->call.hidable_ns = player->call.window_ns = 0;
    player->position = player->steps.head;
    for (uint64_t position = player->position; position < player->call_end; position++) {
        hr_mpi_step *step = hr_steps_at(&player->steps, position);
        step->ticket = step_begin(replayer, player, step);
    }
}

/* A partner that came after the call's end, although the call needed it, shows that the clocks of
 * two hosts differ. This rank's is put forward from here on. */
static void clock_correct(hr_player *player, const hr_mpi_step *step, double partner_ns)
{
    player->shift_ns = partner_ns - step->leave_ns;
    HR_PUSH(player->out->shifts, (hr_clock_shift){step->leave_ns, player->shift_ns});
}

static void ticket_meet(hr_replayer *replayer, hr_player *player, const hr_mpi_step *step,
                        const hr_ticket *ticket)
{
    const hr_arrival *partner = &ticket->arrival;
    if (partner->time_ns > step->leave_ns + player->shift_ns) {
        if (ticket->kind == HR_WAIT_LATE_RECEIVER)
            return; /* the library kept the message */
        clock_correct(player, step, partner->time_ns);
    }
    hr_model_meet(replayer, player, step, ticket);
    if (partner->rank == HR_NO_RANK)
        return;
    if (partner->time_ns > player->call.last[ticket->kind].time_ns)
        player->call.last[ticket->kind] = *partner;
    if (step->request && ticket->kind == HR_WAIT_LATE_SENDER) {
        player->call.hidable_ns += (double)step->bytes / FASTEST_BYTES_PER_NS;
        player->call.window_ns =
            hr_later(player->call.window_ns, hr_earlier(player->computed_ns - ticket->computed_ns,
                                                        player->entry.time_ns - partner->time_ns));
    }
}

/* False if the player must stop until the step's partner has come. */
static bool step_await(hr_replayer *replayer, hr_player *player, const hr_mpi_step *step)
{
    const hr_ticket *ticket = NULL;
    if (step->ticket)
        ticket = &player->tickets.items[step->ticket];
    else if (step->action == HR_MPI_PROBE && has_partner(replayer, player, step))
        ticket =
            hr_message_peek(player, communicator_of(player, step)->identity, step->peer, step->tag);
    else
        return true;
    if (ticket && ticket->is_answered) {
        ticket_meet(replayer, player, step, ticket);
    } else if (ticket && ticket->is_unmatched) {
        if (step->peer != HR_NO_RANK)
            player->out->sums.unmatched++;
    } else if (!player->is_released) {
        player->blocked_on = step->ticket ? step->ticket : HR_ANY_TICKET;
        return false;
    } else if (step->leave_ns > replayer->window.end_ns) {
        player->open_wait =
            (struct hr_open_wait){.is_open = true,
                                  .kind = ticket ? ticket->kind : HR_WAIT_LATE_SENDER,
                                  .peer = ticket ? ticket->peer : step->peer};
    } else {
        const hr_mpi_span *span = &replayer->result.span;
        bool is_cut = span->whole_ns < span->length_ns;
        if (ticket && ticket->kind != HR_WAIT_LATE_RECEIVER && !is_cut)
            player->out->sums.unmatched++;
    }
    player->is_released = false;
    if (step->ticket)
        hr_ticket_drop(player, step->ticket);
    return true;
}

/* `next` is the call that lies past the end, or NULL. */
static void player_end(hr_replayer *replayer, hr_player *player, const hr_mpi_step *next,
                       double end_ns)
{
    if (next && !next->is_side)
        hr_account_compute(replayer, player, next->call,
                           hr_earlier(next->enter_ns, end_ns) + player->shift_ns,
                           next->parallel_ns);
    else
        hr_account_compute(replayer, player, 0, end_ns + player->shift_ns,
                           player->steps.parallel_ns);
    player->status = HR_ENDED;
}

void hr_player_end_window(hr_replayer *replayer, hr_player *player, hr_arrival late)
{
    const hr_steps *steps = &player->steps;
    if (!steps->rank || steps->rank->end_ns < replayer->window.start_ns)
        return;
    if (player->open_wait.is_open) {
        late.time_ns = replayer->window.end_ns + player->shift_ns;
        player->call.last[player->open_wait.kind] = late;
        player->model.call.done_ns = hr_later(player->model.call.done_ns, late.model_ns);
        hr_account_call(replayer, player, hr_steps_at(steps, steps->head));
        player->open_wait.is_open = false;
    }
    hr_account_gap(replayer, player);
    double start_ns = hr_later(0, replayer->window.start_ns);
    struct hr_replayed_sums *sums = &player->out->sums;
    sums->end_ns += hr_window_spread(&replayer->window, player->now_ns) - start_ns;
    sums->model_ns += player->model.now_ns - start_ns;
    sums->path = player->path;
    sums->in_region = steps->in_region;
}

/* Begins the next call within the span. False if the player has paused or ended instead. */
static bool call_next(hr_replayer *replayer, hr_player *player)
{
    hr_steps *steps = &player->steps;
    double end_ns = hr_earlier(steps->rank->end_ns, replayer->result.span.traced_ns);
    end_ns = hr_earlier(end_ns, replayer->window.end_ns);
    for (;;) {
        uint64_t call_end = hr_steps_ready(steps);
        const hr_mpi_step *call = call_end == steps->head ? NULL : hr_steps_at(steps, steps->head);
        if (!call || call->action == HR_MPI_FINALIZE || !(call->enter_ns <= end_ns)) {
            player_end(replayer, player, call, end_ns);
            return false;
        }
        if (call->action == HR_MPI_INIT) {
            player->previous = call->call;
            steps->head = call_end;
        } else if (call->leave_ns < replayer->window.start_ns) {
            /* After a gap of its own, this is not the call before the next. */
            player->previous = steps->rank->process->cut_ticks ? 0 : call->call;
            steps->head = call_end;
        } else if (call->enter_ns + player->shift_ns > replayer->limit_ns) {
            player->status = HR_PAUSED;
            return false;
        } else {
            player->call_end = call_end;
            call_begin(replayer, player, call);
            return true;
        }
    }
}

void hr_player_run(hr_replayer *replayer, hr_player *player)
{
    while (player->call_end || call_next(replayer, player)) {
        for (; player->position < player->call_end; player->position++)
            if (!step_await(replayer, player, hr_steps_at(&player->steps, player->position))) {
                player->status = HR_BLOCKED;
                return;
            }
        const hr_mpi_step *call = hr_steps_at(&player->steps, player->steps.head);
        if (!player->open_wait.is_open)
            hr_account_call(replayer, player, call);
        if (call->leave_ns > replayer->window.end_ns) { /* the next window may have more of it */
            player->call_end = 0;
            player->status = HR_ENDED;
            return;
        }
        player->has_posted &= player->call.last[HR_WAIT_LATE_SENDER].time_ns == -INFINITY;
        player->steps.head = player->call_end;
        player->call_end = 0;
    }
}
