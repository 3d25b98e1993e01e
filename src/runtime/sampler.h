/* Samples each thread's CPU time. Both clocks signal only on the way back to user mode, so no
 * system call is interrupted. All of this needs the lock. */
#ifndef HR_RUNTIME_SAMPLER_H
#define HR_RUNTIME_SAMPLER_H

#include "runtime/thread.h"

#include <ucontext.h>

/* Called by the thread itself. */
void hr_sampler_start(hr_thread *thread);
void hr_sampler_stop(hr_thread *thread);

/* Whether a sampling signal is ours. It needs no lock. */
bool hr_sampler_sent(const siginfo_t *info);

/* Records where the thread is, and takes the chance to move it to better code. */
void hr_sampler_sample(hr_thread *thread, const siginfo_t *info, ucontext_t *context);

/* Adds one hit and the amount to the thread's table. */
void hr_sampler_note(hr_thread *thread, hr_live_sample sample);

/* Brings the calling thread's totals up to date. */
void hr_usage_update(hr_thread *thread);

/* The same for all threads, as far as can be known from this one, at the end of the image. */
void hr_process_settle(hr_thread *thread, hr_end_kind end);

#endif
