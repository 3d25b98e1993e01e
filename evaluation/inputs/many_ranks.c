/* Adds the events of a made-up MPI run to a recording: a halo exchange on a square of ranks, and a
 * reduction, step after step.
 *
 * Usage: many_ranks FOLDER START_NS SIDE CALLS
 * Prints the calls, and the waiting in seconds for late senders and in collectives. */
#include "wire/event_file.h"

#include <stdio.h>
#include <stdlib.h>

enum { NEIGHBOURS = 4, CALLS_A_STEP = 2 * NEIGHBOURS + 2, SITES = 4, HALO_BYTES = 2000 };
enum { STEP_NS = 1000000, WORK_NS = 500000, JITTER_NS = 200000, CALL_NS = 200 };
enum { REDUCE_NS = 850000, REDUCE_JITTER_NS = 100000 };

static uint64_t side, start_ns, late_sender_ns, collective_ns;

static uint64_t noise(uint64_t rank, uint64_t step, uint64_t limit)
{
    uint64_t mixed = (rank << 32 | step) * 0x9e3779b97f4a7c15;
    return ((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 32) % limit;
}

static uint64_t neighbour(uint64_t rank, uint64_t way)
{
    uint64_t x = rank % side, y = rank / side, move = way % 2 ? 1 : side - 1;
    return way < 2 ? y * side + (x + move) % side : (y + move) % side * side + x;
}

typedef struct {
    uint8_t *at;
    uint64_t last;
    hr_event_tally tallies[SITES + NEIGHBOURS];
} stream;

static void call(stream *s, hr_event event)
{
    event.kind += HR_EVENT_MPI;
    s->at = hr_event_encode(s->at, &s->last, &event);
    hr_event_tally *tally = &s->tallies[event.site - 1];
    tally->kind = event.kind;
    tally->site = event.site;
    tally->sums[HR_SUM_CALLS]++;
    tally->sums[HR_SUM_TICKS] += event.leave - event.enter;
    tally->sums[HR_SUM_SENT_BYTES] += event.values[HR_MPI_BYTES];
}

/* One rank of each step comes last to the reduction, at a known moment. */
static void step_write(stream *s, uint64_t rank, uint64_t step)
{
    uint64_t base = start_ns + step * STEP_NS, sent = base + WORK_NS, last_send = 0;
    uint64_t now = sent + noise(rank, step, JITTER_NS);
    for (uint64_t way = 0, t = base; way < NEIGHBOURS; way++, t += CALL_NS)
        call(s, (hr_event){HR_CALL_Irecv, 1, t, t + CALL_NS / 2, {1, 0, 0, 0, 1 + way}});
    for (uint64_t way = 0; way < NEIGHBOURS; way++, now += CALL_NS) {
        uint64_t peer = neighbour(rank, way);
        call(s, (hr_event){HR_CALL_Isend,
                           2,
                           now,
                           now + CALL_NS / 2,
                           {1, peer + 1, HALO_BYTES, way, 1 + NEIGHBOURS + way}});
        s->tallies[SITES + way] = (hr_event_tally){HR_TALLY_MESSAGES,
                                                   0,
                                                   peer << 8 | hr_mpi_size_class(HALO_BYTES),
                                                   {step + 1, 0, (step + 1) * HALO_BYTES}};
        uint64_t peer_sent = sent + noise(peer, step, JITTER_NS) + (way ^ 1) * CALL_NS;
        last_send = peer_sent > last_send ? peer_sent : last_send;
    }
    late_sender_ns += last_send > now ? last_send - now : 0;
    call(s, (hr_event){HR_CALL_Waitall, 3, now, (last_send > now ? last_send : now) + 2000, {0}});
    for (uint64_t way = 0; way < NEIGHBOURS; way++) {
        hr_event received = {HR_MPI_COMPLETE,
                             .values = {1, neighbour(rank, way) + 1, HALO_BYTES, way ^ 1, 1 + way}};
        hr_event delivered = {HR_MPI_COMPLETE, .values = {[HR_MPI_REQUEST] = 1 + NEIGHBOURS + way}};
        s->at = hr_event_encode(hr_event_encode(s->at, &s->last, &received), &s->last, &delivered);
    }
    uint64_t early_ns = rank == step % (side * side) ? 0 : noise(step, rank, REDUCE_JITTER_NS);
    collective_ns += early_ns;
    call(s, (hr_event){HR_CALL_Allreduce,
                       4,
                       base + REDUCE_NS + REDUCE_JITTER_NS - early_ns,
                       base + STEP_NS - CALL_NS,
                       {1, 0, 8}});
}

static void chunk(FILE *out, uint32_t type, const void *head, size_t head_bytes, const void *rest,
                  size_t rest_bytes)
{
    fwrite(&(hr_chunk){type, (uint32_t)(head_bytes + rest_bytes)}, sizeof(hr_chunk), 1, out);
    fwrite(head, 1, head_bytes, out);
    fwrite(rest, 1, rest_bytes, out);
    fwrite(&(uint64_t){0}, 1, -(head_bytes + rest_bytes) % 8, out);
}

static void rank_write(FILE *out, uint32_t rank, uint64_t steps, uint8_t *bytes)
{
    uint32_t ranks = (uint32_t)(side * side);
    uint64_t end_ns = start_ns + steps * STEP_NS;
    stream s = {.at = bytes};
    for (uint64_t step = 0; step < steps; step++)
        step_write(&s, rank, step);
    hr_events_process process = {.pid = 1,
                                 .rank = rank,
                                 .ranks = ranks,
                                 .first = {start_ns, start_ns},
                                 .last = {end_ns, end_ns},
                                 .init_ticks = start_ns,
                                 .finalize_ticks = end_ns};
    fwrite(&(hr_chunk_file){HR_EVENTS_MAGIC, HR_EVENTS_FORMAT, 0}, sizeof(hr_chunk_file), 1, out);
    chunk(out, HR_EVENTS_PROCESS, &process, sizeof process, "", 0);
    chunk(out, HR_EVENTS_THREAD, &(hr_events_thread){.tid = 1}, sizeof(hr_events_thread), "", 0);
    for (uint64_t site = 1; site <= SITES; site++)
        chunk(out, HR_EVENTS_SITE, &(hr_events_site){site, UINT32_MAX, 0}, sizeof(hr_events_site),
              "", 0);
    chunk(out, HR_EVENTS_COMMUNICATOR, &(hr_events_communicator){1, ranks, 0},
          sizeof(hr_events_communicator), &(hr_mpi_rank_run){0, 1, ranks}, sizeof(hr_mpi_rank_run));
    chunk(out, HR_EVENTS_STREAM, &(hr_events_piece){.end = (uint64_t)(s.at - bytes)},
          sizeof(hr_events_piece), bytes, (size_t)(s.at - bytes));
    chunk(out, HR_EVENTS_TALLIES, &(hr_events_piece){.end = sizeof s.tallies},
          sizeof(hr_events_piece), s.tallies, sizeof s.tallies);
    chunk(out, HR_EVENTS_END, "", 0, "", 0);
}

int main(int argc, char **argv)
{
    side = argc == 5 ? strtoull(argv[3], NULL, 10) : 0;
    if (side < 2 || side > 1024)
        return 2;
    start_ns = strtoull(argv[2], NULL, 10);
    uint64_t ranks = side * side, steps = strtoull(argv[4], NULL, 10) / ranks / CALLS_A_STEP + 1;
    uint8_t *bytes = calloc(steps * 2 * CALLS_A_STEP, HR_EVENT_MAX_BYTES);
    bool ok = bytes;
    for (uint32_t rank = 0; ok && rank < ranks; rank++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/events-%u.bin", argv[1], rank);
        FILE *out = fopen(path, "w");
        if (out)
            rank_write(out, rank, steps, bytes);
        ok = out && !(ferror(out) | fclose(out));
    }
    free(bytes);
    printf("%.0f %.9f %.9f\n", (double)(ranks * steps * CALLS_A_STEP), (double)late_sender_ns / 1e9,
           (double)collective_ns / 1e9);
    return !ok;
}
