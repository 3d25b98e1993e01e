/* Decides when threads run logged code. That is several times slower, so it is done in short
 * windows: when a loop that takes real time has not been simulated yet, and now and then besides.
 * All of this needs the lock. */
#ifndef HR_RUNTIME_X86_64_TRAFFIC_WINDOW_H
#define HR_RUNTIME_X86_64_TRAFFIC_WINDOW_H

#include "runtime/thread.h"

/* Takes the texts of HR_ENV_CACHES, HR_ENV_RANKS and HR_ENV_JOB_RANKS; any may be NULL. */
void hr_windows_configure(const char *caches, const char *ranks, const char *job_ranks);
void hr_windows_forget(void);

/* For a sample of this length at `pc`, in hot code or not: whether the thread is to be logged now.
 */
bool hr_window_sample(hr_thread *thread, uintptr_t pc, bool hot, uint64_t ns);

/* Simulates what the thread's buffer holds, and ends its logging if the window is over. */
void hr_window_drain(hr_thread *thread);

void hr_window_close(void);

#endif
