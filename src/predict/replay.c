/* The replay with each rank's computation rescaled, or with the ranks balanced. */
#include "predict/parts.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    hr_network network; /* first, so that it leads to the rest */
    const hr_rescaling *rescaling;
} rescaled_network;

/* A stretch over all ranks. */
typedef struct {
    hr_table_key key;
    double time_ns, count;
} stretch_mean;

static double rescaled_ns(const hr_rescaling *rescaling, uint32_t rank, double time_ns,
                          double parallel_ns)
{
    hr_time_factor factor = rescaling->factors[rank];
    /* Events do not tell which code between calls is in a region, if calls are inside too. */
    if (rescaling->scenario->profile->parallel.hybrid_kind == HR_HYBRID_MULTIPLE) {
        const hr_rank_load *load = &rescaling->scenario->loads[rank];
        parallel_ns = load->parallel_s > 0
                          ? time_ns * load->parallel_s / (load->serial_s + load->parallel_s)
                          : 0;
    }
    return (time_ns - parallel_ns) * factor.serial + parallel_ns * factor.parallel;
}

static double mean_ns(const hr_rescaling *rescaling, hr_stretch_id stretch)
{
    const stretch_mean *mean = hr_table_find(&rescaling->means, sizeof *mean, stretch, 0);
    return mean ? mean->time_ns / mean->count : 0;
}

static double compute_ns(const hr_network *network, uint32_t rank, hr_stretch_id stretch,
                         double time_ns, double parallel_ns)
{
    const hr_rescaling *rescaling = ((const rescaled_network *)network)->rescaling;
    return rescaling->weights ? rescaling->weights[rank] * mean_ns(rescaling, stretch)
                              : rescaled_ns(rescaling, rank, time_ns, parallel_ns);
}

/* Every pass through a stretch takes the mean of all ranks' passes. Ranks that run different code
 * are then brought to the same total. */
void hr_rescaling_balance(hr_rescaling *rescaling)
{
    const hr_recording *recording = rescaling->scenario->profile->recording;
    hr_replayed replayed = hr_replay_here(recording, &hr_ideal_network, 0);
    uint32_t ranks = replayed.span.count;
    double all_ns = 0, working = 0;
    for (uint32_t rank = 0; rank < ranks; rank++)
        HR_EACH_IN_TABLE (hr_stretch_sum, sum, replayed.ranks[rank].stretches) {
            stretch_mean *mean = HR_TABLE_AT(stretch_mean, rescaling->means, sum->key.a, 0);
            double time_ns = rescaled_ns(rescaling, rank, sum->compute_ns, sum->parallel_ns);
            mean->time_ns += time_ns;
            mean->count += sum->count;
            all_ns += time_ns;
        }
    double *weights = rescaling->weights = hr_allocate(ranks, sizeof *weights);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        HR_EACH_IN_TABLE (hr_stretch_sum, sum, replayed.ranks[rank].stretches)
            weights[rank] += sum->count * mean_ns(rescaling, sum->key.a);
        if (weights[rank] > 0)
            working++;
    }
    for (uint32_t rank = 0; rank < ranks; rank++)
        weights[rank] = weights[rank] > 0 ? all_ns / working / weights[rank] : 0;
    hr_replayed_free(&replayed);
}

void hr_rescaling_free(hr_rescaling *rescaling)
{
    free(rescaling->factors);
    free(rescaling->means.entries);
    free(rescaling->weights);
    *rescaling = (hr_rescaling){.scenario = rescaling->scenario};
}

/* What the events do not cover is taken to go as the rest does. */
double hr_rescaling_span_s(const hr_rescaling *rescaling, const hr_network *network)
{
    const hr_profile *profile = rescaling->scenario->profile;
    rescaled_network rescaled = {network ? *network : hr_ideal_network, rescaling};
    rescaled.network.keeps_transfer = !network;
    rescaled.network.ends_only = true;
    rescaled.network.compute_ns = compute_ns;
    hr_replayed replayed = hr_replay_here(profile->recording, &rescaled.network, 0);
    double end_ns = 0, model_ns = 0;
    for (uint32_t rank = 0; rank < replayed.span.count; rank++) {
        end_ns = fmax(end_ns, replayed.ranks[rank].sums.end_ns);
        model_ns = fmax(model_ns, replayed.ranks[rank].sums.model_ns);
    }
    hr_replayed_free(&replayed);
    return profile->parallel.span_s * (end_ns > 0 ? model_ns / end_ns : 1);
}
