/* Past the trace budget a rank's sums are estimates from the windows. A window ends after so many
 * events, so it sees too little of a burst of short calls, and it may miss a rare long one. But the
 * tallies know the calls and the time at each site exactly, for each class of length. So the
 * windows only have to tell how the time of one class divides. */
#include "profile/parallel/replay/state.h"

#include <stdlib.h>

typedef struct {
    double exact_ns, exact_calls;
    double seen_ns, seen_calls; /* like the tallies, without the time between polls */
} length_class;

typedef struct {
    hr_table_key key;
    length_class classes[HR_MPI_LENGTH_CLASSES];
    double seen_waiting_ns, waiting_ns, seen_calls, calls;
    bool is_file;
} site_total;

/* A spin is folded into the call that ends it, so all tests and probes go together. */
static site_total *site_at(hr_table *sites, hr_call_id id)
{
    return HR_TABLE_AT(site_total, *sites, hr_call_id_polls(id) ? 1 : (uint64_t)id << 1, 0);
}

hr_seen_calls *hr_seen_calls_of(hr_player *player, const hr_mpi_step *call)
{
    double ticks = (call->leave_ns - call->enter_ns) / player->steps.clock.ns_per_tick;
    unsigned length = 0;
    if (ticks >= HR_MPI_LONG_TICKS && !hr_call_id_polls(call->call))
        length = hr_mpi_length_class((uint64_t)hr_earlier(ticks, 1e18));
    return HR_TABLE_AT(hr_seen_calls, player->seen, player->stretch->key.a, length);
}

/* Long calls are moved out of the site's own tally, which is the first class. */
static void tally_add(hr_table *sites, const hr_steps *steps, hr_event_tally tally)
{
    size_t length = 0;
    bool is_long = tally.kind == HR_TALLY_LONG_CALLS;
    if (is_long) {
        length = (uint8_t)tally.detail % HR_MPI_LENGTH_CLASSES;
        tally.kind = (uint32_t)tally.detail >> 8;
        tally.site = (uint32_t)(tally.detail >> 32);
    }
    if (!hr_tally_is_within_span(&tally))
        return;
    hr_call_id id = hr_steps_call_id(steps, tally.kind - HR_EVENT_MPI, tally.site);
    bool polls = hr_call_id_polls(id);
    if (is_long && polls)
        return;
    site_total *site = site_at(sites, id);
    double time_ns = (double)tally.sums[HR_SUM_TICKS] * steps->clock.ns_per_tick;
    double calls = polls ? 0 : (double)tally.sums[HR_SUM_CALLS];
    site->is_file = hr_call_id_action(id) >= HR_MPI_FILE;
    site->classes[length].exact_ns += time_ns;
    site->classes[length].exact_calls += calls;
    if (is_long) {
        site->classes->exact_ns -= time_ns;
        site->classes->exact_calls -= calls;
    }
}

static hr_table sites_sum(const hr_player *player)
{
    hr_table sites = {0};
    const hr_trace_thread *thread = player->steps.rank->principal;
    for (size_t i = 0; thread && i < thread->tally_count; i++)
        tally_add(&sites, &player->steps, thread->tallies[i]);
    HR_EACH_IN_TABLE (hr_seen_calls, seen, player->seen) {
        length_class *own = &site_at(&sites, (hr_call_id)seen->key.a)->classes[seen->key.b];
        own->seen_ns += seen->call_ns - seen->spin_ns;
        own->seen_calls += seen->count;
    }
    return sites;
}

/* The nearest class that a window saw, or NULL. A long one is better for a long one. */
static length_class *stand_in(site_total *site, int length)
{
    length_class *found = site->classes->seen_ns > 0 ? site->classes : NULL;
    int least = HR_MPI_LENGTH_CLASSES;
    for (int other = HR_MPI_LENGTH_CLASSES - 1; other > 0; other--)
        if (site->classes[other].seen_ns > 0 && abs(other - length) < least) {
            found = &site->classes[other];
            least = abs(other - length);
        }
    return found;
}

