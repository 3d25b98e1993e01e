/* The system calls that change threads, signals or code. All of this needs the lock. */
#ifndef HR_RUNTIME_X86_64_SYSCALLS_H
#define HR_RUNTIME_X86_64_SYSCALLS_H

#include "runtime/thread.h"

typedef struct {
    hr_thread *thread;
    uintptr_t return_pc;
    long number;
    uint64_t arguments[6];
} hr_system_call;

/* Returns the call's result; or leaves the call to the program, in the cache or natively. No call
 * has those results. */
typedef long hr_call_handler(const hr_system_call *call);
enum { HR_CALL_NOT_MADE = -4096, HR_CALL_NATIVE = -4097 };

static inline long hr_call_make(const hr_system_call *call)
{
    const uint64_t *a = call->arguments;
    return hr_syscall(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* Has translated code bring those calls to the dispatcher. */
void hr_syscalls_watch(void);

/* Needs no lock. */
bool hr_syscall_is_watched(long number);

/* Deals with the call in the thread's registers, which returns to `return_pc`, as a handler does.
 */
long hr_syscall_handle(hr_thread *thread, uintptr_t return_pc);

#endif
