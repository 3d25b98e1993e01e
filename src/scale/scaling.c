/* Speed-up, efficiency and the classic laws. */
#include "base/numbers/median.h"
#include "base/sort.h"
#include "scale/parts.h"

#include <stdlib.h>
#include <string.h>

/* The median ignores a cold first run. Its standard error is up to sqrt(pi/2) of the mean's. */
static void time_find(hr_scaled *scaled)
{
    size_t runs = scaled->point->times_s.count;
    if (!runs)
        return;
    double *sorted = hr_allocate(runs, sizeof *sorted), count = (double)runs;
    memcpy(sorted, scaled->point->times_s.items, runs * sizeof *sorted);
    double upper_s = hr_median(sorted, runs), lower_s = sorted[(runs - 1) / 2];
    scaled->time_s = (lower_s + upper_s) / 2;
    free(sorted);
    if (runs > 1)
        scaled->error_s =
            hr_student_critical(count - 1) * (runs > 2 ? sqrt(M_PI / 2) : 1) *
            sqrt(hr_point_estimate(scaled->point).series.squares / (count - 1) / count);
}

static hr_scaled scaled_create(const hr_study_point *point, bool has_timer)
{
    hr_scaled scaled = {.point = point};
    scaled.time_s = scaled.error_s = scaled.flops_per_s = scaled.peak_fraction = NAN;
    scaled.speedup = scaled.speedup_error = scaled.efficiency = NAN;
    scaled.overhead_s = scaled.serial_fraction = NAN;
    time_find(&scaled);
    const hr_study_facts *facts = point->facts;
    double recorded_s = 0;
    for (hr_part part = 0; part < HR_PARTS; part++) {
        bool is_timed = !(has_timer && part == HR_PART_STARTUP);
        if (!facts)
            scaled.parts_s[part] = NAN;
        else if (is_timed)
            scaled.parts_s[part] = facts->parts_s[part];
        recorded_s += scaled.parts_s[part];
    }
    scaled.stretch = scaled.time_s / recorded_s;
    for (hr_part part = 0; part < HR_PARTS; part++)
        scaled.parts_s[part] *= scaled.stretch;
    /* The FLOPs are the whole run's, and a timer may cover only some of them. */
    if (facts && !(has_timer && scaled.stretch < 0.7)) {
        scaled.flops_per_s = facts->flops / scaled.time_s;
        scaled.peak_fraction = scaled.flops_per_s / facts->peak_flops_per_s;
    }
    return scaled;
}

static int series_order(const hr_study_point *a, const hr_study_point *b)
{
    int order = strverscmp(a->group, b->group);
    return order ? order : HR_ORDER(a->size, b->size);
}

static int by_series(const void *left, const void *right)
{
    const hr_study_point *a = ((const hr_scaled *)left)->point;
    const hr_study_point *b = ((const hr_scaled *)right)->point;
    int order = series_order(a, b);
    order = order ? order : a->cores - b->cores;
    return order ? order : a->threads - b->threads;
}

/* Karp and Flatt's fraction, from a base of any number of cores: the s with which
 * s + (1 - s) / cores has the measured ratio. */
static double serial_fraction_of(double ratio, double base_cores, double cores)
{
    double divisor = 1 - 1 / cores - ratio * (1 - 1 / base_cores);
    return divisor > 0 ? (ratio / base_cores - 1 / cores) / divisor : NAN;
}

static void point_relate(hr_scaled *s, const hr_scaled *base, bool weak)
{
    double cores = s->point->cores, base_cores = base->point->cores, growth = cores / base_cores;
    double work = weak ? growth : 1;
    s->speedup = work * base->time_s / s->time_s;
    s->speedup_error =
        s == base ? NAN : s->speedup * hypot(s->error_s / s->time_s, base->error_s / base->time_s);
    s->efficiency = s->speedup / growth;
    s->overhead_s = cores * s->time_s - work * base_cores * base->time_s;
    if (growth > 1)
        s->serial_fraction = weak ? (growth - s->speedup) / (growth - 1)
                                  : serial_fraction_of(s->time_s / base->time_s, base_cores, cores);
    s->is_superlinear = s->efficiency > 1.02 + fmax(0, s->speedup_error / growth);
}

static double cost_s(const hr_scaled *s)
{
    return s->point->cores / s->speedup;
}

