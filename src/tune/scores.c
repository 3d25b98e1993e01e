#include "tune/scores.h"

#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

static const double GUESSED_NOISE = 0.05, GUESS_FREEDOM = 2;
static const double DRIFT_PRIOR = 0.5; /* as so many runs that show none */
enum { SWEEPS = 12 };

static bool has_ended(const hr_search_run *run)
{
    return run->timing.outcome == HR_RUN_ENDED;
}

/* Until the fit ends, a score's time is a logarithm. */
static void candidates_fit(hr_search_result *result, const double *drifts)
{
    HR_EACH (run, result->runs)
        if (has_ended(run))
            result->scores[run->candidate].time_s = 0;
    HR_EACH (run, result->runs) {
        hr_search_score *score = &result->scores[run->candidate];
        if (has_ended(run))
            score->time_s += (log(run->timing.time_s) - drifts[run->batch]) / score->runs;
    }
}

/* Only a candidate that has run again can show drift. */
static void drifts_fit(const hr_search_result *result, double *drifts)
{
    const hr_search_run *run = result->runs.items, *end = run + result->runs.count;
    while (run < end) {
        uint32_t batch = run->batch;
        double sum = 0, weight = DRIFT_PRIOR;
        for (; run < end && run->batch == batch; run++) {
            const hr_search_score *score = &result->scores[run->candidate];
            if (has_ended(run) && score->runs > 1) {
                sum += log(run->timing.time_s) - score->time_s;
                weight++;
            }
        }
        drifts[batch] = sum / weight;
    }
}

/* Drift within a batch is noise too, so that between batches is left in. */
static double noise_find(hr_search_result *result)
{
    double squares = 0, freedom = 0;
    HR_EACH (run, result->runs) {
        const hr_search_score *score = &result->scores[run->candidate];
        if (has_ended(run)) {
            squares += score->runs > 1 ? pow(log(run->timing.time_s) - score->time_s, 2) : 0;
            freedom += 1 - 1.0 / score->runs;
        }
    }
    result->noise = freedom > 0 ? sqrt(squares / freedom) : NAN;
    return sqrt((squares + GUESS_FREEDOM * pow(GUESSED_NOISE, 2)) / (freedom + GUESS_FREEDOM));
}

double hr_scores_fit(hr_search_result *result)
{
    size_t batches = result->runs.items[result->runs.count - 1].batch + 1;
    double *drifts = hr_allocate(batches, sizeof *drifts);
    candidates_fit(result, drifts);
    double noise = noise_find(result);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        drifts_fit(result, drifts);
        candidates_fit(result, drifts);
    }
    free(drifts);

    double *logs = hr_allocate(result->runs.count, sizeof *logs), least = INFINITY;
    for (size_t i = 0; i < result->runs.count; i++)
        logs[i] = result->scores[result->runs.items[i].candidate].time_s;
    for (size_t i = 0; i < result->runs.count; i++) {
        size_t candidate = result->runs.items[i].candidate;
        hr_search_score *score = &result->scores[candidate];
        if (!score->runs)
            continue;
        score->time_s = exp(logs[i]);
        /* Of two that are level, the one with more runs is less likely to have been lucky. */
        double cautious = logs[i] + 0.5 * noise / sqrt(score->runs);
        if (score->outcome != HR_RUN_FAILED && cautious < least) {
            least = cautious;
            result->best = candidate;
        }
    }
    free(logs);
    return noise;
}

double hr_gain_test(hr_search_result *result, size_t start)
{
    hr_series gains = {0}, starts = {0};
    double start_log = 0, best_log = 0;
    int runs = 0;
    result->pairs = 0;
    HR_EACH (run, result->runs) {
        if (run->stage != HR_STAGE_CONFIRM)
            continue;
        if (run->candidate == start)
            start_log = log(run->timing.time_s);
        else
            best_log = log(run->timing.time_s);
        if (++runs % 2 == 0) {
            hr_series_add(&gains, start_log - best_log, ++result->pairs);
            hr_series_add(&starts, start_log, result->pairs);
        }
    }
    double freedom = result->pairs - 1;
    double error = fmax(sqrt(gains.squares / freedom / result->pairs), 1e-9);
    double margin = hr_student_critical(freedom) * error;
    result->confirmed = exp(gains.mean);
    result->confirmed_low = exp(gains.mean - margin);
    result->confirmed_high = exp(gains.mean + margin);
    result->start_s = exp(starts.mean);
    result->best_s = exp(starts.mean - gains.mean);
    result->verdict = gains.mean > margin ? HR_GAIN_CONFIRMED : HR_GAIN_WITHIN_NOISE;
    return hr_student_tails(gains.mean / error, freedom);
}
