/* Signals. Each that is sent to a thread is counted there, so a lost or a spurious one shows. */
#include "mixed.h"

#include <atomic>
#include <errno.h>
#include <initializer_list>
#include <poll.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* A handler alone on its page, which some seeds make writable. It calls on_signal. */
asm(R"(
    .pushsection .text.handler, "ax"
    .balign 4096
    .type paged_handler, @function
paged_handler:
    .cfi_startproc
    push %rax
    .cfi_adjust_cfa_offset 8
    call on_signal
    pop %rax
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    .size paged_handler, . - paged_handler
    .balign 4096
    .popsection
)");
extern "C" void paged_handler(int, siginfo_t *, void *);

namespace
{
enum { REAL_TIME = 40, STACK_BYTES = 1 << 17 };
const int STORM[] = {SIGALRM, SIGPROF, SIGVTALRM};
const int DIRECTED[] = {SIGURG, SIGURG, SIGUSR1, REAL_TIME};

struct Inbox {
    std::atomic<uint32_t> received;
    uint32_t expected;
    int number, value; /* of the last signal */
    sigset_t mask;     /* in its handler */
    sem_t *receipt;
    sigjmp_buf *landing;
    char *stack, *guarded;
};
thread_local Inbox inbox;

bool wants_stack[NSIG], calls_generated[NSIG];

sigset_t set_of(std::initializer_list<int> numbers)
{
    sigset_t set;
    sigemptyset(&set);
    for (int number : numbers)
        sigaddset(&set, number);
    return set;
}

void mask(int how, int number)
{
    sigset_t set = set_of({number});
    CHECK(pthread_sigmask(how, &set, nullptr) == 0);
}

void receive(int number, const siginfo_t &info)
{
    if (number == SIGSEGV) {
        CHECK(inbox.guarded && info.si_addr == inbox.guarded);
        CHECK(mprotect(inbox.guarded, PAGE, PROT_READ | PROT_WRITE) == 0);
    }
    inbox.number = number;
    inbox.value = info.si_value.sival_int;
    pthread_sigmask(SIG_BLOCK, nullptr, &inbox.mask);
    inbox.received++;
    if (inbox.receipt)
        sem_post(inbox.receipt);
    if (inbox.landing)
        siglongjmp(*inbox.landing, 1);
}

void expect(int number, uint32_t count = 1)
{
    inbox.expected += count;
    CHECK(inbox.received == inbox.expected);
    CHECK(inbox.number == number);
}

struct Pinged {
    int number;
    uint32_t count;
    bool calls_generated;
    sem_t receipt;
    std::atomic<bool> stop;
};

void *compute_until_stopped(void *argument)
{
    Pinged &pinged = *static_cast<Pinged *>(argument);
    inbox.receipt = &pinged.receipt;
    sem_post(&pinged.receipt);
    for (uint32_t x = 0; !pinged.stop;)
        x = compute(pinged.calls_generated ? generated(x % 64) : x, 2000);
    expect(pinged.number, pinged.count);
    return nullptr;
}
} // namespace

extern "C" void on_signal(int number, siginfo_t *info, void *)
{
    int saved_errno = errno;
    char *frame = static_cast<char *>(__builtin_frame_address(0));
    CHECK(info->si_signo == number);
    if (wants_stack[number] && inbox.stack)
        CHECK(frame > inbox.stack && frame < inbox.stack + STACK_BYTES);
    if (calls_generated[number])
        CHECK(generated(2) == 3);
    volatile uint32_t result = compute(static_cast<uint32_t>(number), 100);
    (void)result;
    if (number != SIGALRM && number != SIGPROF && number != SIGVTALRM)
        receive(number, *info);
    errno = saved_errno;
}

void signals_start(Actor &actor)
{
    if (actor.draw(2)) {
        void *page = reinterpret_cast<void *>(paged_handler);
        CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    }
    for (int number : {SIGALRM, SIGPROF, SIGVTALRM, SIGURG, SIGUSR1, SIGSEGV, int{REAL_TIME}}) {
        wants_stack[number] = actor.draw(2);
        calls_generated[number] = actor.draw(4) == 0;
        struct sigaction action = {};
        action.sa_sigaction = actor.draw(2) ? paged_handler : on_signal;
        action.sa_flags = SA_SIGINFO | SA_RESTART | (wants_stack[number] ? SA_ONSTACK : 0);
        CHECK(sigaction(number, &action, nullptr) == 0);
    }
    /* While one thread blocks it, as posix_spawn does, it could wake another. */
    mask(SIG_BLOCK, SIGCHLD);
}

void storm_start(Actor &actor)
{
    for (auto timer : {ITIMER_REAL, ITIMER_PROF, ITIMER_VIRTUAL}) {
        timeval period = {0, 200 + actor.draw(1500)};
        itimerval setting = {period, period};
        CHECK(setitimer(timer, &setting, nullptr) == 0);
    }
}

void storm_mask(int how)
{
    for (int number : STORM)
        mask(how, number);
}