static void choices_make(hr_scaling_series *series, double least_efficiency)
{
    series->fastest = series->cheapest = series->economical = series->best.items[0];
    HR_EACH (each, series->best) {
        const hr_scaled *s = *each;
        if (s->speedup > series->fastest->speedup)
            series->fastest = s;
        if (cost_s(s) < cost_s(series->cheapest))
            series->cheapest = s;
        if (s->efficiency >= least_efficiency && s->speedup > series->economical->speedup)
            series->economical = s;
    }
}

static void laws_fit(hr_scaling_series *series, bool weak)
{
    hr_data data = {0};
    const hr_scaled *last = NULL;
    double along = 0, squares = 0;
    HR_EACH (each, series->best) {
        if ((*each)->point->oversubscribed)
            continue;
        last = *each;
        HR_PUSH(data, (hr_datum){1.0 / last->point->cores, last->time_s});
        double growth = (double)last->point->cores / series->best.items[0]->point->cores;
        along += (growth - 1) * (growth - last->speedup) / (growth * growth);
        squares += (growth - 1) * (growth - 1) / (growth * growth);
    }
    if (last && data.count > 1 && weak) {
        series->serial_fraction = fmin(1, fmax(0, along / squares));
    } else if (last && data.count > 1) {
        hr_straight line = hr_straight_fit(data, true);
        double cores = series->gustafson_cores = last->point->cores;
        series->serial_fraction = line.offset / (line.offset + line.slope);
        series->amdahl_limit = line.offset > 0 ? 1 / series->serial_fraction : NAN;
        series->gustafson_speedup = cores - (cores - 1) * series->serial_fraction;
    }
    free(data.items);
}

static void series_analyse(hr_scaling_series *series, const hr_scaling *scaling)
{
    bool weak = scaling->study->weak;
    series->serial_fraction = series->amdahl_limit = series->gustafson_speedup = NAN;
    series->best_cores = NAN;
    hr_scaled *end = series->points + series->count;
    for (hr_scaled *s = series->points; s < end; s++) {
        const hr_scaled **last =
            series->best.count ? &series->best.items[series->best.count - 1] : NULL;
        if (isnan(s->time_s))
            continue;
        if (!last || (*last)->point->cores < s->point->cores)
            HR_PUSH(series->best, s);
        else if (s->time_s < (*last)->time_s)
            *last = s;
    }
    if (!series->best.count)
        return;
    for (hr_scaled *s = series->points; s < end; s++)
        point_relate(s, series->best.items[0], weak);
    choices_make(series, scaling->options->least_efficiency);
    for (const hr_scaled **s = series->best.items; !weak && *s != series->fastest; s++)
        if (!series->as_fast && hr_scaled_verdict(*s, series->fastest) == HR_WITHIN_NOISE)
            series->as_fast = *s;
    laws_fit(series, weak);
    hr_scaling_explain(series, weak);
}

hr_scaling hr_scaling_create(const hr_study *study, const hr_scaling_options *options)
{
    hr_scaling scaling = {.study = study, .options = options};
    HR_RESERVE(scaling.points, study->points.count);
    HR_EACH (point, study->points)
        HR_PUSH(scaling.points, scaled_create(point, study->timer != NULL));
    HR_QSORT(scaling.points, by_series);
    HR_EACH (s, scaling.points) {
        if (!scaling.series.count || series_order(s[-1].point, s->point))
            HR_PUSH(scaling.series, (hr_scaling_series){.points = s});
        scaling.series.items[scaling.series.count - 1].count++;
    }
    HR_EACH (series, scaling.series)
        series_analyse(series, &scaling);
    hr_scaling_cases_match(&scaling);
    hr_scaling_forecast(&scaling);
    return scaling;
}

void hr_scaling_free(hr_scaling *scaling)
{
    HR_EACH (series, scaling->series) {
        free(series->best.items);
        free(series->hybrids.items);
        hr_scaling_model_free(&series->model);
    }
    HR_EACH (model, scaling->size_models)
        hr_scaling_model_free(model);
    free(scaling->points.items);
    free(scaling->series.items);
    free(scaling->size_models.items);
    free(scaling->joint.items);
    free(scaling->cases.items);
    *scaling = (hr_scaling){0};
}
