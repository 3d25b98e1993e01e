/* Places in teams. The worker with one index in the teams of one master is one member, whichever
 * thread of the system stands there: runtimes end and reuse threads as team sizes change. */
#ifndef HR_WRAP_OPENMP_MEMBER_H
#define HR_WRAP_OPENMP_MEMBER_H

#include "wrap/openmp/team.h"

/* Past these, a region or a member runs unrecorded. */
enum { HR_MOST_MEMBERS = 2048, HR_MOST_DEPTH = 8 };

/* A cache line takes longer to pass between cores than all the bookkeeping. So a master tells its
 * workers nothing that they knew, and reads their times for up to this many short calls at once. */
enum { HR_TURNS = 32, HR_PLANS = 64, HR_LINE_BYTES = 64 };

/* A member's part in one call of a region. */
typedef struct {
    hr_team team;
    struct hr_crew *crew;
    hr_stream *stream;
    uint64_t *live;  /* the sums of its FRAME tally in that stream: a copy for the reader */
    uint64_t region; /* hr_omp_detail() */
    uint64_t *sums[HR_OMP_SUM_TALLIES]; /* the region's, or NULL until they are needed */
    uint64_t started, since;
    uint64_t label;    /* what it adds to HR_OMP_FRAME_STATE */
    uint64_t *arrival; /* where the master looks for it */
    uintptr_t stack;   /* of a master, at the fork; or 0 */
    uint32_t index, size;
    hr_activity activity;
    bool has_left;
} hr_frame;

typedef struct hr_member {
    struct {
        uint64_t start, arrival;
    } turns[HR_TURNS];
    uint64_t gap[HR_LINE_BYTES / 8]; /* keeps the master's prefetcher off the rest */
    const void *owner;               /* the thread that stands here */
    uint32_t number;
    uint32_t depth;   /* frames in use */
    uint32_t leading; /* those in which it is the master of other threads */
    bool is_worker;
    hr_frame frames[HR_MOST_DEPTH];
    struct hr_crew *crews[HR_MOST_DEPTH]; /* by `leading` */
    struct hr_member *next_free;
} hr_member;

/* What the calls of one region have in common. An hr_team is its address plus a turn. */
typedef struct {
    _Alignas(HR_LINE_BYTES) hr_gomp_region gomp;
    uint64_t region; /* hr_omp_detail() of thread 0 */
    struct hr_crew *crew;
} hr_plan;

/* A call that has joined. */
typedef struct {
    uint64_t region; /* of thread 0 */
    uint64_t forked, arrival, joined;
    uint32_t size;
} hr_call;

/* The workers of one master. Each has the number `base` + its index. */
typedef struct hr_crew {
    hr_plan plans[HR_PLANS];
    uint32_t base;
    hr_member *members[HR_MOST_MEMBERS];
    uint64_t forked; /* 0 between calls */
    uint64_t settled;
    uint32_t turn;
    hr_call calls[HR_TURNS]; /* before `turn`: not yet settled */
} hr_crew;

extern HR_THREAD_LOCAL hr_member *hr_member_last;

/* The calling thread's place, or NULL. */
static inline hr_member *hr_member_current(void)
{
    hr_member *member = hr_member_last;
    return member && member->owner == &hr_member_last ? member : NULL;
}

/* These return NULL where memory or numbers have run out. */

/* The place of one of the program's own threads, until it ends. */
hr_member *hr_member_root_take(void);
hr_member *hr_member_worker_create(hr_crew *crew, uint32_t index);

/* The crew for the member's next region. */
hr_crew *hr_member_crew_create(hr_member *member);

#endif
