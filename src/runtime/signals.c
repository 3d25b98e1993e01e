#include "runtime/signals.h"

#include "runtime/cache.h"
#include "runtime/context.h"
#include "runtime/engine.h"
#include "runtime/sampler.h"
#include "runtime/switch.h"

enum { SIGNALS = 64, RED_ZONE_BYTES = 128, HAS_RESTORER = 0x04000000, LEAST_STACK_BYTES = 2048 };

/* What the kernel puts on the stack, below the vector state. */
typedef struct {
    uintptr_t return_address;
    uint8_t context[304];
    siginfo_t info;
} signal_frame;

static hr_action actions[SIGNALS + 1];

static bool is_handler(uintptr_t handler)
{
    return handler != (uintptr_t)SIG_DFL && handler != (uintptr_t)SIG_IGN;
}

static long action_exchange(int number, const hr_action *wanted, hr_action *old)
{
    return hr_syscall(SYS_rt_sigaction, number, wanted, old, sizeof(uint64_t));
}

static void sample_action_install(hr_action *old)
{
    hr_action ours = {(uintptr_t)hr_signal_entry,
                      SA_SIGINFO | SA_ONSTACK | SA_RESTART | HAS_RESTORER,
                      (uintptr_t)hr_signal_restorer, UINT64_MAX};
    action_exchange(HR_SAMPLE_SIGNAL, &ours, old);
}

void hr_signals_start(void)
{
    sample_action_install(&actions[HR_SAMPLE_SIGNAL]);
}

static void action_install(int number, hr_action action)
{
    if (action.handler == (uintptr_t)hr_signal_entry) /* learnt by a native call */
        action.handler = actions[number].handler;
    action.mask &= ~(hr_signal_bit(SIGKILL) | hr_signal_bit(SIGSTOP));
    actions[number] = action;
    if (is_handler(action.handler))
        action = (hr_action){(uintptr_t)hr_signal_entry, action.flags | SA_SIGINFO, action.restorer,
                             UINT64_MAX};
    if (number != HR_SAMPLE_SIGNAL)
        action_exchange(number, &action, NULL);
}

long hr_signal_action(int number, const hr_action *wanted, hr_action *old)
{
    if (wanted && !hr_is_readable(wanted))
        return -EFAULT;
    if (wanted && (number == SIGKILL || number == SIGSTOP))
        return -EINVAL;
    hr_action action = wanted ? *wanted : (hr_action){0};
    /* The kernel checks the number and the other pointer. */
    long result = action_exchange(number, NULL, old);
    if (result == 0 && old && old->handler == (uintptr_t)hr_signal_entry)
        *old = actions[number];
    if (result == 0 && wanted)
        action_install(number, action);
    return result;
}

uint64_t hr_signal_mask_adopt(hr_thread *thread, uint64_t mask)
{
    thread->sample_blocked = mask & hr_signal_bit(HR_SAMPLE_SIGNAL);
    return mask & ~hr_signal_bit(HR_SAMPLE_SIGNAL);
}

uint64_t hr_signal_mask_shown(const hr_thread *thread, uint64_t mask)
{
    return mask | (thread->sample_blocked ? hr_signal_bit(HR_SAMPLE_SIGNAL) : 0);
}

long hr_signal_mask(hr_thread *thread, int how, const uint64_t *wanted, uint64_t *old)
{
    uint64_t shown = hr_signal_mask_shown(thread, thread->mask);
    if (wanted && !hr_is_readable(wanted))
        return -EFAULT;
    if (wanted && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return -EINVAL;
    if (wanted)
        thread->mask = hr_signal_mask_adopt(thread, how == SIG_BLOCK     ? shown | *wanted
                                                    : how == SIG_UNBLOCK ? shown & ~*wanted
                                                                         : *wanted);
    if (old && hr_syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, old, sizeof *old) != 0)
        return -EFAULT;
    if (old)
        *old = shown;
    return 0;
}

