/* The parts of the recorder, which is built once for each ABI. It never communicates, so it cannot
 * change the order of the program's messages or wait for a rank that runs without it.
 *
 * What every call passes through is inlined by force, also across files, which saves 3 to 10 ns. */
#ifndef HR_WRAP_MPI_ABI_RECORDER_H
#define HR_WRAP_MPI_ABI_RECORDER_H

#include "wrap/mpi/call.h"
#include "wrap/stream.h"

#include <mpi.h>

/* All that it uses of MPI. route.c fills in what the loader does not find. */
#pragma weak PMPI_Cartdim_get
#pragma weak PMPI_Comm_group
#pragma weak PMPI_Comm_rank
#pragma weak PMPI_Comm_remote_group
#pragma weak PMPI_Comm_remote_size
#pragma weak PMPI_Comm_size
#pragma weak PMPI_Comm_test_inter
#pragma weak PMPI_Dist_graph_neighbors_count
#pragma weak PMPI_Get_count
#pragma weak PMPI_Get_elements_x
#pragma weak PMPI_Graph_neighbors_count
#pragma weak PMPI_Group_free
#pragma weak PMPI_Group_translate_ranks
#pragma weak PMPI_Initialized
#pragma weak PMPI_Query_thread
#pragma weak PMPI_Test_cancelled
#pragma weak PMPI_Topo_test
#pragma weak PMPI_Type_size_x
#ifdef OPEN_MPI
#pragma weak ompi_mpi_byte
#pragma weak ompi_mpi_comm_null
#pragma weak ompi_mpi_comm_world
#pragma weak ompi_mpi_op_no_op
#pragma weak ompi_request_null
#endif

/* For each letter of wire/mpi_calls.h, the word that holds it; 0 if the call has none. */
typedef struct {
    uint8_t word['z' - '1' + 1];
    bool polls;     /* it may return at once, having found nothing */
    uint8_t action; /* of the call, or of the persistent request that it makes */
} hr_call_shape;

typedef struct {
    const hr_wrapped_call *call;
    const hr_call_shape *shape;
    hr_stream *stream;
    hr_event_tally *tally;
    hr_event event;
    /* Of a poll that was made untimed and found something, with the requests that it was given. */
    const int *untimed_result;
    const MPI_Request *untimed_requests;
} hr_record;

// NOLINTBEGIN(bugprone-macro-parentheses,performance-no-int-to-ptr): types, and words as pointers
#define HR_HAS(record, letter) ((record)->shape->word[(letter) - '1'] != 0)
#define HR_WORD(record, letter) ((record)->call->words[(record)->shape->word[(letter) - '1']])
#define HR_ARGUMENT(type, record, letter) ((type)HR_WORD(record, letter))
/* A handle is a pointer in one MPI and an int in the other. */
#define HR_HANDLE_KEY(handle) ((uintptr_t)(MPI_Comm)(uintptr_t)(handle))
// NOLINTEND(bugprone-macro-parentheses,performance-no-int-to-ptr)

/* handles.c: maps from handles. A zeroed one is empty. */

typedef struct {
    uintptr_t key;
    void *value; /* NULL in an empty slot */
} hr_handle_slot;

typedef struct {
    hr_handle_slot *slots;
    size_t mask, count;
} hr_handles;

void *hr_handles_get(const hr_handles *map, uintptr_t key);
/* NULL removes the key. With no memory, nothing is added. */
void hr_handles_set(hr_handles *map, uintptr_t key, void *value);

/* Guards all maps and what they hold, if the program may call MPI from several threads at once. */
extern bool hr_handles_shared;
void hr_handles_lock_take(void);
void hr_handles_lock_release(void);

static inline void hr_handles_lock(void)
{
    if (hr_handles_shared)
        hr_handles_lock_take();
}

static inline void hr_handles_unlock(void)
{
    if (hr_handles_shared)
        hr_handles_lock_release();
}

/* communicators.c */

typedef struct {
    uint64_t identity, children;
    uint32_t number;      /* for events */
    uint32_t users;       /* its handle, and requests */
    uint32_t collectives; /* begun so far */
    int rank, size, remote_size;
    int world_ranks[]; /* local, then remote; negative outside MPI_COMM_WORLD */
} hr_communicator;

void hr_communicators_start(void);

/* That of the call's communicator, window or file, or NULL. */
hr_communicator *hr_communicator_of(const hr_record *record);

/* After a call that made one of those from `parent`, which may be NULL. */
void hr_communicator_note_made(const hr_record *record, hr_communicator *parent);

