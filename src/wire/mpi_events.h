/* What MPI's events and tallies hold. */
#ifndef HR_WIRE_MPI_EVENTS_H
#define HR_WIRE_MPI_EVENTS_H

#include "wire/events.h"

/* The values of a call or a part. 0 stands for none.
 *
 * COMMUNICATOR is 1 + an index into the process's communicators; a window and a file each have one
 * of their own. PEER is 1 + a rank in MPI_COMM_WORLD, and is the root of a collective. Nothing is
 * to be matched where a point-to-point event has no peer: MPI_PROC_NULL, a rank of another job, or
 * a call that failed.
 *
 * REQUEST is nonzero if the action only starts here. It is a small number of the process, which is
 * used again after the part that completes, cancels or frees it; across threads, in the order of
 * `leave`.
 *
 * SERIAL is given once the process has had a gap in its events; until then a reader counts. It
 * numbers, from 1, the collectives on a communicator, the messages sent to a peer in one lane of
 * tags, and likewise those received. A probe has that of the message it finds. */
enum {
    HR_MPI_COMMUNICATOR,
    HR_MPI_PEER,
    HR_MPI_BYTES, /* sent or written; for RECEIVE, PROBE, COMPLETE, GET and FILE_READ, received */
    HR_MPI_TAG,
    HR_MPI_REQUEST,
    HR_MPI_RECEIVED_BYTES, /* of a collective, or a PUT that also fetches */
    HR_MPI_SERIAL,
};

/* What a call does. A part's kind is its action. */
typedef enum {
    HR_MPI_OTHER = HR_EVENT_PART,
    HR_MPI_INIT,
    HR_MPI_FINALIZE,
    HR_MPI_SEND,    /* MPI_Sendrecv has a RECEIVE part, and MPI_Isendrecv a POST */
    HR_MPI_RECEIVE, /* with the actual peer, tag and bytes; MPI_Mprobe too, which takes a message */
    HR_MPI_POST,    /* starts a receive, of which only the communicator and request are known */
    HR_MPI_PROBE,   /* finds a message and leaves it */
    HR_MPI_WAIT,    /* a wait or a test; a part follows for each request that it ends */
    HR_MPI_START,   /* a part follows for each persistent request: SEND, POST or a collective */
    /* These three are parts that end a request. After a POST, COMPLETE has a RECEIVE's values. */
    HR_MPI_COMPLETE,
    HR_MPI_CANCELLED,
    HR_MPI_FREED, /* it goes on unseen */
    /* Collectives. The nth on a communicator is the same one for all its members. */
    HR_MPI_BARRIER, /* also a fence, and making a communicator or window, on the parent */
    HR_MPI_ALL_TO_ALL,
    HR_MPI_ONE_TO_ALL,
    HR_MPI_ALL_TO_ONE,
    HR_MPI_SCAN,
    HR_MPI_NEIGHBOURS,
    /* Nothing in another rank matches the rest. */
    HR_MPI_PUT,
    HR_MPI_GET,
    HR_MPI_WINDOW_SYNC,
    HR_MPI_FILE,
    HR_MPI_FILE_READ,
    HR_MPI_FILE_WRITE,
} hr_mpi_action;

static inline bool hr_action_is_collective(hr_mpi_action action)
{
    return action >= HR_MPI_BARRIER && action <= HR_MPI_NEIGHBOURS;
}

/* Given that it has a peer. */
static inline bool hr_action_finds_message(hr_mpi_action action)
{
    return action == HR_MPI_RECEIVE || action == HR_MPI_PROBE || action == HR_MPI_COMPLETE;
}

/* Messages with different tags may overtake each other, so they are mostly counted apart. */
enum { HR_MPI_TAG_LANE_BITS = 4, HR_MPI_TAG_LANES = 1 << HR_MPI_TAG_LANE_BITS };

static inline unsigned hr_mpi_tag_lane(uint64_t tag)
{
    return (uint32_t)tag * 0x9e3779b9U >> (32 - HR_MPI_TAG_LANE_BITS);
}

/* Tests and probes that find nothing, one after another, are one HR_EVENT_POLLS. It lasts from the
 * start of the first to the end of the last, and the program may have worked in between. */
enum {
    HR_POLLS_CALLS,
    HR_POLLS_TICKS, /* inside the calls */
    HR_POLLS_CALL,  /* the first one's hr_mpi_call; the event has that one's site */
};

/* The sums of a tally whose kind is a call's. What a persistent request moves goes to the call that
 * made it, and what a POST receives to the call that posted it. */
enum { HR_SUM_CALLS, HR_SUM_TICKS, HR_SUM_SENT_BYTES, HR_SUM_RECEIVED_BYTES };

/* A tally of point-to-point messages and PUTs, with HR_SUM_CALLS and HR_SUM_SENT_BYTES. Its detail
 * is the receiver's rank in MPI_COMM_WORLD << 8 | hr_mpi_size_class(). */
enum { HR_TALLY_MESSAGES = HR_MPI_SEND };

/* A tally of the long calls of one class at one site, with HR_SUM_CALLS and HR_SUM_TICKS. They are
 * also in the site's own tally. */
enum { HR_TALLY_LONG_CALLS = HR_MPI_WAIT };
enum { HR_MPI_LENGTH_CLASSES = 8, HR_MPI_LONG_TICKS = 1 << 13 };

/* 0 for a short call. Those of each further class are four times as long. */
static inline unsigned hr_mpi_length_class(uint64_t ticks)
{
    unsigned length = 0;
    for (ticks /= HR_MPI_LONG_TICKS; ticks && length + 1 < HR_MPI_LENGTH_CLASSES; ticks /= 4)
        length++;
    return length;
}

/* That tally's detail: the site << 32 | the call's kind << 8 | the class. */
static inline uint64_t hr_mpi_long_detail(uint32_t kind, uint32_t site, uint64_t ticks)
{
    return (uint64_t)site << 32 | kind << 8 | hr_mpi_length_class(ticks);
}

/* 0 for no bytes, else n for 2^(n-1) to 2^n - 1. */
static inline unsigned hr_mpi_size_class(uint64_t bytes)
{
    return bytes ? 64 - (unsigned)__builtin_clzll(bytes) : 0;
}

typedef enum {
#define HR_CALL(name, fortran, action, arguments) HR_CALL_##name,
#include "wire/mpi_calls.h"
#undef HR_CALL
    HR_MPI_CALLS
} hr_mpi_call;

typedef struct {
    const char *name; /* "MPI_Send" */
    const char *arguments;
    hr_mpi_action action; /* OTHER if it only makes a persistent request */
} hr_mpi_call_info;

extern const hr_mpi_call_info hr_mpi_calls[HR_MPI_CALLS];

static inline bool hr_event_is_mpi_call(uint32_t kind)
{
    return kind >= HR_EVENT_MPI && kind < HR_EVENT_MPI + HR_MPI_CALLS;
}

/* Of a call or a part; OTHER for any other kind. */
static inline hr_mpi_action hr_mpi_action_of(uint32_t kind)
{
    if (hr_event_is_mpi_call(kind))
        return hr_mpi_calls[kind - HR_EVENT_MPI].action;
    return kind >= HR_MPI_OTHER && kind <= HR_MPI_FILE_WRITE ? (hr_mpi_action)kind : HR_MPI_OTHER;
}

/* The ranks of MPI_COMM_WORLD first, first + step and so on. `first` is -1 for another job's. */
typedef struct {
    int32_t first, step;
    uint32_t count;
} hr_mpi_rank_run;

#endif
