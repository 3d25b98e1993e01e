/* Writes a rank's full trace again as the wrapper would have under HEADROOM_TRACE_BYTES. It is
 * linked with the wrapper's budget.c, whose clocks here follow the events. One thread may have any.
 * Arguments: the file of events, a new one, and the time of day at tick 0 in nanoseconds. */
#include "recording/trace.h"
#include "wrap/budget.h"
#include "wrap/journal.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_GAPS = 10000, PIECE_BYTES = 255 << 10 };

static uint64_t now_ticks, day_offset_ns;
static hr_events_gap gaps[MOST_GAPS];
static size_t gap_count;

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    uint64_t ns = now_ticks + (clock_id == CLOCK_REALTIME ? day_offset_ns : 0);
    *tp = (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    return 0;
}

void *hr_journal_reserve(size_t bytes)
{
    return gap_count < MOST_GAPS && bytes == sizeof *gaps ? &gaps[gap_count] : NULL;
}

void hr_journal_publish(hr_events_type type, size_t bytes)
{
    gap_count += type == HR_EVENTS_GAP && bytes == sizeof *gaps;
}

uint64_t *hr_journal_budget_map(void)
{
    static uint64_t taken[2];
    return taken;
}

/* The events that are kept take the place of all. */
static void stream_thin(hr_events_piece *piece, hr_events_process *process)
{
    hr_events_process own = *process;
    own.uses_tsc = false;
    own.first.ns = own.first.ticks;
    hr_budget_open(&own);
    size_t size = piece->end - piece->start, wanted_bytes = 2048;
    uint8_t *all = (uint8_t *)(piece + 1), *kept = malloc(2 * size), *at = kept, *limit = kept;
    hr_event_cursor cursor = {.at = all, .end = all + size};
    hr_table serials = {0};
    uint64_t last = 0;
    for (hr_event event; hr_event_decode(&cursor, &event);) {
        uint32_t serial = hr_trace_serial(&serials, &event);
        event.values[HR_MPI_SERIAL] = own.cut_ticks ? serial : 0;
        now_ticks = event.leave;
        if (at >= limit) {
            size_t bytes = hr_budget_grant(wanted_bytes, 1, now_ticks);
            if (!bytes)
                continue;
            limit = at + bytes - HR_EVENT_MAX_BYTES;
            wanted_bytes = 2 * bytes < PIECE_BYTES ? 2 * bytes : PIECE_BYTES;
        }
        at = hr_event_encode(at, &last, &event);
    }
    if ((size_t)(at - kept) > size)
        abort();
    memcpy(all, kept, (size_t)(at - kept));
    piece->end = piece->start + (uint64_t)(at - kept);
    process->cut_ticks = own.cut_ticks;
    free(kept);
}

static void chunk_write(FILE *out, uint32_t type, const void *payload, size_t bytes)
{
    fwrite(&(hr_chunk){type, (uint32_t)bytes}, sizeof(hr_chunk), 1, out);
    fwrite(payload, 1, bytes, out);
    fwrite(&(uint64_t){0}, 1, -bytes % 8, out);
}

static void file_thin(uint8_t *bytes, size_t size, FILE *out)
{
    size_t offset = sizeof(hr_chunk_file);
    hr_events_process *process = NULL;
    for (const hr_chunk *chunk; (chunk = hr_chunk_next(bytes, size, &offset));) {
        hr_events_piece *piece = (hr_events_piece *)(chunk + 1);
        if (chunk->type == HR_EVENTS_PROCESS)
            process = (hr_events_process *)(chunk + 1);
        if (chunk->type == HR_EVENTS_STREAM && piece->end > piece->start) {
            if (!process || process->cut_ticks)
                abort();
            stream_thin(piece, process);
        }
    }
    fwrite(bytes, 1, offset = sizeof(hr_chunk_file), out);
    for (const hr_chunk *chunk; (chunk = hr_chunk_next(bytes, size, &offset));) {
        const hr_events_piece *piece = (const hr_events_piece *)(chunk + 1);
        for (size_t i = 0; chunk->type == HR_EVENTS_END && i < gap_count; i++)
            chunk_write(out, HR_EVENTS_GAP, &gaps[i], sizeof *gaps);
        bool is_stream = chunk->type == HR_EVENTS_STREAM;
        chunk_write(out, chunk->type, chunk + 1,
                    is_stream ? sizeof *piece + piece->end - piece->start : chunk->bytes);
    }
}

int main(int argc, char **argv)
{
    FILE *in = argc == 4 ? fopen(argv[1], "r") : NULL;
    if (!in)
        return 1;
    fseek(in, 0, SEEK_END);
    size_t size = (size_t)ftell(in);
    uint8_t *bytes = malloc(size);
    bool is_read = fseek(in, 0, SEEK_SET) == 0 && fread(bytes, 1, size, in) == size;
    fclose(in);
    FILE *out = is_read ? fopen(argv[2], "w") : NULL;
    day_offset_ns = strtoull(argv[3], NULL, 10);
    if (out)
        file_thin(bytes, size, out);
    free(bytes);
    return !out || fclose(out) != 0;
}
