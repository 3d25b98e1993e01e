/* Pausing the recording of the whole process. The engine runs on, and what it counts meanwhile is
 * taken out again. */
#ifndef HR_RUNTIME_ACCOUNTS_PAUSE_H
#define HR_RUNTIME_ACCOUNTS_PAUSE_H

#include "runtime/thread.h"
#include "wire/user_regions.h"

extern volatile struct hr_pause {
    uint32_t serial; /* odd while a pause begins or ends */
    bool on;
    uint64_t ticks; /* added to the clock or, during a pause, standing for it */
} hr_pause;

static inline bool hr_pause_is_on(void)
{
    return hr_pause.on;
}

/* A clock that stands still during pauses. */
uint64_t hr_pause_ticks(void);

/* The rest needs the lock. */

void hr_pause_set(hr_thread *caller, bool on);

/* Brings the length of a pause up to date, in case it never ends. */
void hr_pause_update(void);

/* A child that is forked during a pause starts paused. */
void hr_pause_forget(void);
void hr_pause_restart(hr_thread *thread);

#endif
