/* A program that mixes threads, signals, exceptions, processes and changing code, as a seed says.
 *
 *     mixed SEED [FEATURE...]
 *
 * It has no data race, checks itself as it goes, and prints the same for a seed on every run. The
 * first line names the features that the seed chose. To narrow a failure down, give fewer. */
#include "mixed.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

namespace
{
enum { MOST_WORKERS = 4, STEPS = 96 };

void act_compute(Actor &actor)
{
    actor.note(compute(actor.digest, actor.draw(400000)));
}

struct Feature {
    const char *name;
    void (*action)(Actor &);
    uint32_t weight; /* dear actions are rare; with 0 it happens once, at the start */
};

const Feature FEATURES[] = {
    {"compute", act_compute, 6}, {"call", act_call, 8},
    {"replace", act_replace, 8}, {"replace-hot", act_replace_hot, 2},
    {"throw", act_throw, 4},     {"storm", storm_start, 0},
    {"raise", act_raise, 4},     {"ping", act_ping, 2},
    {"pending", act_pending, 3}, {"suspend", act_suspend, 3},
    {"jump", act_jump, 3},       {"fault", act_fault, 3},
    {"thread", act_thread, 4},   {"cancel", act_cancel, 3},
    {"abandon", act_abandon, 1}, {"sleep", act_sleep, 3},
    {"open", act_open, 3},       {"fork", act_fork, 1},
    {"spawn", act_spawn, 1},
};

const Feature *lottery[128];
uint32_t tickets;
uint32_t generated_in_8; /* how many actions in 8 come right after generated code */
uint32_t worker_steps;
thread_local const char *doing = "an extra thread";

void feature_enable(const Feature &feature, Actor actor)
{
    printf(" %s", feature.name);
    if (feature.weight == 0)
        feature.action(actor);
    for (uint32_t i = 0; i < feature.weight; i++)
        lottery[tickets++] = &feature;
}

/* About half of the features, so that a common failure does not hide a rare one in every seed. */
void features_choose(Actor &actor, char **names, int name_count)
{
    int known = 0;
    printf("features:");
    for (const Feature &feature : FEATURES) {
        bool chosen = actor.draw(2) && name_count == 0;
        Actor own = actor.offspring();
        for (int i = 0; i < name_count; i++) {
            if (strcmp(names[i], feature.name) == 0) {
                chosen = true;
                known++;
            }
        }
        if (chosen || &feature == FEATURES)
            feature_enable(feature, own);
    }
    printf("\n");
    fflush(stdout);
    CHECK(known == name_count);
}

void *work(void *actor)
{
    with_signals(*static_cast<Actor *>(actor), [](Actor &own) { act(own, worker_steps); });
    return nullptr;
}
} // namespace

void fail(const char *file, int line, const char *condition)
{
    dprintf(STDOUT_FILENO, "FAILED in %s, %s:%d: %s\n", doing, basename(file), line, condition);
    _exit(1);
}

uint32_t compute(uint32_t x, uint32_t rounds)
{
    double sum = 0;
    for (uint32_t i = 0; i < rounds; i++) {
        x = scramble(x);
        sum = sum * 0.5 + (x & 0xffff);
    }
    return x + static_cast<uint32_t>(sum);
}

void act(Actor &actor, uint32_t steps)
{
    for (uint32_t i = 0; i < steps; i++) {
        const Feature &feature = *lottery[actor.draw(tickets)];
        doing = feature.name;
        if (actor.draw(8) < generated_in_8)
            actor.note(generated(i % 100));
        feature.action(actor);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    /* Otherwise malloc opens files of its own, to count processors and before it trims. */
    mallopt(M_ARENA_MAX, MOST_WORKERS);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    Actor chooser = {scramble(static_cast<uint32_t>(strtoul(argv[1], nullptr, 10))), 0};
    doing = "start-up";
    threads_start();
    code_start(chooser);
    signals_start(chooser);
    features_choose(chooser, argv + 2, argc - 2);
    generated_in_8 = chooser.draw(4);
    uint32_t workers = 1 + chooser.draw(MOST_WORKERS);
    worker_steps = STEPS / workers;

    Actor actors[MOST_WORKERS];
    pthread_t threads[MOST_WORKERS];
    for (Actor &actor : actors)
        actor = chooser.offspring();
    for (uint32_t i = 1; i < workers; i++)
        threads[i] = thread_start(work, &actors[i]);
    work(&actors[0]);
    for (uint32_t i = 1; i < workers; i++)
        thread_join(threads[i]);
    for (uint32_t i = 0; i < workers; i++)
        printf("thread %u: %08x\n", i, actors[i].digest);
    return 0;
}
