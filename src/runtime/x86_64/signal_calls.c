#include "runtime/x86_64/signal_calls.h"

#include "runtime/signals.h"
#include "runtime/x86_64/context.h"
#include "runtime/x86_64/deliver.h"
#include "runtime/x86_64/switch.h"

#define MASK_BYTES sizeof(uint64_t)

/* Tells a kept mask from whatever a frame holds that we did not deliver.
 */
#define KEPT_MASK_TAG UINT64_C(0x4852000000004d4b)

long hr_on_sigaction(const hr_system_call *call)
{
    const uint64_t *a = call->arguments;
    if (a[3] != MASK_BYTES)
        return HR_CALL_NOT_MADE;
    return hr_signal_action(call->thread, (int)a[0], (void *)a[1], (void *)a[2]);
}

long hr_on_sigprocmask(const hr_system_call *call)
{
    const uint64_t *a = call->arguments;
    if (a[3] != MASK_BYTES)
        return HR_CALL_NOT_MADE;
    uint64_t hidden_before = call->thread->hidden_mask;
    long result = hr_signal_mask(call->thread, (int)a[0], (void *)a[1], (void *)a[2]);
    if (call->thread->hidden_mask != hidden_before)
        hr_handlers_note_new_mask(call->thread);
    return result;
}

long hr_on_sigaltstack(const hr_system_call *call)
{
    return hr_signal_stack(call->thread, call->thread->registers[HR_RSP],
                           (void *)call->arguments[0], (void *)call->arguments[1]);
}

static uint64_t *kept_mask(ucontext_t *context)
{
    return (uint64_t *)((uint8_t *)context + HR_CONTEXT_HIDDEN_MASK);
}

void hr_hidden_mask_keep(const hr_thread *thread, ucontext_t *context)
{
    *kept_mask(context) = thread->hidden_mask ^ KEPT_MASK_TAG;
}

long hr_on_sigreturn(const hr_system_call *call)
{
    hr_thread *thread = call->thread;
    ucontext_t *context = (ucontext_t *)thread->registers[HR_RSP];
    uint64_t kept = *kept_mask(context) ^ KEPT_MASK_TAG;
    bool is_ours = !(kept & ~(hr_signal_bit(SIGURG) | hr_signal_bit(hr_sample_signal)));
    uint64_t *mask = hr_context_mask(context);
    *mask = hr_signal_mask_adopt(thread, *mask | (is_ours ? kept : 0));
    *kept_mask(context) = 0;
    hr_handlers_note_return(thread, context);
    hr_context_enter(thread, context);
    hr_unlock();
    hr_signal_return_from(context);
}

long hr_on_signal_sent(const hr_system_call *call)
{
    int number = (int)call->arguments[call->number == SYS_tkill ? 1 : 2];
    if (number == SIGURG && !call->thread->is_process)
        hr_signals_yield();
    return HR_CALL_NOT_MADE;
}

static bool word_read(uintptr_t address, uint64_t *value)
{
    if (!hr_is_readable((const void *)address))
        return false;
    __builtin_memcpy(value, (const void *)address, sizeof *value);
    return true;
}

/* A thread whose hidden mask is from before the sampler changed its signal makes it real. */
static void mask_renew(hr_thread *thread)
{
    thread->mask = hr_signal_mask_adopt(thread, hr_signal_mask_shown(thread, thread->mask));
}

long hr_on_signals_awaited(const hr_system_call *call)
{
    uint64_t set;
    if (word_read(call->arguments[call->number == SYS_rt_sigtimedwait ? 0 : 1], &set) &&
        (set & hr_signal_bit(SIGURG)) && !call->thread->is_process)
        hr_signals_yield();
    mask_renew(call->thread);
    return HR_CALL_NOT_MADE;
}

/* Where the call has its mask; 0 if it has none. Some have a structure that starts with that. */
static uintptr_t wait_mask_find(const hr_system_call *call)
{
    const uint64_t *a = call->arguments;
    const uint64_t has_structure = 1 << 3; /* IORING_ENTER_EXT_ARG */
    uint64_t inner = 0;
    switch (call->number) {
    case SYS_rt_sigsuspend:
        return a[0];
    case SYS_ppoll:
        return a[3];
    case SYS_pselect6:
    case SYS_io_pgetevents:
        return word_read(a[5], &inner) ? inner : 0;
    case HR_SYS_IO_URING_ENTER:
        if (a[3] & has_structure)
            return word_read(a[4], &inner) ? inner : 0;
        return a[4];
    default:
        return a[4];
    }
}

long hr_on_masked_wait(const hr_system_call *call)
{
    hr_thread *thread = call->thread;
    if (word_read(wait_mask_find(call), &thread->wait.mask)) {
        thread->wait.number = call->number;
        thread->wait.return_address = thread->next + 2;
        mask_renew(thread);
    }
    return HR_CALL_NOT_MADE;
}

bool hr_wait_was_interrupted(const hr_thread *thread, const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return (uintptr_t)registers[REG_RIP] == thread->wait.return_address &&
           registers[REG_RAX] == -EINTR;
}

void hr_wait_resume(const hr_thread *thread, ucontext_t *context)
{
    if (!hr_wait_was_interrupted(thread, context))
        return;
    uint64_t pending = 0, blocked = *hr_context_mask(context);
    hr_syscall(SYS_rt_sigpending, &pending, MASK_BYTES);
    pending &= ~thread->wait.mask & ~hr_signal_bit(hr_sample_signal);
    if (pending & ~blocked) /* its handler runs all the same */
        return;
    context->uc_mcontext.gregs[REG_RIP] -= 2;
    context->uc_mcontext.gregs[REG_RAX] = thread->wait.number;
}
