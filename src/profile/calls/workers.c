/* A worker's stack starts in the OpenMP runtime, and says nothing of how the program came to the
 * region. The thread that started the region runs the same function, and its stack does. */
#include "profile/calls/routines.h"

#include "base/dictionary.h"
#include "base/keyed.h"
#include "recording/library.h"

#include <stdlib.h>
#include <string.h>

/* A region that is reached by more paths than this is shared among the heaviest. */
enum { MOST_HOSTS = 16 };

/* What lies between a thread's start and a step. */
typedef struct {
    bool in_program, in_openmp; /* at any step so far; and at the latest function */
    uint32_t body;              /* on a worker, the step at which it entered the program */
} history;

/* A call of a region's body by a thread that came from the program. */
typedef struct {
    uint32_t body, step; /* the routine, and its caller's step */
    double time_s;
} host;

typedef struct {
    hr_call_tree *tree;
    history *histories;
    HR_ARRAY(host) hosts; /* by body, then by falling time */
    hr_keyed_array host_index;
    hr_dictionary copies; /* by host and original step */
} grafter;

static bool starts_threads(const hr_call_tree *tree, const hr_routine *routine)
{
    const char *module = hr_module_name(tree->profile->recording, routine->module);
    return hr_module_kind_of(module) == HR_MODULE_LIBC;
}

static void host_add(grafter *g, hr_dictionary *known, host part)
{
    uint32_t *index = hr_dictionary_at(known, (uint32_t[]){part.body, part.step}, 8);
    if (*index == HR_DICTIONARY_NEW) {
        *index = (uint32_t)g->hosts.count;
        HR_PUSH(g->hosts, (host){part.body, part.step, 0});
    }
    g->hosts.items[*index].time_s += part.time_s;
}

static void histories_find(grafter *g)
{
    const hr_call_tree *tree = g->tree;
    double *times_s = hr_step_times(tree);
    hr_dictionary known = {0};
    for (uint32_t i = 0; i < tree->steps.count; i++) {
        const hr_step *step = &tree->steps.items[i];
        const hr_routine *routine = &tree->routines.items[step->routine];
        history *h = &g->histories[i];
        *h = step->parent == HR_NO_INDEX ? (history){.body = HR_NO_INDEX}
                                         : g->histories[step->parent];
        if (routine->inlined)
            continue;
        bool is_program = routine->role != HR_ROLE_OPENMP && !starts_threads(tree, routine);
        if (is_program && h->in_openmp && !h->in_program)
            h->body = i;
        else if (is_program && h->in_openmp && h->body == HR_NO_INDEX && times_s[i] > 0)
            host_add(g, &known, (host){step->routine, step->parent, times_s[i]});
        h->in_program |= is_program;
        h->in_openmp = routine->role == HR_ROLE_OPENMP;
    }
    hr_dictionary_free(&known);
    free(times_s);
}

static int host_compare(const void *left, const void *right)
{
    const host *a = left, *b = right;
    if (a->body != b->body)
        return a->body > b->body ? 1 : -1;
    return a->time_s != b->time_s ? (a->time_s < b->time_s ? 1 : -1) : a->step > b->step ? 1 : -1;
}

/* Copies the steps from the worker's entry into the program down to `last`, below the host. */
static uint32_t steps_copy(grafter *g, uint32_t below, uint32_t last)
{
    HR_ARRAY(uint32_t) chain = {0};
    for (uint32_t i = last; i != HR_NO_INDEX && g->histories[i].body != HR_NO_INDEX;
         i = g->tree->steps.items[i].parent)
        HR_PUSH(chain, i);
    while (chain.count--) {
        hr_step step = g->tree->steps.items[chain.items[chain.count]];
        step.parent = below;
        uint32_t *copy = hr_dictionary_at(&g->copies, &step, sizeof step);
        if (*copy == HR_DICTIONARY_NEW) {
            *copy = (uint32_t)g->tree->steps.count;
            HR_PUSH(g->tree->steps, step);
        }
        below = *copy;
    }
    free(chain.items);
    return below;
}

/* Shares the time at an end among the hosts as their own time in the region is shared. */
static void end_move(grafter *g, size_t index)
{
    hr_path_end end = g->tree->ends.items[index];
    uint32_t body = g->tree->steps.items[g->histories[end.step].body].routine;
    size_t first = body ? hr_keyed_rank(&g->host_index, body - 1) : 0;
    size_t count = hr_keyed_rank(&g->host_index, body) - first;
    count = count < MOST_HOSTS ? count : MOST_HOSTS;
    double total_s = 0;
    for (size_t i = first; i < first + count; i++)
        total_s += g->hosts.items[i].time_s;
    for (size_t i = first; i < first + count; i++) {
        double share = g->hosts.items[i].time_s / total_s;
        hr_path_end part = {steps_copy(g, g->hosts.items[i].step, end.step),
                            {share * end.cost.user_s, share * end.cost.fault_s,
                             share * end.cost.syscall_s, share * end.cost.mapping_s,
                             share * end.cost.page_faults, share * end.cost.hits}};
        if (i == first)
            g->tree->ends.items[index] = part;
        else
            HR_PUSH(g->tree->ends, part);
    }
}

void hr_workers_graft(hr_call_tree *tree)
{
    grafter g = {.tree = tree, .histories = hr_allocate(tree->steps.count, sizeof(history))};
    HR_RESERVE(g.hosts, 1);
    histories_find(&g);
    qsort(g.hosts.items, g.hosts.count, sizeof(host), host_compare);
    HR_EACH (h, g.hosts)
        HR_PUSH(g.host_index, (hr_keyed){h->body, 0});
    for (size_t i = 0, count = g.hosts.count ? tree->ends.count : 0; i < count; i++)
        if (g.histories[tree->ends.items[i].step].body != HR_NO_INDEX)
            end_move(&g, i);
    free(g.histories);
    free(g.hosts.items);
    free(g.host_index.items);
    hr_dictionary_free(&g.copies);
}
