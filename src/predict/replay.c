/* The replay with each rank at its new pace, or with the ranks balanced. */
#include "predict/parts.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    hr_network network; /* first, so that it leads to the rest */
    const hr_pacing *pacing;
} paced_network;

/* A stretch over all ranks. */
typedef struct {
    hr_table_key key;
    double time_ns, count;
} stretch_mean;

static double paced_ns(const hr_pacing *pacing, uint32_t rank, double time_ns, double parallel_ns)
{
    hr_pace pace = pacing->paces[rank];
    /* Events do not tell which code between calls is in a region, if calls are inside too. */
    if (pacing->scenario->profile->parallel.hybrid_kind == HR_HYBRID_MULTIPLE) {
        const hr_rank_load *load = &pacing->scenario->loads[rank];
        parallel_ns = load->parallel_s > 0
                          ? time_ns * load->parallel_s / (load->serial_s + load->parallel_s)
                          : 0;
    }
    return (time_ns - parallel_ns) * pace.serial + parallel_ns * pace.parallel;
}

static double mean_ns(const hr_pacing *pacing, hr_stretch_id stretch)
{
    const stretch_mean *mean = hr_table_find(&pacing->means, sizeof *mean, stretch, 0);
    return mean ? mean->time_ns / mean->count : 0;
}

static double compute_ns(const hr_network *network, uint32_t rank, hr_stretch_id stretch,
                         double time_ns, double parallel_ns)
{
    const hr_pacing *pacing = ((const paced_network *)network)->pacing;
    return pacing->weights ? pacing->weights[rank] * mean_ns(pacing, stretch)
                           : paced_ns(pacing, rank, time_ns, parallel_ns);
}

/* Every pass through a stretch takes the mean of all ranks' passes. Ranks that run different code
 * are then brought to the same total. */
void hr_pacing_balance(hr_pacing *pacing)
{
    const hr_recording *recording = pacing->scenario->profile->recording;
    hr_replayed replayed = hr_replay_here(recording, &hr_ideal_network, 0);
    uint32_t ranks = replayed.span.count;
    double all_ns = 0, working = 0;
    for (uint32_t rank = 0; rank < ranks; rank++)
        HR_EACH_IN_TABLE (hr_stretch_sum, sum, replayed.ranks[rank].stretches) {
            stretch_mean *mean = HR_TABLE_AT(stretch_mean, pacing->means, sum->key.a, 0);
            double time_ns = paced_ns(pacing, rank, sum->compute_ns, sum->parallel_ns);
            mean->time_ns += time_ns;
            mean->count += sum->count;
            all_ns += time_ns;
        }
    double *weights = pacing->weights = hr_allocate(ranks, sizeof *weights);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        HR_EACH_IN_TABLE (hr_stretch_sum, sum, replayed.ranks[rank].stretches)
            weights[rank] += sum->count * mean_ns(pacing, sum->key.a);
        working += weights[rank] > 0;
    }
    for (uint32_t rank = 0; rank < ranks; rank++)
        weights[rank] = weights[rank] > 0 ? all_ns / working / weights[rank] : 0;
    hr_replayed_free(&replayed);
}

void hr_pacing_free(hr_pacing *pacing)
{
    free(pacing->paces);
    free(pacing->means.entries);
    free(pacing->weights);
    *pacing = (hr_pacing){.scenario = pacing->scenario};
}

/* What the events do not cover is taken to go as the rest does. */
double hr_pacing_span_s(const hr_pacing *pacing, const hr_network *network)
{
    const hr_profile *profile = pacing->scenario->profile;
    paced_network paced = {network ? *network : hr_ideal_network, pacing};
    paced.network.keeps_transfer = !network;
    paced.network.ends_only = true;
    paced.network.compute_ns = compute_ns;
    hr_replayed replayed = hr_replay_here(profile->recording, &paced.network, 0);
    double end_ns = 0, model_ns = 0;
    for (uint32_t rank = 0; rank < replayed.span.count; rank++) {
        end_ns = fmax(end_ns, replayed.ranks[rank].sums.end_ns);
        model_ns = fmax(model_ns, replayed.ranks[rank].sums.model_ns);
    }
    hr_replayed_free(&replayed);
    return profile->parallel.span_s * (end_ns > 0 ? model_ns / end_ns : 1);
}
