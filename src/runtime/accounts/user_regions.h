/* The regions that a program marks. Its calls arrive as ordinary native calls on its own stack,
 * with its signals open, and take the lock only for a name that is new. */
#ifndef HR_RUNTIME_ACCOUNTS_USER_REGIONS_H
#define HR_RUNTIME_ACCOUNTS_USER_REGIONS_H

#include "runtime/thread.h"

/* Serves a call of include/headroom.h or wire/file_request.h. `thread` is NULL if the caller runs
 * natively. Returns the calling thread, or NULL if it is not measured. */
hr_thread *hr_mark_serve(int request, const char *text, size_t most_bytes, hr_thread *thread);

/* The rest needs the lock. */

/* Notes how long the thread's open regions have lasted, in case they never end. */
void hr_user_regions_update(const hr_thread *thread);

/* Ends the calling thread's open regions; or gives up those of a thread that ended unseen. */
void hr_user_regions_close(hr_thread *thread);
void hr_user_regions_drop(hr_thread *thread);

/* Adds the thread's work so far to its offset, this many times: see pause.c. */
void hr_user_regions_shift(const hr_thread *thread, uint64_t times);

void hr_user_regions_forget(void);

#endif
