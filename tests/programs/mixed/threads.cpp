/* Threads that start, end, wait in system calls, and are cancelled or left behind. */
#include "mixed.h"

#include <atomic>
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

namespace
{
enum { STACK_BYTES = 1 << 18, PATIENCE_S = 5 };

int silent_pipe[2], silent_epoll;
pthread_key_t ending;
thread_local bool is_nested;

void *act_briefly(void *argument)
{
    is_nested = true;
    pthread_setspecific(ending, argument);
    with_signals(*static_cast<Actor *>(argument), [](Actor &actor) {
        act(actor, actor.draw(3));
        if (actor.draw(2))
            pthread_exit(&actor);
    });
    return argument;
}

void on_ending(void *argument)
{
    Actor &actor = *static_cast<Actor *>(argument);
    actor.note(actor.draw(2) ? generated(5) : compute(5, 20000));
}

/* Each waits for ever, unless a signal interrupts it. */
void (*const WAITS[])() = {
    [] { pause(); },
    [] { poll(nullptr, 0, -1); },
    [] { sleep(1000); },
    [] {
        char byte;
        CHECK(read(silent_pipe[0], &byte, 1) < 0);
    },
    [] {
        epoll_event event;
        epoll_wait(silent_epoll, &event, 1, -1);
    },
};

struct Victim {
    void (*wait)(); /* or else it computes */
    sem_t ready;
    std::atomic<bool> is_computing;
    bool unwound;
};

[[gnu::noipa]] void compute_for_ever(Victim &victim)
{
    victim.is_computing = true;
    for (volatile uint32_t x = 0;;)
        x = compute(x, 1000);
}

void *await_cancellation(void *argument)
{
    struct Frame {
        Victim &victim;
        ~Frame()
        {
            victim.unwound = true;
        }
    } frame{*static_cast<Victim *>(argument)};
    storm_mask(SIG_BLOCK);
    sem_post(&frame.victim.ready);
    if (frame.victim.wait) {
        frame.victim.wait();
    } else {
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
        compute_for_ever(frame.victim);
    }
    return nullptr;
}

void *wait_for_exit(void *wait)
{
    storm_mask(SIG_BLOCK);
    reinterpret_cast<void (*)()>(wait)();
    CHECK(!"a wait was interrupted");
    return nullptr;
}
} // namespace

void threads_start()
{
    CHECK(pipe(silent_pipe) == 0 && (silent_epoll = epoll_create1(0)) >= 0);
    CHECK(pthread_key_create(&ending, on_ending) == 0);
}

pthread_t thread_start(void *(*body)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, body, argument) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

void *thread_join(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

void await(sem_t &semaphore)
{
    timespec limit;
    clock_gettime(CLOCK_MONOTONIC, &limit);
    limit.tv_sec += PATIENCE_S;
    while (sem_clockwait(&semaphore, CLOCK_MONOTONIC, &limit) != 0)
        CHECK(errno != ETIMEDOUT);
}

void act_thread(Actor &actor)
{
    if (is_nested)
        return;
    Actor child = actor.offspring();
    pthread_t thread = thread_start(act_briefly, &child);
    actor.note(compute(actor.digest, actor.draw(50000)));
    CHECK(thread_join(thread) == &child);
    actor.note(child.digest);
}

void act_cancel(Actor &actor)
{
    Victim victim = {actor.draw(3) ? actor.pick(WAITS) : nullptr, {}, {false}, false};
    sem_init(&victim.ready, 0, 0);
    pthread_t thread = thread_start(await_cancellation, &victim);
    await(victim.ready);
    while (!victim.wait && !victim.is_computing)
        usleep(50);
    usleep(actor.draw(1000));
    CHECK(pthread_cancel(thread) == 0);
    CHECK(thread_join(thread) == PTHREAD_CANCELED);
    CHECK(victim.unwound);
}

void act_abandon(Actor &actor)
{
    pthread_detach(thread_start(wait_for_exit, reinterpret_cast<void *>(actor.pick(WAITS))));
}

/* With the storm blocked, nothing may cut a wait short. */
void act_sleep(Actor &actor)
{
    storm_mask(SIG_BLOCK);
    for (uint32_t count = 1 + actor.draw(6); count > 0; count--) {
        actor.note(compute(actor.draw(2) ? generated(3) : 0, actor.draw(30000)));
        timespec pause = {0, actor.draw(200000)};
        epoll_event event;
        switch (actor.draw(4)) {
        case 0:
            CHECK(nanosleep(&pause, nullptr) == 0);
            break;
        case 1:
            CHECK(ppoll(nullptr, 0, &pause, nullptr) == 0);
            break;
        case 2:
            CHECK(pselect(0, nullptr, nullptr, nullptr, &pause, nullptr) == 0);
            break;
        default:
            CHECK(epoll_wait(silent_epoll, &event, 1, 1) == 0);
        }
    }
    storm_mask(SIG_UNBLOCK);
}
