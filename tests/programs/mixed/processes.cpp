/* Descriptors and child processes. */
#include "mixed.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

pthread_mutex_t descriptors = PTHREAD_MUTEX_INITIALIZER;

namespace
{
uint32_t exit_status(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status));
    return WEXITSTATUS(status);
}

[[noreturn]] void be_child(Slot &slot, Actor actor)
{
    slot_call(slot, 1U << actor.draw(18));
    slot_replace(slot, actor);
    slot_call(slot, 1U << actor.draw(18));
    act_raise(actor);
    _exit(2 + static_cast<int>(compute(actor.draw(100), 50000) % 100));
}

[[gnu::noinline]] pid_t vfork_and_run(char **command)
{
    pid_t child = vfork();
    if (child == 0) {
        execv(command[0], command);
        _exit(1);
    }
    return child;
}
} // namespace

/* Nobody else opens anything, so the lowest free descriptor is always the same. */
void act_open(Actor &actor)
{
    Locked locked(descriptors);
    int lowest = open("/dev/null", O_RDONLY);
    actor.note(static_cast<uint32_t>(lowest));
    for (uint32_t count = actor.draw(600); count > 0; count--) {
        CHECK(close(lowest) == 0);
        CHECK(open("/dev/null", O_RDONLY) == lowest);
    }
    CHECK(close(lowest) == 0);
}

/* The child replaces its copy of a slot, and the parent's stays as it is. */
void act_fork(Actor &actor)
{
    Slot &slot = slot_pick(actor);
    Locked locked(slot_lock(slot));
    Actor own = actor.offspring();
    pid_t child;
    {
        Locked forking(descriptors);
        child = fork();
        if (child == 0)
            be_child(slot, own);
    }
    slot_call(slot, 1000);
    uint32_t status = exit_status(child);
    CHECK(status >= 2);
    actor.note(status);
    slot_call(slot, 1000);
}

void act_spawn(Actor &actor)
{
    uint32_t status = 2 + actor.draw(100);
    char shell[] = "/bin/sh", option[] = "-c", script[16];
    char *command[] = {shell, option, script, nullptr};
    snprintf(script, sizeof script, "exit %u", status);
    pid_t child;
    if (actor.draw(2))
        child = vfork_and_run(command);
    else
        CHECK(posix_spawn(&child, shell, nullptr, nullptr, command, environ) == 0);
    CHECK(exit_status(child) == status);
}
