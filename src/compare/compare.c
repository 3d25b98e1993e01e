#include "compare/compare.h"

#include "base/sort.h"
#include "profile/figures.h"

#include <math.h>
#include <stdlib.h>

/* A change of time that may be noise ranks as one of this part of its size. */
static const double noise_weight = 0.1;

/* Runs that follow each other share a spell of load, so they vary less than the sides may differ.
 */
static const double loaded_alarm_rate = 0.01;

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

/* The least that a side's CPU time would be, were it no more slowed by other work than the other.
 */
static hr_estimate unslowed(const hr_side *sides, int side, hr_estimate estimate)
{
    double slowing = hr_load_slowing(sides[side].load, sides[HR_B - side].load);
    estimate.series.mean /= slowing;
    estimate.series.squares /= slowing * slowing;
    estimate.sampling_variance /= slowing * slowing;
    return estimate;
}

static int slower_side(hr_change change)
{
    return change.b > change.a ? HR_B : HR_A;
}

/* A change stands only if it also shows with the slower side at the `least` that it could be. */
static void load_discount(const hr_side *sides, hr_change *change, hr_estimate faster,
                          hr_estimate least)
{
    if (change->verdict == HR_WITHIN_NOISE || isnan(change->b - change->a) ||
        change->a == change->b)
        return;
    hr_change left = hr_change_test(faster, least);
    bool is_loaded = hr_load_is_felt(sides[HR_A].load) || hr_load_is_felt(sides[HR_B].load);
    if (left.b <= left.a || left.p_value > (is_loaded ? loaded_alarm_rate : HR_FALSE_ALARM_RATE))
        change->verdict = HR_WITHIN_LOAD;
}

/* A thread that waits for one that lost its core spins, or sleeps, for as long. */
static hr_estimate less_waiting(const hr_side *side, hr_estimate estimate)
{
    double threads = fmax(fmax(side->setting.threads, side->setting.ranks), 1);
    estimate.series.mean = fmax(0, estimate.series.mean - threads * side->load.lost_s);
    return estimate;
}

/* Samples are taken to fall independently, so the variance of their number is that number. */
static hr_estimate time_estimate(const hr_side *side, const hr_side_entry *entry)
{
    hr_estimate estimate = {.runs = side->runs};
    if (entry && entry->hits > 0) {
        estimate.series = entry->series[HR_METRIC_TIME];
        estimate.sampling_variance = pow(estimate.series.mean, 2) / (entry->hits / side->runs);
    }
    return estimate;
}

static hr_change time_test(const hr_side *sides, hr_entry_pair pair)
{
    hr_estimate of[HR_SIDES];
    double hits = 0; /* of both: to choose rows by the higher side would favour chance */
    for (int s = 0; s < HR_SIDES; s++) {
        of[s] = time_estimate(&sides[s], pair.of[s]);
        hits += pair.of[s] ? pair.of[s]->hits / sides[s].runs : 0;
    }
    return hits >= HR_RATE_MIN_HITS
               ? hr_change_test(of[HR_A], of[HR_B])
               : hr_change_untested(of[HR_A].series.mean, of[HR_B].series.mean);
}

static void row_discount(const hr_side *sides, hr_difference *row)
{
    if (row->time.verdict < HR_FELL)
        return;
    int slower = slower_side(row->time), faster = HR_B - slower;
    const hr_side_entry *entry = row->pair.of[slower];
    hr_estimate least = time_estimate(&sides[slower], entry);
    if (entry && entry->spins)
        least = less_waiting(&sides[slower], least);
    load_discount(sides, &row->time, time_estimate(&sides[faster], row->pair.of[faster]),
                  unslowed(sides, slower, least));
}

static hr_estimate total_estimate(const hr_side *side, hr_total total)
{
    return (hr_estimate){side->totals[total], side->runs, NAN};
}

/* Of a time: the least that it could be on one side, had other work treated both alike. */
static hr_estimate least_total(const hr_side *sides, int side, hr_total total)
{
    hr_estimate least = total_estimate(&sides[side], total);
    if (total == HR_TOTAL_WALL)
        least.series = sides[side].least_wall;
    else if (total != HR_TOTAL_COMPUTE)
        least = less_waiting(&sides[side], least);
    return unslowed(sides, side, least);
}

static hr_change total_test(const hr_side *sides, hr_total total)
{
    hr_change change =
        hr_change_test(total_estimate(&sides[HR_A], total), total_estimate(&sides[HR_B], total));
    int slower = slower_side(change);
    if (total < HR_TOTAL_FLOPS)
        load_discount(sides, &change, total_estimate(&sides[HR_B - slower], total),
                      least_total(sides, slower, total));
    return change;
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
        comparison.totals[total] = total_test(sides, total);
    hr_change wall = comparison.totals[HR_TOTAL_WALL];
    comparison.least_ratio = least_total(sides, HR_B, HR_TOTAL_WALL).series.mean / wall.a;
    comparison.most_ratio = wall.b / least_total(sides, HR_A, HR_TOTAL_WALL).series.mean;
    hr_entry_pairs functions = hr_functions_match(sides);
    HR_EACH (function, functions)
        function_add(&comparison, *function);
    free(functions.items);
    loops_count(comparison.rows.items, comparison.rows.count);
    rows_screen(&comparison);
    HR_EACH (row, comparison.rows) {
        row_discount(sides, row);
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

bool hr_comparison_is_disturbed(const hr_comparison *comparison)
{
    return comparison->sides[HR_A].load.is_disturbed || comparison->sides[HR_B].load.is_disturbed;
}

bool hr_comparison_is_blurred(const hr_comparison *comparison)
{
    return comparison->most_ratio > 1.1 * comparison->least_ratio;
}

static const char load_could_decide[] =
    "other work on the machine could have moved it across the limit";

/* The limit must hold, or be broken, whatever other work took. */
static hr_gate_outcome disturbed_gate_judge(const hr_comparison *comparison, hr_gate gate)
{
    double limit = 1 + gate.limit_fraction;
    if (comparison->least_ratio <= limit && limit < comparison->most_ratio)
        return (hr_gate_outcome){false, load_could_decide};
    return (hr_gate_outcome){comparison->most_ratio <= limit, NULL};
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
    if (gate.total == HR_TOTAL_WALL && hr_comparison_is_disturbed(comparison))
        return disturbed_gate_judge(comparison, gate);
    /* Growth of exactly the limit passes, however it was rounded. */
    double limit = gate.limit_fraction * (1 + 1e-12);
    hr_change without_loss = {.a = comparison->sides[HR_A].least_wall.mean,
                              .b = comparison->totals[HR_TOTAL_WALL].b};
    if (gate.total == HR_TOTAL_WALL && growth <= limit && hr_change_fraction(without_loss) > limit)
        return (hr_gate_outcome){false, load_could_decide};
    return (hr_gate_outcome){growth <= limit, NULL};
}
