#include "compare/compare.h"

#include "base/sort.h"
#include "profile/figures.h"

#include <math.h>
#include <stdlib.h>

/* A change of time that may be noise ranks as one of this part of its size. */
static const double noise_weight = 0.1;

double hr_difference_mean(const hr_comparison *comparison, const hr_difference *row, int side,
                          hr_metric metric)
{
    const hr_side_entry *entry = row->pair.of[side];
    if ((metric != HR_METRIC_TIME && !hr_side_counted(&comparison->sides[side])) ||
        (metric == HR_METRIC_ITERATIONS && !row->depth))
        return NAN;
    return entry ? entry->series[metric].mean : 0;
}

hr_presence hr_difference_presence(const hr_comparison *comparison, const hr_difference *row)
{
    if (row->pair.of[HR_A] && row->pair.of[HR_B])
        return HR_IN_BOTH;
    int absent = row->pair.of[HR_A] ? HR_B : HR_A;
    if (!hr_side_counted(&comparison->sides[absent]))
        return HR_UNSAMPLED;
    return absent == HR_A ? HR_NEW : HR_GONE;
}

/* Samples are taken to fall independently, so the variance of their number is that number. */
static hr_change time_test(const hr_side *sides, hr_entry_pair pair)
{
    hr_estimate of[HR_SIDES];
    bool enough = false;
    for (int s = 0; s < HR_SIDES; s++) {
        const hr_side_entry *entry = pair.of[s];
        of[s] = (hr_estimate){.runs = sides[s].runs};
        if (!entry || entry->hits == 0)
            continue;
        double hits = entry->hits / sides[s].runs;
        of[s].series = entry->series[HR_METRIC_TIME];
        of[s].sampling_variance = of[s].series.mean * of[s].series.mean / hits;
        enough |= hits >= HR_RATE_MIN_HITS;
    }
    return enough ? hr_change_test(of[HR_A], of[HR_B])
                  : hr_change_untested(of[HR_A].series.mean, of[HR_B].series.mean);
}

/* Loops are known only in counted code, so one side's alone would all pass for new. */
static bool has_known_loops(const hr_comparison *comparison, const hr_difference *function)
{
    return !isnan(hr_difference_mean(comparison, function, HR_A, HR_METRIC_INSTRUCTIONS) +
                  hr_difference_mean(comparison, function, HR_B, HR_METRIC_INSTRUCTIONS));
}

static void loops_count(hr_difference *rows, size_t count)
{
    for (size_t i = count; i-- > 0;)
        for (size_t next = i + 1; next < count && rows[next].depth > rows[i].depth;
             next = i + 1 + rows[i].loops)
            rows[i].loops += 1 + rows[next].loops;
}

static void function_add(hr_comparison *comparison, hr_entry_pair function)
{
    HR_ARRAY(hr_difference) waiting = {0};
    HR_PUSH(waiting, (hr_difference){.pair = function});
    while (waiting.count) {
        hr_difference row = waiting.items[--waiting.count];
        row.time = time_test(comparison->sides, row.pair);
        HR_PUSH(comparison->rows, row);
        if (!has_known_loops(comparison, &row))
            continue;
        hr_entry_pairs loops = hr_loops_match(comparison->sides, function, row.pair);
        for (size_t i = loops.count; i-- > 0;)
            HR_PUSH(waiting, (hr_difference){.pair = loops.items[i], .depth = row.depth + 1});
        free(loops.items);
    }
    free(waiting.items);
}

static void rows_screen(hr_comparison *comparison)
{
    HR_ARRAY(hr_change *) tested = {0};
    HR_EACH (row, comparison->rows)
        if (row->time.verdict != HR_UNTESTED)
            HR_PUSH(tested, &row->time);
    hr_changes_screen(tested.items, tested.count);
    free(tested.items);
}

static double row_weigh(const hr_comparison *comparison, const hr_difference *row)
{
    static const hr_total wholes[] = {[HR_METRIC_TIME] = HR_TOTAL_WALL,
                                      [HR_METRIC_FLOPS] = HR_TOTAL_FLOPS,
                                      [HR_METRIC_BYTES] = HR_TOTAL_BYTES,
                                      [HR_METRIC_INSTRUCTIONS] = HR_TOTAL_INSTRUCTIONS};
    bool spins = row->pair.of[row->pair.of[HR_B] ? HR_B : HR_A]->spins;
    double weight = 0;
    for (hr_metric metric = 0; metric < (spins ? HR_METRIC_TIME + 1 : HR_LENGTH(wholes));
         metric++) {
        hr_change whole = comparison->totals[wholes[metric]];
        double part = fabs(hr_difference_mean(comparison, row, HR_B, metric) -
                           hr_difference_mean(comparison, row, HR_A, metric)) /
                      fmax(whole.a, whole.b);
        bool doubtful = metric == HR_METRIC_TIME && row->time.verdict < HR_FELL;
        weight = fmax(weight, doubtful ? noise_weight * part : part);
    }
    return weight;
}

hr_comparison hr_comparison_create(hr_side sides[HR_SIDES])
{
    hr_comparison comparison = {.sides = sides};
    for (hr_total total = 0; total < HR_TOTALS; total++)
        comparison.totals[total] =
            hr_change_test((hr_estimate){sides[HR_A].totals[total], sides[HR_A].runs, NAN},
                           (hr_estimate){sides[HR_B].totals[total], sides[HR_B].runs, NAN});
    hr_entry_pairs functions = hr_functions_match(sides);
    HR_EACH (function, functions)
        function_add(&comparison, *function);
    free(functions.items);
    loops_count(comparison.rows.items, comparison.rows.count);
    rows_screen(&comparison);
    HR_EACH (row, comparison.rows) {
        row->weight = row_weigh(&comparison, row);
        if (!row->depth)
            HR_PUSH(comparison.functions, row);
    }
    HR_SORT_BY(function, comparison.functions, hr_sort_falling((*function)->weight));
    return comparison;
}

void hr_comparison_free(hr_comparison *comparison)
{
    free(comparison->rows.items);
    free(comparison->functions.items);
    *comparison = (hr_comparison){0};
}

hr_gate_outcome hr_gate_judge(const hr_comparison *comparison, hr_gate gate)
{
    bool on_counts = gate.total >= HR_TOTAL_FLOPS && gate.total <= HR_TOTAL_INSTRUCTIONS;
    for (const hr_side *side = comparison->sides; side < comparison->sides + HR_SIDES; side++) {
        if (side->run_fault)
            return (hr_gate_outcome){false, side->run_fault};
        if (on_counts && side->count_fault)
            return (hr_gate_outcome){false, side->count_fault};
    }
    double growth = hr_change_fraction(comparison->totals[gate.total]);
    if (isnan(growth))
        return (hr_gate_outcome){false, "a recording lacks this figure"};
    /* Growth of exactly the limit passes, however it was rounded. */
    return (hr_gate_outcome){growth <= gate.limit_fraction * (1 + 1e-12), NULL};
}
