/* Past the trace budget a rank's sums are estimates from the windows. The tallies know the calls
 * and the time at each site exactly, so the windows only have to tell how that time divides. */
#include "profile/parallel/replay/state.h"

#include <stdlib.h>

typedef struct {
    hr_table_key key;
    double exact_ns, exact_calls, seen_ns, seen_calls;
    double spin_ns, model_ns; /* seen; the tallies and seen_ns lack the time between polls */
    bool is_file;
} site_total;

/* A spin is folded into the call that ends it, so all tests and probes go together. */
static site_total *site_at(hr_table *sites, hr_call_id id)
{
    return HR_TABLE_AT(site_total, *sites, hr_call_id_polls(id) ? 1 : (uint64_t)id << 1, 0);
}

static hr_table sites_sum(const hr_player *player)
{
    hr_table sites = {0};
    const hr_trace_thread *thread = player->steps.rank->principal;
    for (size_t i = 0; thread && i < thread->tally_count; i++) {
        const hr_event_tally *tally = &thread->tallies[i];
        if (!hr_tally_is_within_span(tally))
            continue;
        hr_call_id id = hr_steps_call_id(&player->steps, tally->kind - HR_EVENT_MPI, tally->site);
        site_total *site = site_at(&sites, id);
        site->exact_ns += (double)tally->sums[HR_SUM_TICKS] * player->steps.clock.ns_per_tick;
        site->exact_calls += hr_call_id_polls(id) ? 0 : (double)tally->sums[HR_SUM_CALLS];
        site->is_file = hr_call_id_action(id) >= HR_MPI_FILE;
    }
    HR_EACH_IN_TABLE (hr_stretch_sum, sum, player->out->stretches) {
        site_total *site = site_at(&sites, (hr_call_id)sum->key.a);
        site->seen_ns += sum->call_ns - sum->spin_ns;
        site->seen_calls += sum->count;
        site->spin_ns += sum->spin_ns;
        site->model_ns += sum->model_ns;
    }
    return sites;
}

static double factor_of(double exact, double seen)
{
    return exact > 0 && seen > 0 ? exact / seen : 1;
}

static void stretch_scale(struct hr_replayed_sums *sums, hr_stretch_sum *sum,
                          const site_total *site)
{
    double factor = factor_of(site->exact_ns, site->seen_ns);
    sums->call_ns += (factor - 1) * sum->call_ns;
    sums->waiting_ns += (factor - 1) * sum->waiting_ns;
    sums->spin_ns += (factor - 1) * sum->spin_ns;
    sum->call_ns *= factor;
    sum->waiting_ns *= factor;
    sum->spin_ns *= factor;
    sum->hidden_ns *= factor;
    sum->count *= factor_of(site->exact_calls, site->seen_calls);
}

static double with_spins_ns(const site_total *site)
{
    return site->exact_ns + site->spin_ns * factor_of(site->exact_ns, site->seen_ns);
}

/* What the modelled network saves in the windows. */
static double rest_ns(const site_total *site)
{
    return site->seen_ns + site->spin_ns - site->model_ns;
}

/* The time in calls that the modelled network would save. What it leaves is waiting for others to
 * compute, of which the windows missed as much as of the computing itself. */
static double saved_ns(const hr_table *sites, double useful_factor)
{
    const double most_factor = 4;
    double exact_rest_ns = 0, seen_rest_ns = 0, all_ns = 0;
    HR_EACH_IN_TABLE (site_total, site, *sites)
        if (site->seen_ns > 0 && !site->is_file) {
            exact_rest_ns += with_spins_ns(site) - useful_factor * site->model_ns;
            seen_rest_ns += rest_ns(site);
        }
    double rest_factor = factor_of(exact_rest_ns, seen_rest_ns);
    rest_factor = hr_earlier(most_factor, hr_later(1 / most_factor, rest_factor));
    HR_EACH_IN_TABLE (site_total, site, *sites) {
        double part_ns = rest_factor * rest_ns(site);
        double seen_ns = part_ns + useful_factor * site->model_ns;
        if (seen_ns > 0 && !site->is_file)
            all_ns += with_spins_ns(site) * part_ns / seen_ns;
    }
    return all_ns;
}

void hr_player_calibrate(hr_player *player, double useful_factor)
{
    hr_replayed_rank *out = player->out;
    const hr_span_rank *rank = player->steps.rank;
    hr_table sites = sites_sum(player);
    double compute_ns = 0;
    HR_EACH_IN_TABLE (hr_stretch_sum, sum, out->stretches) {
        stretch_scale(&out->sums, sum, site_at(&sites, (hr_call_id)sum->key.a));
        compute_ns += sum->compute_ns;
    }
    HR_EACH_IN_TABLE (hr_wait_sum, wait, out->waits) {
        const site_total *site = site_at(&sites, (hr_call_id)(wait->key.a >> 32));
        double factor = factor_of(site->exact_ns, site->seen_ns);
        wait->same_work_ns *= factor;
        for (size_t kind = 0; kind < HR_WAIT_MPI_KINDS; kind++)
            wait->time_ns[kind] *= factor;
    }
    HR_EACH_IN_TABLE (site_total, site, sites)
        if (!(site->seen_ns > 0) && !site->is_file)
            out->sums.unseen_ns += site->exact_ns;
    double useful_ns =
        hr_later(0, rank->end_ns - rank->start_ns - rank->principal_ns - out->sums.spin_ns);
    HR_EACH_IN_TABLE (hr_stretch_sum, sum, out->stretches) {
        sum->compute_ns *= factor_of(useful_ns, compute_ns);
        sum->parallel_ns *= factor_of(useful_ns, compute_ns);
    }
    /* Calls that no window saw are taken to gain half their time, which is never far off. */
    out->sums.end_ns = rank->end_ns;
    out->sums.model_ns = rank->end_ns - saved_ns(&sites, useful_factor) - out->sums.unseen_ns / 2;
    free(sites.entries);
}