void with_signals(Actor &actor, void (*body)(Actor &))
{
    struct Stack {
        stack_t setting = {};
        ~Stack()
        {
            inbox.stack = nullptr;
            stack_t off = {nullptr, SS_DISABLE, 0}, old;
            CHECK(sigaltstack(&off, &old) == 0 && old.ss_sp == setting.ss_sp);
            delete[] static_cast<char *>(setting.ss_sp);
            CHECK(inbox.received == inbox.expected);
        }
    } stack;
    if (actor.draw(2)) {
        stack.setting = {new char[STACK_BYTES], 0, STACK_BYTES};
        CHECK(sigaltstack(&stack.setting, nullptr) == 0);
        inbox.stack = static_cast<char *>(stack.setting.ss_sp);
    }
    body(actor);
}

void act_raise(Actor &actor)
{
    for (uint32_t count = 1 + actor.draw(50); count > 0; count--) {
        int number = actor.pick(DIRECTED);
        CHECK(raise(number) == 0);
        expect(number);
    }
}

/* One at a time to a thread that computes, as Go's scheduler sends SIGURG. */
void act_ping(Actor &actor)
{
    Pinged pinged = {actor.pick(DIRECTED), 1 + actor.draw(12), actor.draw(4) == 0, {}, {false}};
    sem_init(&pinged.receipt, 0, 0);
    pthread_t thread = thread_start(compute_until_stopped, &pinged);
    await(pinged.receipt);
    for (uint32_t i = 0; i < pinged.count; i++) {
        usleep(actor.draw(200));
        CHECK(pthread_kill(thread, pinged.number) == 0);
        await(pinged.receipt);
    }
    pinged.stop = true;
    thread_join(thread);
}

/* A blocked signal is pending only once it is sent, and keeps its value. */
void act_pending(Actor &actor)
{
    int number = actor.pick(DIRECTED), value = static_cast<int>(actor.draw(1000));
    sigset_t wanted = set_of({number}), pending;
    mask(SIG_BLOCK, number);
    actor.note(compute(actor.digest, actor.draw(200000)));
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, number));
    CHECK(pthread_sigqueue(pthread_self(), number, {value}) == 0);
    actor.note(compute(actor.digest, actor.draw(200000)));
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, number));
    CHECK(inbox.received == inbox.expected);
    if (actor.draw(2)) {
        siginfo_t info;
        timespec no_time = {};
        CHECK(sigtimedwait(&wanted, &info, &no_time) == number);
        CHECK(info.si_value.sival_int == value);
        mask(SIG_UNBLOCK, number);
    } else {
        mask(SIG_UNBLOCK, number);
        expect(number);
        CHECK(inbox.value == value);
    }
}

/* The handler runs under the mask of the call that it interrupts, and the old one comes back. */
void act_suspend(Actor &actor)
{
    int number = actor.pick(DIRECTED);
    sigset_t before = set_of({number, SIGWINCH}), old, after;
    sigset_t during = set_of({SIGALRM, SIGPROF, SIGVTALRM, SIGCHLD, SIGUSR2});
    CHECK(pthread_sigmask(SIG_BLOCK, &before, &old) == 0 && raise(number) == 0);
    actor.note(compute(actor.digest, actor.draw(100000)));
    timespec limit = {5, 0};
    switch (actor.draw(3)) {
    case 0:
        CHECK(sigsuspend(&during) == -1 && errno == EINTR);
        break;
    case 1:
        CHECK(ppoll(nullptr, 0, &limit, &during) == -1 && errno == EINTR);
        break;
    default:
        CHECK(pselect(0, nullptr, nullptr, nullptr, &limit, &during) == -1 && errno == EINTR);
    }
    expect(number);
    CHECK(sigismember(&inbox.mask, SIGUSR2) && !sigismember(&inbox.mask, SIGWINCH));
    CHECK(pthread_sigmask(SIG_SETMASK, &old, &after) == 0);
    CHECK(sigismember(&after, number) && sigismember(&after, SIGWINCH));
    CHECK(!sigismember(&after, SIGUSR2));
}

/* A timer's handler jumps out of a loop that calls a slot. */
void act_jump(Actor &actor)
{
    Slot &slot = slot_pick(actor);
    Locked locked(slot_lock(slot));
    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = actor.pick(DIRECTED);
    event._sigev_un._tid = gettid();
    itimerspec once = {{}, {0, 1000 + actor.draw(1000000)}};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    sigjmp_buf landing;
    if (sigsetjmp(landing, 1) == 0) {
        inbox.landing = &landing;
        CHECK(timer_settime(timer, 0, &once, nullptr) == 0);
        for (time_t end = time(nullptr) + 5;; slot_call(slot, 100000))
            CHECK(time(nullptr) < end);
    }
    inbox.landing = nullptr;
    CHECK(timer_delete(timer) == 0);
    expect(event.sigev_signo);
}

/* A store faults. The handler opens the page, and returns to the store or jumps past it. */
void act_fault(Actor &actor)
{
    void *page = mmap(nullptr, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    volatile char *guarded = inbox.guarded = static_cast<char *>(page);
    sigjmp_buf landing;
    inbox.landing = actor.draw(2) ? &landing : nullptr;
    if (sigsetjmp(landing, 1) == 0)
        *guarded = 1;
    expect(SIGSEGV);
    CHECK(*guarded == (inbox.landing ? 0 : 1));
    inbox.landing = nullptr;
    inbox.guarded = nullptr;
    CHECK(munmap(page, PAGE) == 0);
}
