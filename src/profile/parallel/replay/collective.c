/* Collectives: once all members have come, each is told whom it waited for. Holding all back until
 * then is safe, because MPI lets any collective synchronise. */
#include "profile/parallel/replay/state.h"

#include "base/bisect.h"
#include "base/sort.h"

#include <stdlib.h>

typedef struct {
    hr_table_key key; /* the communicator's identity, and the collective's number */
    hr_note *joins;
    uint32_t count, expected;
} collective;

typedef struct {
    hr_table_key key;
    uint32_t members;
} membership;

/* How many members of the joiner's communicator have events. */
static uint32_t members_count(hr_replayer *replayer, const hr_note *note)
{
    membership *known = HR_TABLE_AT(membership, replayer->communicators, note->identity, 0);
    if (known->members)
        return known->members;
    const hr_mpi_span *span = &replayer->result.span;
    const hr_trace_communicator *communicator =
        &span->ranks[note->arrival.rank].process->communicators.items[note->communicator];
    for (size_t i = 0; i < communicator->run_count && known->members < span->count; i++) {
        hr_mpi_rank_run run = communicator->runs[i];
        for (uint32_t k = 0; run.first >= 0 && k < run.count && k < span->count; k++) {
            uint32_t rank = (uint32_t)run.first + k * (uint32_t)run.step;
            if (rank < span->count && span->ranks[rank].process)
                known->members++;
        }
    }
    known->members = known->members ? known->members : 1;
    return known->members;
}

static int by_arrival(const void *left, const void *right)
{
    const hr_arrival *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns > b->time_ns ? 1 : -1;
    return HR_ORDER(a->rank, b->rank);
}

/* The last of the sorted joins to come by then; the first, if none did. */
static const hr_arrival *last_by(const hr_note *joins, size_t count, double time_ns)
{
    size_t come = HR_BISECT(i, count, joins[i].arrival.time_ns <= time_ns);
    return &joins[come ? come - 1 : 0].arrival;
}

typedef struct {
    hr_arrival last; /* with the latest modelled time of all */
    const hr_arrival *last_alone, *root;
    double second_model_ns; /* the latest but one */
} arrivals;

/* Whom the collective's own meaning makes a member wait for, or NULL. */
static const hr_arrival *needed_by(const hr_note *join, const arrivals *met)
{
    if (join->action == HR_MPI_ONE_TO_ALL)
        return !join->is_root && met->root && met->root->time_ns <= join->done_ns ? met->root
                                                                                  : NULL;
    bool needs_all = join->action == HR_MPI_BARRIER || join->action == HR_MPI_ALL_TO_ALL ||
                     (join->action == HR_MPI_ALL_TO_ONE && join->is_root);
    return needs_all && (join->synchronises || met->last.time_ns <= join->done_ns) ? &met->last
                                                                                   : NULL;
}

/* The library may hold a member for others too, as it does the root of a large broadcast. That
 * shows as an arrival in the second half of what is left of its call. */
static hr_arrival awaited_by(const hr_note *join, const collective *all, const arrivals *met)
{
    const hr_arrival *needed = needed_by(join, met);
    if (needed == &met->last) {
        hr_arrival others = met->last;
        if (join->arrival.model_ns == others.model_ns)
            others.model_ns = met->second_model_ns;
        return others;
    }
    hr_arrival awaited = needed ? *needed : (hr_arrival){.rank = HR_NO_RANK};
    double free_ns = hr_later(join->arrival.time_ns, awaited.time_ns);
    const hr_arrival *latest = met->last.time_ns <= join->done_ns
                                   ? met->last_alone
                                   : last_by(all->joins, all->count, join->done_ns);
    if (latest->time_ns <= join->done_ns &&
        latest->time_ns - free_ns > join->done_ns - latest->time_ns) {
        double model_ns = hr_later(awaited.model_ns, latest->model_ns);
        awaited = *latest;
        awaited.model_ns = model_ns;
    }
    return awaited;
}

static arrivals arrivals_find(const collective *all)
{
    arrivals met = {.last_alone = &all->joins[0].arrival};
    double model_ns = 0;
    for (const hr_note *join = all->joins; join < all->joins + all->count; join++) {
        if (by_arrival(&join->arrival, met.last_alone) > 0)
            met.last_alone = &join->arrival;
        if (join->is_root && (!met.root || by_arrival(&join->arrival, met.root) > 0))
            met.root = &join->arrival;
        met.second_model_ns =
            hr_later(met.second_model_ns, hr_earlier(model_ns, join->arrival.model_ns));
        model_ns = hr_later(model_ns, join->arrival.model_ns);
    }
    met.last = *met.last_alone;
    met.last.model_ns = model_ns;
    return met;
}

static void collective_answer(hr_replayer *replayer, const collective *all)
{
    arrivals met = arrivals_find(all);
    bool some_left_early = false;
    for (const hr_note *join = all->joins; join < all->joins + all->count; join++)
        some_left_early |= join->done_ns < met.last.time_ns && !join->synchronises;
    if (some_left_early) {
        qsort(all->joins, all->count, sizeof *all->joins, by_arrival);
        met = arrivals_find(all);
    }
    for (const hr_note *join = all->joins; join < all->joins + all->count; join++)
        hr_replay_send(replayer, &(hr_note){awaited_by(join, all, &met), .to = join->arrival.rank,
                                            .ticket = join->ticket, .kind = HR_NOTE_ANSWER});
}

void hr_collective_join(hr_replayer *replayer, const hr_note *note)
{
    collective *all =
        HR_TABLE_AT(collective, replayer->open_collectives, note->identity, note->tag);
    if (!all->joins)
        all->expected = members_count(replayer, note);
    /* Room doubles, so a collective that is never completed holds little. */
    if (!all->joins || (all->count & (all->count - 1)) == 0)
        all->joins = hr_reallocate(all->joins, 2 * (size_t)all->count + 1, sizeof *all->joins);
    all->joins[all->count++] = *note;
    if (all->count < all->expected)
        return;
    collective_answer(replayer, all);
    replayer->others_wait |= all->count > replayer->per_member;
    free(all->joins);
    hr_table_remove(&replayer->open_collectives, sizeof *all, all);
}

void hr_collectives_free(hr_replayer *replayer)
{
    HR_EACH_IN_TABLE (collective, all, replayer->open_collectives)
        free(all->joins);
    free(replayer->open_collectives.entries);
    free(replayer->communicators.entries);
    replayer->open_collectives = replayer->communicators = (hr_table){0};
}
