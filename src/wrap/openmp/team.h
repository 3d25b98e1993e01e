/* The books that are kept on parallel regions, whichever runtime reports them.
 *
 * Each thread of a team charges its own time, from its start up to the closing barrier. No runtime
 * tells a worker when that barrier ends, so the master settles it for all, and the fork too. */
#ifndef HR_WRAP_OPENMP_TEAM_H
#define HR_WRAP_OPENMP_TEAM_H

#include "wire/openmp.h"
#include "wrap/stream.h"

/* What a region of GCC's runtime runs. */
typedef struct {
    void *reductions; /* libgomp looks for them at the start of a region's argument */
    void (*function)(void *), *argument;
    const struct hr_gomp *runtime;
} hr_gomp_region;

/* Stands for one call of a region, and is all that a worker needs to start. It is 0 for a call that
 * is not recorded, and with `reductions` it is the address of a copy of them. */
typedef uintptr_t hr_team;

/* The master calls these around the runtime's fork and join. `stack` is the frame of the function
 * that the program called, or NULL if that is not known. */
hr_team hr_team_fork(uintptr_t address, const hr_gomp_region *gomp, const void *stack);
void hr_team_join(hr_team team);

/* The team of the calling thread's innermost region, or 0. */
hr_team hr_team_current(void);

/* Holds until a region that is nested in this one starts. */
const hr_gomp_region *hr_team_gomp(hr_team team);

/* Each member calls one of these as it starts. With no team, a worker forgets its last region. */
void hr_team_lead(hr_team team, uint32_t size);
void hr_team_follow(hr_team team, uint32_t index);

/* The calling thread reaches a barrier that may be the closing one. */
void hr_team_arrive(void);

/* A worker that has passed its part of a region writes its event. */
void hr_team_leave(void);

/* Whether the calling thread is running the program's code in a region. */
bool hr_team_is_working(void);

/* The calling thread is in a loop whose pieces are handed out on demand, and that is not timed. */
void hr_team_dynamic_note(void);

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
