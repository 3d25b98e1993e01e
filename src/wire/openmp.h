/* What the OpenMP library and its readers agree on. Stored values never change. */
#ifndef HR_WIRE_OPENMP_H
#define HR_WIRE_OPENMP_H

#include "wire/events.h"

/* What a thread of a team is doing. From the moment that the master forks to the moment that it
 * has joined, each thread of the team is in exactly one of these. */
typedef enum {
    HR_OMP_WORK = 0,     /* the program's code, with the tasks that it runs while it waits */
    HR_OMP_BARRIER = 1,  /* also the closing one, until the last thread arrives */
    HR_OMP_FORK = 2,     /* from the fork until this thread starts */
    HR_OMP_JOIN = 3,     /* from the last arrival until the master goes on */
    HR_OMP_LOCK = 4,     /* getting an omp_lock_t or omp_nest_lock_t */
    HR_OMP_CRITICAL = 5, /* entering a critical section, or an atomic that needs a lock */
    HR_OMP_ORDERED = 6,  /* for its turn */
    HR_OMP_TASKWAIT = 7, /* at a taskwait, or the end of a taskgroup */
    HR_OMP_SCHEDULE = 8, /* in the runtime, fetching iterations or making tasks */
    HR_OMP_STATES
} hr_omp_state;

/* What is summed for one thread and one region: ticks in each state, and then these. */
enum {
    HR_OMP_CALLS = HR_OMP_STATES, /* that it took part in */
    HR_OMP_TASKS,                 /* explicit ones that it ran */
    HR_OMP_FORKS,                 /* calls in which it was the master */
    HR_OMP_MEMBERS,               /* the sizes of those calls' teams */
    HR_OMP_WALL,                  /* their ticks from fork to join */
    HR_OMP_DYNAMIC,               /* not 0 if LLVM's runtime handed it a loop's pieces on demand */
    HR_OMP_SUMS
};
enum { HR_OMP_SUMS_PER_TALLY = 4, HR_OMP_SUM_TALLIES = 4 };

enum {
    /* The one kind of event: a thread's part in a call of a region, whose site it has. The master's
     * lasts from fork to join, and a worker's from its start until it reaches the closing barrier.
     * Other events of the stream that lie within it happened inside the region. */
    HR_EVENT_OMP_REGION = HR_EVENT_OMP,

    HR_TALLY_OMP_SITE, /* only gives a region its site */
    HR_TALLY_OMP_FRAME,
    HR_TALLY_OMP_THREAD,
    HR_TALLY_OMP_SUMS, /* + sum / 4, with the detail of hr_omp_detail(); any stream may add to it */
};

/* The values of a region's event. */
enum { HR_OMP_TEAM_INDEX /* 0 for the master */, HR_OMP_TEAM_SIZE /* 0 in a worker's */ };

/* The sums of a FRAME tally, which tells what was cut off if the process ends inside a region. Its
 * detail is hr_omp_detail() with no site. A master's call is unfinished while its STARTED is set,
 * and a worker's if it started after an unfinished one of the same crew. */
enum {
    HR_OMP_FRAME_REGION, /* hr_omp_detail() */
    HR_OMP_FRAME_STARTED,
    HR_OMP_FRAME_STATE, /* HR_OMP_STATES while in a nested region; plus hr_omp_frame_label() */
    HR_OMP_FRAME_SINCE,
};
enum { HR_OMP_AS_MASTER = 256 };

static inline uint64_t hr_omp_frame_label(uint32_t crew, bool is_master)
{
    return (uint64_t)crew << 32 | (is_master ? HR_OMP_AS_MASTER : 0);
}

/* The sums of a THREAD tally, whose detail is likewise. The stream that has one is of a thread that
 * has played this part. */
enum { HR_OMP_THREAD_IS_WORKER, HR_OMP_THREAD_SEEN /* in ticks */ };

/* A thread's number stands for a place in the teams of its process, whichever thread of the system
 * fills it. A region inside no other has level 1. */
static inline uint64_t hr_omp_detail(uint32_t thread, uint32_t level, uint32_t site)
{
    return thread * (UINT64_C(1) << 40) | (uint64_t)(level & 0xff) << 32 | site;
}

static inline uint32_t hr_omp_detail_thread(uint64_t detail)
{
    return (uint32_t)(detail >> 40);
}

static inline uint32_t hr_omp_detail_level(uint64_t detail)
{
    return (uint8_t)(detail >> 32);
}

#endif
