#include "bench/grid/halo.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

enum { TAG = 1 };

typedef struct {
    double *first;
    long width, height, stride;
} strip;

typedef struct {
    HR_ARRAY(strip) strips;
    size_t bytes;
    double *packed;
} message;

struct hr_halo_peer {
    int rank;
    message out, in;
    hr_transfer transfers[2];
};

/* All ranks go through their peers in the order of this key, which both ends of a pair agree on, so
 * blocking calls cannot deadlock. Pairs with one key share no rank, so they swap at once. */
static long turn_of(int own, int other)
{
    long distance = labs((long)own - other);
    return distance ? 2 * distance + (own < other ? own : other) / distance % 2 : 0;
}

static hr_halo_peer *peer_find(hr_halo *halo, int rank)
{
    int own = halo->post->ranks->rank;
    size_t at = 0;
    while (at < halo->peers.count && turn_of(own, halo->peers.items[at].rank) < turn_of(own, rank))
        at++;
    if (at == halo->peers.count || halo->peers.items[at].rank != rank) {
        HR_RESERVE(halo->peers, 1);
        hr_halo_peer *place = &halo->peers.items[at];
        memmove(place + 1, place, (halo->peers.count++ - at) * sizeof *place);
        *place = (hr_halo_peer){.rank = rank};
    }
    return &halo->peers.items[at];
}

static void message_add(message *self, const hr_field *field, hr_grid_box cells)
{
    HR_PUSH(self->strips, (strip){hr_field_row(field, cells.y) + (cells.x - field->box.x),
                                  cells.width, cells.height, field->stride});
    self->bytes += (size_t)(cells.width * cells.height) * sizeof(double);
}

void hr_halo_add_sent(hr_halo *halo, int to, const hr_field *field, hr_grid_box cells)
{
    message_add(&peer_find(halo, to)->out, field, cells);
}

void hr_halo_add_received(hr_halo *halo, int from, const hr_field *field, hr_grid_box cells)
{
    message_add(&peer_find(halo, from)->in, field, cells);
}

static void cells_copy(double *to, long to_stride, const double *from, long from_stride,
                       const strip *shape)
{
    for (long y = 0; y < shape->height; y++)
        if (shape->width == 1)
            to[y * to_stride] = from[y * from_stride];
        else
            memcpy(to + y * to_stride, from + y * from_stride, (size_t)shape->width * sizeof *to);
}

/* A lone row travels from where it lies. */
static double *message_data(message *self)
{
    if (self->strips.count == 1 && self->strips.items[0].height == 1)
        return self->strips.items[0].first;
    if (!self->packed && self->bytes)
        self->packed = hr_allocate(self->bytes, 1);
    return self->packed;
}

static const double *message_pack(message *self, hr_halo_post *post)
{
    double *data = message_data(self), *at = self->packed;
    for (size_t i = 0; at && i < self->strips.count; i++) {
        const strip *part = &self->strips.items[i];
        cells_copy(at, part->width, part->first, part->stride, part);
        at += part->width * part->height;
    }
    post->messages += self->bytes > 0;
    post->sent_bytes += (double)self->bytes;
    return data;
}

static void message_unpack(const message *self)
{
    const double *at = self->packed;
    for (size_t i = 0; at && i < self->strips.count; i++) {
        const strip *part = &self->strips.items[i];
        cells_copy(part->first, part->stride, at, part->width, part);
        at += part->width * part->height;
    }
}

static void own_copy(const hr_halo_peer *self)
{
    for (size_t i = 0; i < self->out.strips.count; i++) {
        const strip *from = &self->out.strips.items[i], *to = &self->in.strips.items[i];
        cells_copy(to->first, to->stride, from->first, from->stride, from);
    }
}

static void peer_swap(hr_halo_peer *peer, hr_halo_post *post)
{
    hr_ranks_swap(post->ranks, message_pack(&peer->out, post), peer->out.bytes,
                  message_data(&peer->in), peer->in.bytes, peer->rank, TAG);
    message_unpack(&peer->in);
}

static void peer_start(hr_halo_peer *peer, hr_halo_post *post)
{
    if (peer->in.bytes)
        hr_ranks_receive(post->ranks, message_data(&peer->in), peer->in.bytes, peer->rank, TAG,
                         &peer->transfers[0]);
    if (peer->out.bytes)
        hr_ranks_send(post->ranks, message_pack(&peer->out, post), peer->out.bytes, peer->rank, TAG,
                      &peer->transfers[1]);
}

static void peer_finish(hr_halo_peer *peer, hr_halo_post *post)
{
    (void)post;
    hr_transfers_wait(peer->transfers, 2);
    message_unpack(&peer->in);
}

static void peers_visit(hr_halo *halo, void (*visit)(hr_halo_peer *, hr_halo_post *))
{
    if (!halo->peers.count)
        return;
    double start_s = hr_clock_s();
    HR_EACH (peer, halo->peers)
        if (peer->rank != halo->post->ranks->rank)
            visit(peer, halo->post);
        else if (visit != peer_start)
            own_copy(peer);
    halo->post->time_s += hr_clock_s() - start_s;
}

void hr_halo_exchange(hr_halo *halo)
{
    peers_visit(halo, peer_swap);
}

void hr_halo_start(hr_halo *halo)
{
    peers_visit(halo, peer_start);
}

void hr_halo_finish(hr_halo *halo)
{
    peers_visit(halo, peer_finish);
}

void hr_halo_free(hr_halo *halo)
{
    HR_EACH (peer, halo->peers) {
        free(peer->out.strips.items);
        free(peer->out.packed);
        free(peer->in.strips.items);
        free(peer->in.packed);
    }
    free(halo->peers.items);
}
