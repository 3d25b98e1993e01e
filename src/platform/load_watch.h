/* Gathers the signs that base/load.h judges, from /proc. A thread's count of waiting ends with it,
 * so whoever waits for a child lets the watch look at it now and then. */
#ifndef HR_PLATFORM_LOAD_WATCH_H
#define HR_PLATFORM_LOAD_WATCH_H

#include "base/load.h"

#include <sys/types.h>

typedef struct hr_load_watch hr_load_watch;

/* Whether the user has asked, by HEADROOM_IGNORE_LOAD, to take the machine as it is. */
bool hr_load_is_ignored(void);

/* For a child that is about to start; and for this process itself. Both return NULL if load is
 * ignored, which the other functions accept. */
hr_load_watch *hr_load_watch_start(void);
hr_load_watch *hr_load_watch_start_own(void);

/* Looks at all threads of a process and of its descendants. Returns the seconds until the next look
 * is due. Look once more when it has ended, before it is reaped. It is an hr_subprocess_look. */
double hr_load_watch_look(void *context, pid_t pid);

/* Call it after the child is reaped. Frees the watch. The signs are zeroed where /proc lacks them.
 */
hr_load_signs hr_load_watch_finish(hr_load_watch *watch);

#endif