static bool is_on_stack(const stack_t *stack, uintptr_t pointer)
{
    return pointer - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

long hr_signal_stack(hr_thread *thread, const stack_t *wanted, stack_t *old)
{
    stack_t before = thread->signal_stack;
    bool in_use = is_on_stack(&before, thread->registers[HR_RSP]);
    if (wanted) {
        if (!hr_is_readable(wanted))
            return -EFAULT;
        int mode = wanted->ss_flags & INT32_MAX;
        if (in_use || (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK))
            return in_use ? -EPERM : -EINVAL;
        if (mode != SS_DISABLE && wanted->ss_size < LEAST_STACK_BYTES)
            return -ENOMEM;
        thread->signal_stack =
            mode == SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE}
                               : (stack_t){wanted->ss_sp, wanted->ss_flags ^ mode, wanted->ss_size};
    }
    if (old && hr_syscall(SYS_sigaltstack, NULL, old) != 0)
        return -EFAULT;
    before.ss_flags |= in_use ? SS_ONSTACK : 0;
    if (old)
        *old = before;
    return 0;
}

void hr_signals_lend(hr_thread *thread)
{
    thread->signal_lent = true;
    thread->mask = hr_signal_mask_shown(thread, thread->mask);
    if (actions[HR_SAMPLE_SIGNAL].handler == (uintptr_t)SIG_IGN)
        action_exchange(HR_SAMPLE_SIGNAL, &actions[HR_SAMPLE_SIGNAL], NULL);
}

void hr_signals_reclaim(hr_thread *thread)
{
    thread->signal_lent = false;
    thread->mask &= ~hr_signal_bit(HR_SAMPLE_SIGNAL);
    sample_action_install(NULL);
}

void hr_signals_hand_back(hr_thread *thread)
{
    for (int number = 1; number <= SIGNALS; number++) {
        hr_action now = {0};
        action_exchange(number, NULL, &now);
        if (now.handler == (uintptr_t)hr_signal_entry)
            action_exchange(number, &actions[number], NULL);
    }
    hr_syscall(SYS_sigaltstack, &thread->signal_stack, NULL);
    thread->mask = hr_signal_mask_shown(thread, thread->mask);
}

/* Moves a frame from our signal stack to where the kernel would have built it for the program. */
static signal_frame *frame_move(const hr_thread *thread, signal_frame *frame, bool on_stack)
{
    hr_range ours = hr_thread_signal_stack(thread);
    if (!hr_range_holds(ours, (uintptr_t)frame))
        return frame;
    const stack_t *theirs = &thread->signal_stack;
    uintptr_t pointer = (uintptr_t)((ucontext_t *)frame->context)->uc_mcontext.gregs[REG_RSP];
    if (hr_range_holds(ours, pointer))
        return frame;
    uintptr_t top = on_stack && theirs->ss_size && !is_on_stack(theirs, pointer)
                        ? (uintptr_t)theirs->ss_sp + theirs->ss_size
                        : pointer - RED_ZONE_BYTES;
    uintptr_t distance = (top & ~(uintptr_t)63) - ours.end; /* the vector state stays aligned */
    signal_frame *moved = (signal_frame *)((uintptr_t)frame + distance);
    __builtin_memcpy(moved, frame, ours.end - (uintptr_t)frame);
    mcontext_t *machine = &((ucontext_t *)moved->context)->uc_mcontext;
    machine->fpregs = (fpregset_t)((uintptr_t)machine->fpregs + distance);
    return moved;
}

/* The program has blocked the sampling signal and got one of its own. Now it is blocked in earnest,
 * and sent again. */
static void signal_postpone(signal_frame *frame)
{
    *(uint64_t *)&((ucontext_t *)frame->context)->uc_sigmask |= hr_signal_bit(HR_SAMPLE_SIGNAL);
    long pid = hr_syscall(SYS_getpid);
    if (frame->info.si_code == SI_TKILL)
        hr_syscall(SYS_rt_tgsigqueueinfo, pid, hr_syscall(SYS_gettid), HR_SAMPLE_SIGNAL,
                   &frame->info);
    else if (hr_syscall(SYS_rt_sigqueueinfo, pid, HR_SAMPLE_SIGNAL, &frame->info) != 0)
        hr_syscall(SYS_kill, pid, HR_SAMPLE_SIGNAL);
}

