/* Tests and probes that find nothing. While the stream ends in such polls, their event is written
 * again to take in more.
 *
 * Reading the clock costs more than a poll, and some programs poll between every few instructions.
 * So where polls have long come fast and evenly, most are only counted, and each is taken to last
 * as long as the next one that is timed. */
#include "wrap/mpi/abi/recorder.h"

enum {
    UNTIMED_AT_ONCE = 127,
    FEW_REQUESTS = 16,
    TIMED_IN_STREAK = 8,   /* before any of a streak goes untimed */
    TIMED_TO_TRUST = 4096, /* at first, and after each pause among untimed polls */
    OTHER_LOOP = 256,      /* polls in a row at another site, which start a new streak */
    FAST_TICKS = 1000,     /* from one poll to the next */
};

static void streak_place(hr_stream *stream, uint64_t ticks)
{
    bool has_room = stream->at < stream->limit || hr_stream_grow(stream, ticks);
    hr_polls.start = has_room ? stream->at : NULL;
    hr_polls.end = stream->at;
    hr_polls.before = stream->last;
}

/* A streak that starts in a gap of the events may outlast it. */
static void streak_write(hr_stream *stream)
{
    if (stream->at == hr_polls.end && !hr_polls.start)
        streak_place(stream, hr_polls.event.leave);
    if (stream->at != hr_polls.end || !hr_polls.start)
        return;
    stream->at = hr_polls.start;
    stream->last = hr_polls.before;
    hr_stream_write(stream, &hr_polls.event);
    hr_polls.end = stream->at;
}

/* Adds the untimed polls, which ended by `until`, to the streak. */
static void untimed_add(uint64_t until)
{
    hr_event *event = &hr_polls.event;
    uint64_t passed = until > event->leave ? until - event->leave : 0;
    uint64_t ticks = hr_polls.untimed * hr_polls.each_ticks;
    ticks = ticks < passed ? ticks : passed;
    uint64_t usual = (hr_polls.untimed + 1) * hr_polls.period_ticks;
    event->values[HR_POLLS_CALLS] += hr_polls.untimed;
    event->values[HR_POLLS_TICKS] += ticks;
    hr_polls.tally->sums[HR_SUM_TICKS] += ticks;
    if (passed > (uint64_t)UNTIMED_AT_ONCE * FAST_TICKS) {
        hr_polls.timed = 0;
        passed = usual < passed ? usual : passed;
    }
    event->leave += passed > ticks ? passed : ticks;
    hr_polls.untimed = 0;
}

uint64_t hr_polls_end(hr_stream *stream, uint64_t until)
{
    hr_mpi_thread.shortcut_return = 0;
    if (hr_polls.untimed) {
        untimed_add(until);
        streak_write(stream);
    }
    return hr_polls.event.leave;
}

// NOLINTBEGIN(performance-no-int-to-ptr): arguments are kept in words

__attribute__((noinline)) static uintptr_t finding_record(uintptr_t *words, int result,
                                                          const MPI_Request *requests)
{
    hr_wrapped_call call = hr_polls.call;
    call.words = words;
    hr_mpi_thread.shortcut_return = 0;
    result = hr_record_make(&call, requests ? &result : NULL, requests);
    hr_mpi_thread.recorded.return_slot = NULL;
    return (uintptr_t)result;
}

HR_UNWINDER(hr_poll_unwind, hr_mpi_thread.recorded)

/* The word that holds a letter, as a constant; 0 if there is none. */
#define WORD_OF(letters, letter)                                                                   \
    (__builtin_strchr(letters, letter) ? __builtin_strchr(letters, letter) - (letters) + 1 : 0)

/* Makes a poll untimed. It keeps what recording needs should the poll find something, and otherwise
 * does as little as it can. */
