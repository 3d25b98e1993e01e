/* What the OpenMP library and its readers agree on. Stored values never change. */
#ifndef HR_TRACE_OPENMP_H
#define HR_TRACE_OPENMP_H

#include <stdint.h>

/* What a thread of a team is doing. From the moment that the master forks to the moment that it
 * has joined, each thread of the team is in exactly one of these. */
typedef enum {
    HR_OMP_WORK = 0,     /* the program's code, with the tasks that it runs while it waits */
    HR_OMP_BARRIER = 1,  /* also the closing one, until the last thread arrives */
    HR_OMP_LOCK = 2,     /* getting an omp_lock_t or omp_nest_lock_t */
    HR_OMP_CRITICAL = 3, /* entering a critical section, or an atomic that needs a lock */
    HR_OMP_ORDERED = 4,  /* for its turn */
    HR_OMP_TASKWAIT = 5, /* at a taskwait, or the end of a taskgroup */
    HR_OMP_SCHEDULE = 6, /* in the runtime, fetching iterations or making tasks */
    HR_OMP_FORK = 7,     /* from the fork until this thread starts */
    HR_OMP_JOIN = 8,     /* from the last arrival until the master goes on */
    HR_OMP_STATES
} hr_omp_state;

#endif