/* Gives each class that no window saw to another. Returns the time for which there is none. */
static double classes_join(site_total *site)
{
    double unseen_ns = 0;
    for (int length = 0; length < HR_MPI_LENGTH_CLASSES; length++) {
        const length_class *own = &site->classes[length];
        if (own->seen_ns > 0)
            continue;
        length_class *other = stand_in(site, length);
        if (other)
            other->exact_ns += own->exact_ns;
        else
            unseen_ns += own->exact_ns;
    }
    return site->is_file ? 0 : unseen_ns;
}

static double factor_of(double exact, double seen)
{
    return exact > 0 && seen > 0 ? exact / seen : 1;
}

/* Returns the time that the modelled network saves in these calls. */
static double calls_scale(hr_replayed_rank *out, const hr_seen_calls *seen, site_total *site)
{
    const length_class *own = &site->classes[seen->key.b];
    double factor = factor_of(own->exact_ns, own->seen_ns);
    hr_stretch_sum *sum = HR_TABLE_AT(hr_stretch_sum, out->stretches, seen->key.a, 0);
    out->sums.call_ns += (factor - 1) * seen->call_ns;
    out->sums.waiting_ns += (factor - 1) * seen->waiting_ns;
    out->sums.spin_ns += (factor - 1) * seen->spin_ns;
    sum->call_ns += (factor - 1) * seen->call_ns;
    sum->waiting_ns += (factor - 1) * seen->waiting_ns;
    sum->spin_ns += (factor - 1) * seen->spin_ns;
    site->seen_waiting_ns += seen->waiting_ns;
    site->waiting_ns += factor * seen->waiting_ns;
    double calls = factor_of(own->exact_calls, own->seen_calls) * seen->count;
    sum->count += calls;
    site->seen_calls += seen->count;
    site->calls += calls;
    return factor * (seen->call_ns - seen->model_ns);
}

static void waits_scale(hr_replayed_rank *out, hr_table *sites)
{
    HR_EACH_IN_TABLE (hr_wait_sum, wait, out->waits) {
        const site_total *site = site_at(sites, (hr_call_id)(wait->key.a >> 32));
        double factor = factor_of(site->waiting_ns, site->seen_waiting_ns);
        wait->same_work_ns *= factor;
        for (size_t kind = 0; kind < HR_WAIT_MPI_KINDS; kind++) {
            wait->time_ns[kind] *= factor;
            wait->count[kind] *= factor_of(site->calls, site->seen_calls);
        }
    }
}

static void computing_scale(hr_replayed_rank *out, const hr_span_rank *rank)
{
    double seen_ns = 0;
    HR_EACH_IN_TABLE (hr_stretch_sum, sum, out->stretches)
        seen_ns += sum->compute_ns;
    double factor =
        factor_of(rank->end_ns - rank->start_ns - rank->principal_ns - out->sums.spin_ns, seen_ns);
    HR_EACH_IN_TABLE (hr_stretch_sum, sum, out->stretches) {
        sum->compute_ns *= factor;
        sum->parallel_ns *= factor;
        sum->hidden_ns *= factor;
    }
}

void hr_player_calibrate(hr_player *player)
{
    hr_replayed_rank *out = player->out;
    const hr_span_rank *rank = player->steps.rank;
    hr_table sites = sites_sum(player);
    HR_EACH_IN_TABLE (site_total, site, sites)
        out->sums.unseen_ns += classes_join(site);
    HR_EACH_IN_TABLE (hr_seen_calls, seen, player->seen)
        HR_TABLE_AT(hr_stretch_sum, out->stretches, seen->key.a, 0)->count = 0;
    double saved_ns = 0;
    HR_EACH_IN_TABLE (hr_seen_calls, seen, player->seen)
        saved_ns += calls_scale(out, seen, site_at(&sites, (hr_call_id)seen->key.a));
    waits_scale(out, &sites);
    computing_scale(out, rank);
    /* Calls that no window saw are taken to gain half their time, which is never far off. */
    out->sums.end_ns = rank->end_ns;
    out->sums.correction_ns =
        rank->end_ns - saved_ns - out->sums.unseen_ns / 2 - out->sums.model_ns;
    free(sites.entries);
}