__attribute__((always_inline)) static inline uintptr_t poll_hurry(const char *letters,
                                                                  uintptr_t w[1 + HR_FEW_ARGUMENTS])
{
    MPI_Request requests[FEW_REQUESTS];
    MPI_Status statuses[FEW_REQUESTS];
    const volatile MPI_Request *given = (MPI_Request *)w[WORD_OF(letters, 'q')]; /* no memcpy */
    int count = WORD_OF(letters, 'k') ? (int)w[WORD_OF(letters, 'k')] : 1;
    if (!given)
        count = 0;
    HR_UNWINDS_BY(hr_poll_unwind);
    /* The return address follows the frame pointer, on both processors. */
    const uintptr_t *return_slot = (const uintptr_t *)__builtin_frame_address(0) + 1;
    hr_mpi_thread.recorded = (hr_call_mark){return_slot, *return_slot};
    if (count > FEW_REQUESTS)
        return finding_record(
            (uintptr_t[HR_WORD_RETURN + 1]){0, w[1], w[2], w[3], w[4], w[5], w[6]}, 0, NULL);
    for (int i = 0; i < count; i++)
        requests[i] = given[i];
    if (WORD_OF(letters, 's') && (MPI_Status *)w[WORD_OF(letters, 's')] == MPI_STATUS_IGNORE)
        w[WORD_OF(letters, 's')] = (uintptr_t)statuses;
    if (WORD_OF(letters, 'S') && (MPI_Status *)w[WORD_OF(letters, 'S')] == MPI_STATUSES_IGNORE)
        w[WORD_OF(letters, 'S')] = (uintptr_t)statuses;
    int result = (int)hr_polls.call.next(w[1], w[2], w[3], w[4], w[5], w[6]);
    // NOLINTNEXTLINE(clang-analyzer-core.*): every poll has one of the two letters
    if (result != MPI_SUCCESS || *(int *)w[WORD_OF(letters, 'f') + WORD_OF(letters, 'o')])
        return finding_record(
            (uintptr_t[HR_WORD_RETURN + 1]){0, w[1], w[2], w[3], w[4], w[5], w[6]}, result,
            requests);
    hr_mpi_thread.recorded.return_slot = NULL;
    hr_polls.tally->sums[HR_SUM_CALLS]++;
    if (++hr_polls.untimed == UNTIMED_AT_ONCE)
        hr_mpi_thread.shortcut_return = 0;
    return MPI_SUCCESS;
}

// NOLINTEND(performance-no-int-to-ptr)

/* Only those that the table below names are kept. */
#define HR_CALL(name, fortran, action, letters)                                                    \
    __attribute__((unused)) static uintptr_t hurry_##name(uintptr_t a, uintptr_t b, uintptr_t c,   \
                                                          uintptr_t d, uintptr_t e, uintptr_t f)   \
    {                                                                                              \
        return poll_hurry(letters, (uintptr_t[]){0, a, b, c, d, e, f});                            \
    }
#include "wire/mpi_calls.h"
#undef HR_CALL

static __typeof__(hr_mpi_thread.shortcut) const shortcuts[HR_MPI_CALLS] = {
    [HR_CALL_Test] = hurry_Test,       [HR_CALL_Testany] = hurry_Testany,
    [HR_CALL_Testall] = hurry_Testall, [HR_CALL_Testsome] = hurry_Testsome,
    [HR_CALL_Iprobe] = hurry_Iprobe,   [HR_CALL_Improbe] = hurry_Improbe,
};

/* A call from Fortran returns to the binding, which does not tell its sites apart. */
static void shortcut_set(const hr_wrapped_call *call, bool trusted)
{
    hr_polls.call = *call;
    hr_mpi_thread.shortcut = shortcuts[call->number];
    hr_mpi_thread.shortcut_binding = call->binding;
    hr_mpi_thread.shortcut_return = trusted && hr_mpi_thread.shortcut ? call->site + 1 : 0;
}

static void streak_start(const hr_record *record)
{
    const hr_event *first = &record->event;
    streak_place(record->stream, first->leave);
    hr_polls.open = true;
    hr_polls.elsewhere = 0;
    hr_polls.event = (hr_event){HR_EVENT_POLLS, first->site, first->enter, first->enter,
                                .values[HR_POLLS_CALL] = record->call->number};
}

void hr_polls_add(const hr_record *record)
{
    const hr_event *poll = &record->event;
    hr_event *event = &hr_polls.event;
    if (!hr_polls.open || record->stream->at != hr_polls.end)
        streak_start(record);
    hr_polls.period_ticks = (poll->leave - event->leave) / (hr_polls.untimed + 1);
    hr_polls.each_ticks = poll->leave - poll->enter;
    bool stays_elsewhere = record->tally == hr_polls.tally && poll->site != event->site;
    hr_polls.elsewhere = stays_elsewhere ? hr_polls.elsewhere + hr_polls.untimed + 1 : 0;
    if (hr_polls.untimed)
        untimed_add(poll->enter);
    if (hr_polls.elsewhere >= OTHER_LOOP) {
        streak_write(record->stream);
        streak_start(record);
    }
    hr_polls.tally = record->tally;
    event->leave = poll->leave;
    event->values[HR_POLLS_CALLS]++;
    event->values[HR_POLLS_TICKS] += hr_polls.each_ticks;
    streak_write(record->stream);
    bool trusted = ++hr_polls.timed > TIMED_TO_TRUST && hr_polls.period_ticks < FAST_TICKS &&
                   event->values[HR_POLLS_CALLS] >= TIMED_IN_STREAK;
    shortcut_set(record->call, trusted);
}
