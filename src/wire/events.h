/* The events of one thread as a compact stream of bytes, and the totals that are kept beside it.
 *
 * An event is LEB128 numbers: its kind; its site << 3 | the number of values; the ticks from the
 * previous event's leave to its enter, zigzag-coded; its length in ticks; and its values, less
 * trailing zeros. A part says more about the event before it, and stores no times. */
#ifndef HR_WIRE_EVENTS_H
#define HR_WIRE_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where each range of kinds starts. */
enum {
    HR_EVENT_PART = 1,   /* hr_mpi_action (mpi_events.h) */
    HR_EVENT_POLLS = 31, /* mpi_events.h */
    HR_EVENT_OMP = 32,
    HR_EVENT_MPI = 64, /* + hr_mpi_call */
    HR_EVENT_KINDS = 512,
};

enum { HR_EVENT_VALUES = 7, HR_EVENT_MAX_BYTES = 10 * (4 + HR_EVENT_VALUES) };

/* Events are written when they end, so a stream is in the order of `leave`. */
typedef struct {
    uint32_t kind;
    uint32_t site;         /* numbered from 1 within the process; 0 for none */
    uint64_t enter, leave; /* in ticks of the process's clock; equal for a moment */
    uint64_t values[HR_EVENT_VALUES];
} hr_event;

/* Sums that a thread keeps for the whole run, whatever its stream had room for. A stream may hold
 * several with the same key, which add up. */
typedef struct {
    uint32_t kind; /* of event, or a tally's own (mpi_events.h) */
    uint32_t site;
    uint64_t detail;
    uint64_t sums[4];
} hr_event_tally;

static inline bool hr_event_is_part(uint32_t kind)
{
    return kind < HR_EVENT_POLLS;
}

static inline uint8_t *hr_event_number_put(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Writes at most HR_EVENT_MAX_BYTES and returns their end. `*last` is the leave of the previous
 * event, and 0 at the start of a stream. */
static inline uint8_t *hr_event_encode(uint8_t *at, uint64_t *last, const hr_event *event)
{
    unsigned count = HR_EVENT_VALUES;
    while (count > 0 && event->values[count - 1] == 0)
        count--;
    bool part = hr_event_is_part(event->kind);
    at = hr_event_number_put(at, event->kind);
    at = hr_event_number_put(at, (part ? 0 : (uint64_t)event->site << 3) | count);
    if (!part) {
        uint64_t gap = event->enter - *last;
        at = hr_event_number_put(at, gap << 1 ^ -(gap >> 63));
        at = hr_event_number_put(at, event->leave - event->enter);
        *last = event->leave;
    }
    for (unsigned i = 0; i < count; i++)
        at = hr_event_number_put(at, event->values[i]);
    return at;
}

/* Start one as {bytes, bytes + size}. A copy reads on from the same place. */
typedef struct {
    const uint8_t *at, *end;
    uint64_t enter, leave;
    uint32_t site;
} hr_event_cursor;

static inline bool hr_event_number_get(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    if (__builtin_expect(*at < end && **at < 0x80, 1)) {
        *value = *(*at)++;
        return true;
    }
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 64 && *at < end; shift += 7) {
        uint8_t byte = *(*at)++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = sum;
            return true;
        }
    }
    return false;
}

/* False at the end, or at bytes that are no event. A part gets the site and times of its event.
 * Only `kind` is checked: the site and the values of a damaged file may be anything. */
static inline bool hr_event_decode(hr_event_cursor *cursor, hr_event *event)
{
    const uint8_t *at = cursor->at, *end = cursor->end;
    uint64_t kind, head, gap, length;
    if (!hr_event_number_get(&at, end, &kind) || kind == 0 || kind >= HR_EVENT_KINDS ||
        !hr_event_number_get(&at, end, &head))
        return false;
    if (!hr_event_is_part((uint32_t)kind)) {
        if (!hr_event_number_get(&at, end, &gap) || !hr_event_number_get(&at, end, &length))
            return false;
        cursor->enter = cursor->leave + (gap >> 1 ^ -(gap & 1));
        cursor->leave = cursor->enter + length;
        cursor->site = (uint32_t)(head >> 3);
    }
    *event = (hr_event){(uint32_t)kind, cursor->site, cursor->enter, cursor->leave, {0}};
    for (unsigned i = 0; i < (head & 7); i++)
        if (!hr_event_number_get(&at, end, &event->values[i]))
            return false;
    cursor->at = at;
    return true;
}

/* Whether the event just decoded has a further part. */
static inline bool hr_event_part_follows(const hr_event_cursor *cursor)
{
    return cursor->at < cursor->end && *cursor->at != 0 && hr_event_is_part(*cursor->at);
}

#endif
