/* Moves bodies to the ranks that own their branches, one array at a time, so that it takes little
 * memory even when nearly all of them move. */
#include "bench/nbody/tree.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const hr_ranks *ranks;
    size_t *sent, *received;    /* by rank */
    HR_ARRAY(uint32_t) leavers; /* rising */
    uint32_t *slots;            /* of each leaver among what is sent */
    size_t count, kept, arrivals;
    char *buffer;
} migration;

static int owner_of(const hr_tree *tree, size_t body)
{
    return tree->top.items[tree->homes.items[body]].owner;
}

static void migration_plan(migration *plan, const hr_tree *tree)
{
    size_t ranks = (size_t)plan->ranks->count;
    plan->sent = hr_allocate(3 * ranks, sizeof *plan->sent);
    plan->received = plan->sent + ranks;
    size_t *next = plan->received + ranks;
    for (uint32_t i = 0; i < plan->count; i++)
        if (owner_of(tree, i) != plan->ranks->rank) {
            HR_PUSH(plan->leavers, i);
            plan->sent[owner_of(tree, i)]++;
        }
    hr_ranks_alltoall(plan->ranks, plan->sent, plan->received, sizeof *plan->sent);
    for (size_t r = 0; r < ranks; r++) {
        next[r] = r ? next[r - 1] + plan->sent[r - 1] : 0;
        plan->arrivals += plan->received[r];
    }
    plan->kept = plan->count - plan->leavers.count;
    plan->slots = hr_allocate(plan->leavers.count + 1, sizeof *plan->slots);
    for (size_t l = 0; l < plan->leavers.count; l++)
        plan->slots[l] = (uint32_t)next[owner_of(tree, plan->leavers.items[l])]++;
}

/* The last bodies fill the leavers' places, and the arrivals follow. */
static inline void array_migrate(const migration *plan, void *array, size_t bytes)
{
    char *items = array;
    size_t end = plan->count;
    for (size_t l = plan->leavers.count; l--;) {
        char *place = items + plan->leavers.items[l] * bytes;
        memcpy(plan->buffer + plan->slots[l] * bytes, place, bytes);
        memmove(place, items + --end * bytes, bytes);
    }
    hr_ranks_alltoallv(plan->ranks, plan->buffer, plan->sent, items + end * bytes, plan->received,
                       bytes);
}

void hr_tree_migrate(hr_tree *tree, hr_bodies *bodies)
{
    migration plan = {.ranks = tree->gravity->bench->ranks, .count = bodies->count};
    if (plan.ranks->count == 1)
        return;
    migration_plan(&plan, tree);
    size_t count = plan.kept + plan.arrivals, room = count > plan.count ? count : plan.count;
    hr_bodies_resize(bodies, room);
    HR_TREE_RESIZE(tree->homes, room);
    plan.buffer = (char *)bodies->acceleration[0];
    array_migrate(&plan, tree->homes.items, sizeof *tree->homes.items);
    array_migrate(&plan, bodies->id, sizeof *bodies->id);
    array_migrate(&plan, bodies->mass, sizeof(double));
    for (int k = 0; k < 3; k++) {
        array_migrate(&plan, bodies->position[k], sizeof(double));
        array_migrate(&plan, bodies->velocity[k], sizeof(double));
    }
    hr_bodies_resize(bodies, count);
    HR_TREE_RESIZE(tree->homes, count);
    HR_TREE_RESIZE(tree->work, count);
    free(plan.sent);
    free(plan.leavers.items);
    free(plan.slots);
}
