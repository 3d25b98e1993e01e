/* Without a code cache no system call is seen, so the C library's calls that change threads,
 * signals or code are wrapped as functions. */
#ifndef HR_RUNTIME_AARCH64_WRAPPERS_H
#define HR_RUNTIME_AARCH64_WRAPPERS_H

#include "runtime/thread.h"

/* The runtime is linked with no C library, and a program that has none calls no wrapper. */
__asm__(".weak __errno_location, environ");

#define HR_WRAPPER __attribute__((visibility("default")))

// clang-format off
#define HR_WRAPPED(X) \
    X(pthread_create) X(thrd_create) X(execve) X(execvpe) X(fexecve) X(_exit) X(dlclose) \
    X(sigaction) X(signal) X(sysv_signal) X(pthread_sigmask) X(sigaltstack) \
    X(pthread_setspecific)
// clang-format on

#define HR_WRAPPED_ENUMERATOR(name) HR_WRAPPED_##name,
typedef enum { HR_WRAPPED(HR_WRAPPED_ENUMERATOR) HR_WRAPPED_COUNT } hr_wrapped;

/* The definition that the program would have reached. */
#define HR_REAL(name) ((__typeof__(&(name)))hr_wrapped_real(HR_WRAPPED_##name))
void *hr_wrapped_real(hr_wrapped call);

/* Takes the lock for a thread that is in a wrapper, with its own signal mask in `thread->mask`
 * meanwhile. */
static inline void hr_wrapper_lock(hr_thread *thread)
{
    uint64_t mask = hr_lock_blocking();
    thread->mask = mask;
}

static inline void hr_wrapper_unlock(const hr_thread *thread)
{
    hr_unlock_unblocking(thread->mask);
}

/* How many threads are in dlclose, so that the loader's list cannot be read. Needs the lock. */
extern unsigned hr_unloading_threads;

#endif