/* Before a call that frees one: forgets its handle, and leaves the caller to release it. */
hr_communicator *hr_communicator_detach(const hr_record *record);

/* Needs the lock. */
void hr_communicator_release(hr_communicator *communicator);

/* The HR_MPI_PEER of a rank as a call on this communicator names it. */
static inline uint64_t hr_communicator_peer(const hr_communicator *self, int rank)
{
    if (!self || rank < 0 || rank >= (self->remote_size ? self->remote_size : self->size))
        return 0;
    int world_rank = self->world_ranks[rank + (self->remote_size ? self->size : 0)];
    return world_rank < 0 ? 0 : (uint64_t)world_rank + 1;
}

/* amounts.c: what a call that succeeded moves. These fill in an event's values. */

void hr_amounts_of_send(const hr_record *record, const hr_communicator *on, uint64_t *values);
void hr_amounts_of_posting(const hr_record *record, const hr_communicator *on, uint64_t *values);
void hr_amounts_of_status(const MPI_Status *status, const hr_communicator *on, uint64_t *values);
void hr_amounts_of_collective(const hr_record *record, const hr_communicator *on, uint64_t *values);
void hr_amounts_of_access(const hr_record *record, const hr_communicator *on, uint64_t *values);

/* Adds an action's values to a call's tally, and to the thread's tally of messages. */
void hr_amounts_tally(hr_stream *stream, hr_event_tally *tally, hr_mpi_action action,
                      const uint64_t *values);

/* serials.c */

void hr_serials_start(void);

/* Counts a message or a collective, and gives its values their HR_MPI_SERIAL. */
void hr_serial_note(hr_communicator *on, hr_mpi_action action, uint64_t *values);

/* requests.c */

/* Notes the request that a call made, with the values of its event. Those get the request's number;
 * or are cleared, if it is persistent. Writes the event and any part. */
void hr_request_note_made(hr_record *record, hr_communicator *on);

/* These make the call and write its event and parts. */
int hr_requests_wait(hr_record *record);
int hr_requests_start(hr_record *record);
int hr_requests_free(hr_record *record);

extern bool hr_requests_may_be_cancelled;

/* polls.c */

typedef struct {
    hr_wrapped_call call; /* the last timed one, less its words */
    uint64_t untimed;     /* those since the last timed one, which `event` lacks */
    uint64_t timed, each_ticks, period_ticks;
    uint64_t elsewhere; /* the latest polls, all at one site that is not the event's */
    bool open;
    uint8_t *start, *end; /* of the event in the stream; no start if there is no room */
    uint64_t before;      /* the stream's `last` at `start` */
    hr_event_tally *tally;
    hr_event event;
} hr_poll_streak;

_Static_assert(sizeof(hr_poll_streak) <= sizeof hr_mpi_thread.recorder, "it is kept there");
#define hr_polls (*(hr_poll_streak *)hr_mpi_thread.recorder)

/* Takes a timed call that found nothing. */
void hr_polls_add(const hr_record *record);

/* Before any other event, which starts by `until`. Returns when the polls ended. */
uint64_t hr_polls_end(hr_stream *stream, uint64_t until);

/* record.c */

void hr_record_tally_long(const hr_record *record, uint64_t ticks);

/* Makes the call between two readings of the clock, and counts it. */
static inline __attribute__((always_inline)) int hr_record_call(hr_record *record)
{
    hr_event *event = &record->event;
    int result;
    if (record->untimed_result) {
        result = *record->untimed_result;
        event->leave = hr_stream_ticks();
        event->enter = hr_polls_end(record->stream, event->leave - hr_polls.each_ticks);
    } else {
        event->enter = hr_stream_ticks();
        result = (int)hr_wrapped_call_pass(record->call);
        event->leave = hr_stream_ticks();
    }
    event->leave = event->leave > event->enter ? event->leave : event->enter;
    uint64_t ticks = event->leave - event->enter;
    record->tally->sums[HR_SUM_CALLS]++;
    record->tally->sums[HR_SUM_TICKS] += ticks;
    if (__builtin_expect(ticks >= HR_MPI_LONG_TICKS, 0))
        hr_record_tally_long(record, ticks);
    return result;
}

/* Records a call; it has been made already if there is an `untimed_result`. */
int hr_record_make(const hr_wrapped_call *call, const int *untimed_result,
                   const MPI_Request *untimed_requests);

/* Writes an event other than a poll. */
void hr_record_write(hr_stream *stream, const hr_event *event);

#endif