static void context_show(hr_thread *thread, signal_frame *frame)
{
    ucontext_t *context = (ucontext_t *)frame->context;
    greg_t *pc = &context->uc_mcontext.gregs[REG_RIP], cache_pc = *pc;
    hr_context_leave(thread, context);
    int number = frame->info.si_signo;
    bool names_instruction = number == SIGILL || number == SIGFPE || number == SIGTRAP;
    if (names_instruction && frame->info.si_addr == (void *)cache_pc)
        frame->info.si_addr = (void *)*pc;
}

static hr_delivery delivery_plan(int number, signal_frame *frame)
{
    hr_action action = actions[number];
    uint64_t before = *(uint64_t *)&((ucontext_t *)frame->context)->uc_sigmask, added = action.mask;
    if (!(action.flags & SA_NODEFER))
        added |= hr_signal_bit(number);
    if (!is_handler(actions[HR_SAMPLE_SIGNAL].handler))
        added &= ~hr_signal_bit(HR_SAMPLE_SIGNAL);
    if (number == HR_SAMPLE_SIGNAL) {
        frame->return_address = action.restorer;
        if (action.flags & SA_RESETHAND)
            actions[number].handler = (uintptr_t)SIG_DFL;
    }
    return (hr_delivery){action.handler, before | added};
}

static hr_delivery handler_enter(hr_thread *thread, int number, signal_frame *frame)
{
    const uint64_t flags_at_entry = 0x202;
    greg_t *pc = &((ucontext_t *)frame->context)->uc_mcontext.gregs[REG_RIP], interrupted = *pc;
    context_show(thread, frame);
    bool was_in_cache = *pc != interrupted;
    frame = frame_move(thread, frame, actions[number].flags & SA_ONSTACK);
    hr_delivery delivery = delivery_plan(number, frame);
    if (was_in_cache && hr_engine.mode == HR_MODE_SAMPLE) { /* the wrapped call must go on there */
        hr_program_restorer = frame->return_address;
        frame->return_address = (uintptr_t)hr_signal_restorer_in_cache;
    }
    const uint8_t *code = hr_engine.mode == HR_MODE_COUNT
                              ? hr_cache_translate(thread, delivery.handler, false)
                              : NULL;
    thread->next = code ? (uintptr_t)code : delivery.handler;
    thread->mask = delivery.mask;
    thread->flags = flags_at_entry;
    thread->registers[HR_RAX] = 0;
    thread->registers[HR_RDI] = (uint64_t)number;
    thread->registers[HR_RSI] = (uintptr_t)&frame->info;
    thread->registers[HR_RDX] = (uintptr_t)frame->context;
    thread->registers[HR_RSP] = (uintptr_t)frame;
    return delivery;
}

hr_delivery hr_signal_handle(hr_thread *thread, int number, void *frame_address)
{
    signal_frame *frame = frame_address;
    hr_delivery delivery = {0};
    bool is_sample = number == HR_SAMPLE_SIGNAL && hr_sampler_sent(&frame->info);
    if (!thread)
        return !is_sample && is_handler(actions[number].handler) ? delivery_plan(number, frame)
                                                                 : delivery;
    hr_lock();
    if (is_sample) {
        hr_sampler_sample(thread, &frame->info, (ucontext_t *)frame->context);
    } else if (number == HR_SAMPLE_SIGNAL && thread->sample_blocked) {
        signal_postpone(frame);
    } else if (is_handler(actions[number].handler)) {
        delivery = handler_enter(thread, number, frame);
    } else if (number != HR_SAMPLE_SIGNAL) { /* another thread has just taken the handler away */
        hr_syscall(SYS_tkill, hr_thread_id(thread), number);
    }
    hr_unlock();
    return delivery;
}
