/* What the parts of the mixed program share. main.cpp says what it is. */
#ifndef MIXED_H
#define MIXED_H

#include "plugin.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

/* A thread's choices and results. Neither depends on how threads are scheduled. */
struct Actor {
    uint64_t state;
    uint32_t digest;

    uint32_t draw(uint32_t choices)
    {
        state = state * 6364136223846793005U + 1442695040888963407U;
        return static_cast<uint32_t>(state >> 33) % choices;
    }
    template <typename T, size_t Count> T &pick(T (&choices)[Count])
    {
        return choices[draw(Count)];
    }
    void note(uint32_t result)
    {
        digest = scramble(digest + result);
    }
    Actor offspring()
    {
        return {draw(UINT32_MAX), 0};
    }
};

class Locked
{
    pthread_mutex_t &mutex;

  public:
    explicit Locked(pthread_mutex_t &wanted) : mutex(wanted)
    {
        pthread_mutex_lock(&mutex);
    }
    ~Locked()
    {
        pthread_mutex_unlock(&mutex);
    }
};

/* Ends the process with status 1, and says where. */
[[noreturn]] void fail(const char *file, int line, const char *condition);
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

enum { PAGE = 4096 };

/* main.cpp */
void act(Actor &actor, uint32_t steps);
/* Takes about 3 ns a round. */
uint32_t compute(uint32_t x, uint32_t rounds);

/* code.cpp. A slot holds a function that any thread may call or replace, under the slot's lock. */
struct Slot;
void code_start(Actor &actor);
Slot &slot_pick(Actor &actor);
pthread_mutex_t &slot_lock(Slot &slot);
void slot_call(Slot &slot, uint32_t calls);
/* The caller also holds `descriptors`. */
void slot_replace(Slot &slot, Actor &actor);
/* Generated code that never changes, and adds 1. */
extern Function generated;
void act_call(Actor &actor);
void act_replace(Actor &actor);
void act_replace_hot(Actor &actor);
void act_throw(Actor &actor);

/* signals.cpp */
void signals_start(Actor &actor);
/* The storm is the signals of the process's interval timers, which interrupt any thread. */
void storm_start(Actor &actor);
void storm_mask(int how);
/* Runs `body`, on some draws with a signal stack. Checks that no signal came unasked. */
void with_signals(Actor &actor, void (*body)(Actor &));
void act_raise(Actor &actor);
void act_ping(Actor &actor);
void act_pending(Actor &actor);
void act_suspend(Actor &actor);
void act_jump(Actor &actor);
void act_fault(Actor &actor);

/* threads.cpp */
void threads_start();
pthread_t thread_start(void *(*body)(void *), void *argument);
void *thread_join(pthread_t thread);
/* Fails if the semaphore is not posted in several seconds. */
void await(sem_t &semaphore);
void act_thread(Actor &actor);
void act_cancel(Actor &actor);
void act_abandon(Actor &actor);
void act_sleep(Actor &actor);

/* processes.cpp. Whoever opens a file, loads a library or forks holds `descriptors`, which is
 * taken after a slot's lock. */
extern pthread_mutex_t descriptors;
void act_open(Actor &actor);
void act_fork(Actor &actor);
void act_spawn(Actor &actor);

#endif
