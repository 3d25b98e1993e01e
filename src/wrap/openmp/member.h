/* Places in teams. The worker with one index in the teams of one master is one member, whichever
 * thread of the system stands there: runtimes end and reuse threads as team sizes change. */
#ifndef HR_WRAP_OPENMP_MEMBER_H
#define HR_WRAP_OPENMP_MEMBER_H

#include "wrap/openmp/team.h"

/* A member's part in one call of a region. */
typedef struct {
    hr_team *team;
    hr_stream *stream;
    uint64_t *live;  /* the sums of its FRAME tally in that stream: a copy for the reader */
    uint64_t region; /* hr_omp_detail() */
    uint64_t forked, started, since;
    uint32_t index, size;
    hr_activity activity;
} hr_frame;

typedef struct hr_member {
    const void *owner; /* the thread that stands here */
    uint32_t number;
    uint32_t depth;   /* frames in use */
    uint32_t leading; /* those in which it is the master of other threads */
    bool is_worker;
    hr_frame frames[HR_TEAM_MOST_DEPTH];
    hr_team *teams[HR_TEAM_MOST_DEPTH];        /* by depth */
    struct hr_crew *crews[HR_TEAM_MOST_DEPTH]; /* by `leading` */
    struct hr_member *next_free;
} hr_member;

/* The workers of one master. Each has the number `base` + its index. */
typedef struct hr_crew {
    uint32_t base;
    hr_member *members[HR_TEAM_MOST_MEMBERS];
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

/* Makes the team and the crew for the member's next region. */
hr_team *hr_member_team_create(hr_member *member);

#endif
