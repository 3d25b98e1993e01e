/* The books that are kept on parallel regions, whichever runtime reports them.
 *
 * Each thread of a team charges its own time, up to the closing barrier. No runtime tells a worker
 * when that barrier ends, so the master settles it for all, from their times of arrival. */
#ifndef HR_WRAP_OPENMP_TEAM_H
#define HR_WRAP_OPENMP_TEAM_H

#include "trace/openmp.h"
#include "wrap/stream.h"

/* Past these, a region or a member runs unrecorded. */
enum { HR_TEAM_MOST_MEMBERS = 2048, HR_TEAM_MOST_DEPTH = 8 };

/* One call of a region. A worker finds all that it needs to start in the first cache line. */
typedef struct {
    struct {
        void *reductions; /* libgomp looks for them at the start of a region's argument */
        void (*function)(void *), *argument;
        const struct hr_gomp *runtime;
    } gomp;
    uint64_t region; /* hr_omp_detail() of thread 0 */
    uint64_t forked; /* 0 once it has joined */
    struct hr_crew *crew;
    uint64_t arrivals[HR_TEAM_MOST_MEMBERS - 1]; /* by worker */
} hr_team;

/* The master calls these around the runtime's fork and join; the first returns NULL for a region
 * that is not recorded. */
hr_team *hr_team_fork(uintptr_t address);
void hr_team_join(hr_team *team);

/* The team of the calling thread's innermost region, or NULL. */
hr_team *hr_team_current(void);

/* Each member calls this as it starts. Only the master's `size` is read. With no team, a worker
 * forgets its last region. */
void hr_team_start(hr_team *team, uint32_t index, uint32_t size);

/* The calling thread reaches a barrier that may be the closing one. */
void hr_team_arrive(void);

/* A worker that has passed its part of a region writes its event. */
void hr_team_leave(void);

/* Whether the calling thread is running the program's code in a region. */
bool hr_team_is_working(void);

/* What the calling thread is doing, for hr_team_switch() to go back to. */
typedef uint32_t hr_activity;
enum {
    HR_ACTIVITY_ARRIVED = HR_OMP_STATES + 1, /* all below it are an hr_omp_state */
    HR_ACTIVITY_TASK,                        /* work that counts as a task */
    HR_ACTIVITY_NONE,                        /* in no region: switching to it does nothing */
};

/* Returns the activity before. */
hr_activity hr_team_switch(hr_activity activity);

/* Moves the time from `since` until now from work to a wait. */
void hr_team_waited(hr_omp_state state, uint64_t since);

#endif
