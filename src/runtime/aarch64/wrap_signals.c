/* Keeps the sampling signal and its stack out of the program's sight. All other signals go straight
 * from the kernel to the program, whose code runs in place. */
#include "runtime/aarch64/wrappers.h"
#include "runtime/engine.h"
#include "runtime/processor.h"

static int errno_result(long result)
{
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : 0;
}

static bool is_ours(int number)
{
    return number == SIGURG && hr_engine.mode != HR_MODE_OFF;
}

HR_WRAPPER int sigaction(int number, const struct sigaction *wanted, struct sigaction *old)
{
    const hr_thread *thread = is_ours(number) ? hr_thread_current() : NULL;
    if (!thread)
        return HR_REAL(sigaction)(number, wanted, old);
    hr_action action = {0}, before = {0};
    if (wanted)
        action = (hr_action){(uintptr_t)wanted->sa_handler, (unsigned)wanted->sa_flags, 0,
                             wanted->sa_mask.__val[0]};
    uint64_t mask = hr_lock_blocking();
    long result = hr_signal_action(thread, number, wanted ? &action : NULL, &before);
    hr_unlock_unblocking(mask);
    if (old)
        *old = (struct sigaction){.sa_handler = (sighandler_t)before.handler,
                                  .sa_mask = {{before.mask}},
                                  .sa_flags = (int)before.flags};
    return errno_result(result);
}

static sighandler_t handler_set(sighandler_t handler, unsigned flags)
{
    struct sigaction wanted = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    return sigaction(SIGURG, &wanted, &old) == 0 ? old.sa_handler : SIG_ERR;
}

HR_WRAPPER sighandler_t signal(int number, sighandler_t handler)
{
    return is_ours(number) ? handler_set(handler, SA_RESTART) : HR_REAL(signal)(number, handler);
}

HR_WRAPPER sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return is_ours(number) ? handler_set(handler, SA_RESETHAND | SA_NODEFER)
                           : HR_REAL(sysv_signal)(number, handler);
}

/* What `signal` is in a program that is compiled as strict C. */
HR_WRAPPER sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return sysv_signal(number, handler);
}

HR_WRAPPER int pthread_sigmask(int how, const sigset_t *wanted, sigset_t *old)
{
    const uint64_t reserved = hr_signal_bit(__SIGRTMIN) | hr_signal_bit(__SIGRTMIN + 1);
    hr_thread *thread = hr_thread_current();
    if (!thread)
        return HR_REAL(pthread_sigmask)(how, wanted, old);
    uint64_t bits = wanted ? wanted->__val[0] & ~reserved : 0;
    hr_wrapper_lock(thread);
    long result = hr_signal_mask(thread, how, wanted ? &bits : NULL, old ? old->__val : NULL);
    hr_wrapper_unlock(thread);
    return (int)-result;
}

HR_WRAPPER int sigprocmask(int how, const sigset_t *wanted, sigset_t *old)
{
    return errno_result(-pthread_sigmask(how, wanted, old));
}

/* The kernel has the program's stack while there is one, and otherwise ours. */
HR_WRAPPER int sigaltstack(const stack_t *wanted, stack_t *old)
{
    hr_thread *thread = hr_thread_current();
    if (!thread)
        return HR_REAL(sigaltstack)(wanted, old);
    hr_range ours = hr_thread_signal_stack(thread);
    stack_t fallback = {(void *)ours.start, 0, ours.end - ours.start};
    hr_wrapper_lock(thread);
    stack_t before = thread->signal_stack, *now = &thread->signal_stack;
    long result = hr_signal_stack(thread, (uintptr_t)__builtin_frame_address(0), wanted, old);
    if (result == 0 && wanted)
        result = hr_syscall(SYS_sigaltstack, now->ss_size ? now : &fallback);
    if (result != 0)
        *now = before;
    hr_wrapper_unlock(thread);
    return errno_result(result);
}

hr_delivery hr_processor_deliver(hr_thread *thread, int number, ucontext_t *context)
{
    (void)thread;
    return hr_signal_plan(number, *hr_context_mask(context));
}

/* The number of an interrupted call is not known here. */
void hr_processor_resume_call(const hr_thread *thread, ucontext_t *context)
{
    (void)thread, (void)context;
}

void hr_signal_take(int number, siginfo_t *info, ucontext_t *context);

void hr_signal_take(int number, siginfo_t *info, ucontext_t *context)
{
    hr_delivery delivery = hr_signal_handle(hr_thread_current(), number, info, context);
    if (!delivery.handler)
        return;
    hr_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &delivery.mask, NULL, sizeof delivery.mask);
    ((void (*)(int, siginfo_t *, void *))delivery.handler)(number, info, context);
}
