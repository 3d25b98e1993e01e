/* Gets the other threads out of translated code that has been dropped, without waiting for them and
 * without interrupting a system call.
 *
 * Each thread has a word, its gate, which says whether it may be signalled. Inserted code exchanges
 * it before and after each system call, and goes to the dispatcher if it finds the gate closed. So
 * a thread either runs and gets a signal, or is away and sees the gate when it comes back. */
#ifndef HR_RUNTIME_X86_64_GATE_H
#define HR_RUNTIME_X86_64_GATE_H

#include "runtime/thread.h"

#include <ucontext.h>

typedef enum {
    HR_GATE_OPEN,        /* it runs in the cache */
    HR_GATE_AWAY,        /* in a system call or native code */
    HR_GATE_CLOSED,      /* code was dropped while it was away */
    HR_GATE_SIGNALLED,   /* or while it ran */
    HR_GATE_DISPATCHING, /* it looks at `dropped_modules` before it goes on */
} hr_gate_state;

/* Needs no lock. */
static inline void hr_gate_set(hr_thread *thread, hr_gate_state gate)
{
    __atomic_store_n(&thread->gate, gate, __ATOMIC_SEQ_CST);
}

/* The rest needs the lock. */

/* Called before a process has a second thread, while it costs least. */
void hr_gates_prepare(void);

/* Where a thread goes on that is to run `pc`: at `code`, just looked up, or natively if that is
 * NULL. Every way from the runtime into the program passes here, or through the next. */
uintptr_t hr_gate_pass(hr_thread *thread, uintptr_t pc, const uint8_t *code);

/* For a thread that goes back to its fragment to make a system call. */
void hr_gate_pass_to_call(hr_thread *thread);

/* After this, no thread runs the program's instructions in a piece that has one of these modules
 * (hr_module_bit). No way may lead to such a piece any more. */
void hr_gates_close(uint32_t modules);

/* Whether no thread is in dropped code any more, other than in a system call. */
bool hr_gates_all_answered(void);

/* Called at each signal of the sampler's. */
void hr_gate_answer(hr_thread *thread, ucontext_t *context);

#endif
