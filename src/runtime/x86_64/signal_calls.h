/* The system calls that concern signals. All of this needs the lock. */
#ifndef HR_RUNTIME_X86_64_SIGNAL_CALLS_H
#define HR_RUNTIME_X86_64_SIGNAL_CALLS_H

#include "runtime/x86_64/syscalls.h"

#include <ucontext.h>

hr_call_handler hr_on_sigaction, hr_on_sigprocmask, hr_on_sigaltstack, hr_on_sigreturn;

/* Calls that send a signal to a thread, and calls that take signals without a handler. */
hr_call_handler hr_on_signal_sent, hr_on_signals_awaited;

/* Calls that wait with a mask of their own. */
hr_call_handler hr_on_masked_wait;

/* Whether a signal has ended such a wait, and finds the thread as it returns. */
bool hr_wait_was_interrupted(const hr_thread *thread, const ucontext_t *context);

/* If a sample has come before the signal that ended such a wait, makes the call again. That signal
 * would otherwise be blocked again before its handler ran. */
void hr_wait_resume(const hr_thread *thread, ucontext_t *context);

/* Keeps the thread's hidden mask in a handler's frame, for when the handler returns. */
void hr_hidden_mask_keep(const hr_thread *thread, ucontext_t *context);

#endif
