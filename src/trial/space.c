/* From the lists of a space to its configurations. */
#include "trial/configuration.h"
#include "trial/fill.h"

#include <stdlib.h>
#include <string.h>

void hr_trial_space_free(hr_trial_space *space)
{
    HR_EACH (parameter, space->parameters) {
        free(parameter->name);
        free(parameter->follows);
        hr_strings_free(&parameter->values);
    }
    free(space->parameters.items);
    free(space->ranks.items);
    free(space->threads.items);
    free(space->cores.items);
    hr_settings_free(&space->environment);
    *space = (hr_trial_space){0};
}

/* The lists of a space, in one numbering: these, and then the parameters. */
enum { RANKS, THREADS, CORES, COUNT_LISTS };

typedef struct {
    const hr_trial_space *space;
    hr_configuration current;
    size_t *leaders;   /* of each list: the one that it follows, or itself */
    size_t *positions; /* in each list, of the current value */
    hr_configurations *all;
    hr_error *error;
} expansion;

static bool leader_find(expansion *e, size_t list)
{
    const hr_trial_space *space = e->space;
    const hr_parameter *parameter = &space->parameters.items[list - COUNT_LISTS];
    static const char *const names[] = {"ranks", "threads", "cores"};
    const size_t lengths[] = {space->ranks.count, space->threads.count, space->cores.count};
    e->leaders[list] = list;
    for (size_t i = 0; parameter->follows && i < list; i++) {
        const hr_parameter *other =
            i < COUNT_LISTS ? NULL : &space->parameters.items[i - COUNT_LISTS];
        if (strcmp(parameter->follows, other ? other->name : names[i]) != 0)
            continue;
        size_t length = other ? other->values.count : lengths[i];
        e->leaders[list] = i;
        return length == parameter->values.count ||
               hr_fail(e->error, "%s has %zu values and %s has %zu; give one for each",
                       parameter->name, parameter->values.count, parameter->follows, length);
    }
    return !parameter->follows ||
           hr_fail(e->error, "%s follows %s; it can follow ranks, threads, cores or an earlier one",
                   parameter->name, parameter->follows);
}

static bool current_keep(expansion *e)
{
    if (e->all->count == HR_MOST_CONFIGURATIONS)
        return hr_fail(e->error, "the lists make more than %d combinations; shorten them",
                       HR_MOST_CONFIGURATIONS);
    hr_configuration kept = hr_configuration_copy(&e->current);
    hr_settings names;
    bool ok = hr_fill_names(&kept, &names, e->error);
    HR_EACH (parameter, kept.parameters)
        if (ok)
            hr_settings_put(&kept.parameters, parameter->name,
                            hr_settings_get(&names, parameter->name));
    hr_settings_free(&names);
    HR_PUSH(*e->all, kept);
    return ok;
}

static bool parameters_expand(expansion *e, size_t list)
{
    if (list == COUNT_LISTS + e->space->parameters.count)
        return current_keep(e);
    const hr_parameter *parameter = &e->space->parameters.items[list - COUNT_LISTS];
    for (size_t i = 0; i < parameter->values.count; i++) {
        e->positions[list] = i;
        if (e->positions[e->leaders[list]] != i)
            continue;
        hr_settings_put(&e->current.parameters, parameter->name, parameter->values.items[i]);
        if (!parameters_expand(e, list + 1))
            return false;
    }
    return true;
}

/* An empty list has every value. */
static bool position_find(const hr_counts_list *list, int value, size_t *position)
{
    for (*position = 0; *position < list->count; ++*position)
        if (list->items[*position] == value)
            return true;
    return !list->count;
}

static bool shape_expand(expansion *e, int ranks, int threads)
{
    if ((long long)ranks * threads > HR_MOST_CORES)
        return hr_fail(e->error, "%d ranks x %d threads is more than %d cores", ranks, threads,
                       HR_MOST_CORES);
    e->current.ranks = ranks;
    e->current.threads = threads;
    return !position_find(&e->space->ranks, ranks, &e->positions[RANKS]) ||
           !position_find(&e->space->threads, threads, &e->positions[THREADS]) ||
           !position_find(&e->space->cores, ranks * threads, &e->positions[CORES]) ||
           parameters_expand(e, COUNT_LISTS);
}

/* The next number that may divide `whole`: a divisor is the largest that gives its quotient. */
static int divisor_candidate(int whole, int last)
{
    return last < whole ? whole / (whole / (last + 1)) : last + 1;
}

static bool shapes_expand(expansion *e)
{
    const hr_trial_space *space = e->space;
    HR_EACH (cores, space->cores)
        for (int threads = 1; threads <= *cores; threads = divisor_candidate(*cores, threads))
            if (*cores % threads == 0 && !shape_expand(e, *cores / threads, threads))
                return false;
    int one = 1;
    const hr_counts_list only_one = {&one, 1, 1};
    const hr_counts_list *rank_list = space->ranks.count ? &space->ranks : &only_one;
    const hr_counts_list *thread_list = space->threads.count ? &space->threads : &only_one;
    HR_EACH (threads, *thread_list)
        HR_EACH (ranks, *rank_list)
            if (!space->cores.count && !shape_expand(e, *ranks, *threads))
                return false;
    return e->all->count ||
           hr_fail(e->error, "no ranks x threads among those listed makes any of the cores listed");
}

bool hr_trial_space_expand(const hr_trial_space *space, hr_configurations *all, hr_error *error)
{
    *all = (hr_configurations){0};
    size_t lists = COUNT_LISTS + space->parameters.count;
    expansion e = {.space = space,
                   .current = {.binding = space->binding,
                               .environment = hr_settings_copy(&space->environment)},
                   .leaders = hr_allocate(lists, sizeof(size_t)),
                   .positions = hr_allocate(lists, sizeof(size_t)),
                   .all = all,
                   .error = error};
    bool ok = true;
    for (size_t list = COUNT_LISTS; ok && list < lists; list++)
        ok = leader_find(&e, list);
    ok = ok && shapes_expand(&e);
    hr_configuration_free(&e.current);
    free(e.leaders);
    free(e.positions);
    return ok;
}
