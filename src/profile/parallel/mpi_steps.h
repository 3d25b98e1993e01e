/* A rank's MPI calls in order, as a replay needs them: its threads merged, its polling folded into
 * the call that succeeds, and each request told how it will end. Each event is decoded once. */
#ifndef HR_PROFILE_PARALLEL_MPI_STEPS_H
#define HR_PROFILE_PARALLEL_MPI_STEPS_H

#include "base/table.h"
#include "profile/parallel/mpi_span.h"

/* A call and its site in one number; 0 for none. */
typedef uint32_t hr_call_id;

enum { HR_CALL_ID_BITS = 9 };

static inline hr_mpi_call hr_call_id_call(hr_call_id id)
{
    return (hr_mpi_call)((id & ((1 << HR_CALL_ID_BITS) - 1)) - 1);
}

static inline hr_mpi_action hr_call_id_action(hr_call_id id)
{
    return id ? hr_mpi_calls[hr_call_id_call(id)].action : HR_MPI_OTHER;
}

/* Whether it is a test or a probe, which may return at once with nothing. */
bool hr_call_id_polls(hr_call_id id);

/* An index into hr_recording.sites, or HR_NO_SITE. */
static inline uint32_t hr_call_id_site(hr_call_id id)
{
    return (id >> HR_CALL_ID_BITS) - 1;
}

/* A call, or a further part of one. */
typedef struct {
    double enter_ns, leave_ns;
    double done_ns; /* the leave of the call that ends it; INFINITY if that is far ahead, or none */
    uint64_t bytes; /* the more of those sent and received */
    float parallel_ns; /* in OpenMP regions since the call before */
    float spin_ns;     /* between the polls that are folded into it */
    hr_call_id call;
    uint32_t communicator; /* an index into the process's */
    uint32_t peer;         /* or HR_NO_RANK; a POST has the one that it will turn out to have */
    uint32_t tag;     /* in a sampled trace, the serial and the lane of a message or a collective */
    uint32_t request; /* 0, or one of 1 to hr_steps.requests.count */
    uint32_t ticket;  /* the replay's */
    uint8_t action;   /* hr_mpi_action */
    bool is_last;     /* of its call */
    bool is_side;     /* not on the principal thread */
    bool is_slow;     /* the call that ends it lasts long enough to have waited */
} hr_mpi_step;

typedef struct {
    hr_table_key key;
    uint32_t number;
    uint64_t after_start; /* 1 + the position of the step that started it; 0 once it has ended */
} hr_request_link;

typedef struct {
    hr_event_cursor cursor;
    hr_event next;
    bool is_side;
} hr_step_source;

typedef struct {
    hr_mpi_step *ring;
    uint64_t head, tail; /* positions, which only rise */
    uint32_t capacity, lookahead;
    const hr_span_rank *rank;
    const hr_event_site *sites;
    hr_trace_clock clock; /* from the span's origin */
    uint32_t ranks;
    HR_ARRAY(hr_step_source) sources; /* those with events left */
    hr_table requests;
    bool is_sampled;
    hr_table serials;
    double covered_ns; /* the latest moment that a call or a region accounts for */
    double last_call_ns;
    double parallel_ns; /* not yet given to a step */
    bool in_region;     /* some call was inside a parallel region */
} hr_steps;

void hr_steps_open(hr_steps *steps, const hr_mpi_span *span, uint32_t rank);
void hr_steps_close(hr_steps *steps);

/* Of an hr_mpi_call at an event's site. */
hr_call_id hr_steps_call_id(const hr_steps *steps, uint64_t call, uint32_t site);

static inline hr_mpi_step *hr_steps_at(const hr_steps *steps, uint64_t position)
{
    return &steps->ring[position & (steps->capacity - 1)];
}

/* Makes the call at `head` ready, and returns the position after it; `head` itself at the end. */
uint64_t hr_steps_ready(hr_steps *steps);

#endif
