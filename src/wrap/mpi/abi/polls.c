/* Tests and probes that find nothing. While the stream ends in such polls, their event is written
 * again to take in more.
 *
 * Reading the clock costs more than a poll, and some programs poll between every few instructions.
 * So where polls have long come fast and evenly, most are only counted, and each is taken to last
 * as long as the next one that is timed. */
#include "wrap/mpi/abi/recorder.h"

enum {
    UNTIMED_AT_ONCE = 60,  /* so that polls which take turns are all timed in turn */
    TIMED_IN_STREAK = 8,   /* before any of a streak goes untimed */
    TIMED_TO_TRUST = 4096, /* at first, and after each pause among untimed polls */
    FAST_TICKS = 1000,     /* from one poll to the next */
};

HR_THREAD_LOCAL hr_poll_streak hr_polls;

static void streak_write(hr_stream *stream)
{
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
    hr_polls.may_skip = 0;
    if (hr_polls.untimed) {
        untimed_add(until);
        streak_write(stream);
    }
    return hr_polls.event.leave;
}

static void streak_start(const hr_record *record)
{
    hr_stream *stream = record->stream;
    const hr_event *first = &record->event;
    bool has_room = stream->at < stream->limit || hr_stream_grow(stream, first->leave);
    hr_polls.start = has_room ? stream->at : NULL;
    hr_polls.end = stream->at;
    hr_polls.before = stream->last;
    hr_polls.open = true;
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
    hr_polls.tally = record->tally;
    if (hr_polls.untimed)
        untimed_add(poll->enter);
    event->leave = poll->leave;
    event->values[HR_POLLS_CALLS]++;
    event->values[HR_POLLS_TICKS] += hr_polls.each_ticks;
    streak_write(record->stream);
    bool trusted = ++hr_polls.timed > TIMED_TO_TRUST && hr_polls.period_ticks < FAST_TICKS &&
                   event->values[HR_POLLS_CALLS] >= TIMED_IN_STREAK;
    hr_polls.may_skip = trusted ? UNTIMED_AT_ONCE : 0;
}
