/* Messages meet their receives as in MPI: in order, by communicator, sender and tag. */
#include "profile/parallel/replay/state.h"

/* A queue of receives that await a message, or of messages (answered tickets) that await one. */
typedef struct {
    hr_table_key key;
    uint32_t first, last;
} channel;

uint32_t hr_ticket_create(hr_player *player, hr_wait_kind kind, uint32_t peer)
{
    uint32_t number = player->free_ticket;
    if (number) {
        player->free_ticket = player->tickets.items[number].next;
    } else {
        HR_RESERVE(player->tickets, 2);
        if (!player->tickets.count)
            player->tickets.count = 1;
        number = (uint32_t)player->tickets.count++;
    }
    player->tickets.items[number] =
        (hr_ticket){player->entry, .in_calls_ns = player->model.in_calls_ns,
                    .computed_ns = player->computed_ns, .peer = peer, .kind = (uint8_t)kind};
    return number;
}

void hr_ticket_drop(hr_player *player, uint32_t number)
{
    hr_ticket *ticket = &player->tickets.items[number];
    ticket->is_abandoned = true;
    if (ticket->is_answered || ticket->is_unmatched) {
        ticket->next = player->free_ticket;
        player->free_ticket = number;
    }
}

static void ticket_answer(hr_replayer *replayer, hr_player *player, uint32_t number,
                          const hr_arrival *arrival)
{
    hr_ticket *ticket = &player->tickets.items[number];
    ticket->arrival = *arrival;
    ticket->is_answered = true;
    if (ticket->is_abandoned)
        hr_ticket_drop(player, number);
    else if (player->status == HR_BLOCKED && player->blocked_on == number)
        hr_replay_wake(replayer, player);
}

static channel *channel_at(hr_player *player, uint64_t identity, uint32_t peer, uint32_t tag)
{
    return HR_TABLE_AT(channel, player->channels, identity, (uint64_t)peer << 32 | tag);
}

static void channel_push(hr_player *player, channel *queue, uint32_t ticket)
{
    if (queue->first)
        player->tickets.items[queue->last].next = ticket;
    else
        queue->first = ticket;
    queue->last = ticket;
}

/* Takes the first ticket if it is answered, or is not, as asked; else returns 0. */
static uint32_t channel_pop(hr_player *player, channel *queue, bool answered)
{
    uint32_t first = queue->first;
    if (!first || player->tickets.items[first].is_answered != answered)
        return 0;
    queue->first = player->tickets.items[first].next;
    if (!queue->first)
        hr_table_remove(&player->channels, sizeof *queue, queue);
    return first;
}

/* A sender that asks is told of the post. */
static void pair(hr_replayer *replayer, hr_player *player, uint32_t receive, hr_arrival send,
                 uint32_t sender_ticket)
{
    const hr_arrival *post = &player->tickets.items[receive].arrival;
    if (sender_ticket)
        hr_replay_send(replayer, &(hr_note){*post, .to = send.rank, .ticket = sender_ticket,
                                            .kind = HR_NOTE_ANSWER});
    ticket_answer(replayer, player, receive, &send);
}

void hr_receive_match(hr_replayer *replayer, hr_player *player, uint32_t ticket, uint64_t identity,
                      uint32_t tag)
{
    channel *queue = channel_at(player, identity, player->tickets.items[ticket].peer, tag);
    uint32_t message = channel_pop(player, queue, true);
    player->tickets.items[ticket].is_unmatched = false;
    if (!message) {
        channel_push(player, queue, ticket);
        return;
    }
    const hr_ticket *sent = &player->tickets.items[message];
    pair(replayer, player, ticket, sent->arrival, sent->peer_ticket);
    hr_ticket_drop(player, message);
}

const hr_ticket *hr_message_peek(hr_player *player, uint64_t identity, uint32_t peer, uint32_t tag)
{
    uint32_t first = channel_at(player, identity, peer, tag)->first;
    return first && player->tickets.items[first].is_answered ? &player->tickets.items[first] : NULL;
}

void hr_player_deliver(hr_replayer *replayer, hr_player *player, const hr_note *note)
{
    if (player->status == HR_ENDED)
        return;
    if (note->kind == HR_NOTE_ANSWER) {
        ticket_answer(replayer, player, note->ticket, &note->arrival);
        return;
    }
    channel *queue = channel_at(player, note->identity, note->arrival.rank, note->tag);
    uint32_t receive = channel_pop(player, queue, false);
    if (receive) {
        pair(replayer, player, receive, note->arrival, note->ticket);
        return;
    }
    uint32_t message = hr_ticket_create(player, HR_WAIT_LATE_SENDER, note->arrival.rank);
    player->tickets.items[message].peer_ticket = note->ticket;
    ticket_answer(replayer, player, message, &note->arrival);
    channel_push(player, queue, message);
    if (player->status == HR_BLOCKED && player->blocked_on == HR_ANY_TICKET)
        hr_replay_wake(replayer, player);
}
