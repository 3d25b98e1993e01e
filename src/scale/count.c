/* Time against size, from counts. Instructions have no noise, so a few small runs tell n from
 * n log n, and show a quadratic function long before its time does. Samples give each function's
 * seconds an instruction, and the bare runs' times then settle just an offset and a factor. */
#include "scale/parts.h"

#include <stdlib.h>

enum { MOST_FITTED = 60 };

/* A function with few samples costs about the average: this much time's worth of it is mixed in. */
static const double PRIOR_S = 0.004;

/* A curve that misses exact counts by more than this has not found their law. */
static const double IRREGULAR = 0.02;

typedef struct {
    const hr_machine *machine;
    const hr_study_facts *last;
    hr_scaling_model *model;
    hr_data work;       /* of all the code, at each size, in seconds */
    hr_fit rest;        /* the seconds of the code that has no model of its own */
    double rest_factor; /* where that is small and irregular, its share beside the others; or NAN */
    hr_fit faults, memory;
    double fault_s;
    hr_straight line; /* from work to time */
} counting;

static hr_data data_create(const hr_scaling_model *model)
{
    size_t count = model->points.count;
    hr_data data = {hr_allocate(count, sizeof *data.items), count, count};
    for (size_t i = 0; i < count; i++)
        data.items[i].x = model->points.items[i]->point->size;
    return data;
}

static const hr_study_facts *facts_at(const counting *c, size_t index)
{
    return c->model->points.items[index]->point->facts;
}

/* Counts that are too irregular for an exact curve get the smoother kind that times get. */
static hr_fit lenient_fit(hr_data data)
{
    hr_fit fit = hr_fit_create(data, HR_FIT_COUNT);
    if (!fit.declined && fit.error < 0.002)
        return fit;
    hr_fit_free(&fit);
    return hr_fit_create(data, HR_FIT_SIZE);
}

static void functions_count(counting *c)
{
    double instructions = 0, time_s = 0;
    HR_EACH (function, c->last->functions) {
        instructions += function->instructions;
        time_s += function->instructions > 0 ? function->time_s : 0;
    }
    double cores = c->model->points.items[0]->point->cores, usual_s = time_s / instructions;
    hr_data counts = data_create(c->model), rest = data_create(c->model);
    HR_EACH (function, c->last->functions) {
        double threads = function->time_s > PRIOR_S ? function->time_s / function->wall_s : cores;
        double each_s =
            (function->time_s + PRIOR_S) / (function->instructions + PRIOR_S / usual_s) / threads;
        for (size_t i = 0; i < counts.count; i++) {
            const hr_study_function *there = hr_study_function_find(facts_at(c, i), function);
            counts.items[i].y = there ? there->instructions : 0;
            c->work.items[i].y += each_s * counts.items[i].y;
        }
        double last_s = each_s * function->instructions;
        double share = last_s * threads / time_s;
        bool is_fitted = c->model->functions.count < MOST_FITTED && share > 5e-4;
        hr_fit fit = is_fitted ? lenient_fit(counts) : (hr_fit){.declined = ""};
        bool is_kept = !fit.declined && (fit.error < IRREGULAR || share > 0.2);
        if (is_kept)
            HR_PUSH(c->model->functions, (hr_function_model){.function = function,
                                                             .fit = fit,
                                                             .instruction_s = each_s,
                                                             .last_s = last_s,
                                                             .final_s = NAN});
        else
            hr_fit_free(&fit);
        for (size_t i = 0; !is_kept && i < counts.count; i++)
            rest.items[i].y += each_s * counts.items[i].y;
    }
    c->rest = lenient_fit(rest);
    double rest_s = rest.items[rest.count - 1].y, own_s = c->work.items[rest.count - 1].y - rest_s;
    c->rest_factor = !(c->rest.error < IRREGULAR) && rest_s < 0.5 * own_s ? rest_s / own_s : NAN;
    free(counts.items);
    free(rest.items);
}

/* The kernel's time goes with the page faults. */
static void memory_count(counting *c)
{
    hr_data faults = data_create(c->model), memory = data_create(c->model);
    for (size_t i = 0; i < faults.count; i++) {
        faults.items[i].y = fmax(0, facts_at(c, i)->page_faults);
        memory.items[i].y = c->model->points.items[i]->point->memory_bytes;
    }
    c->faults = hr_fit_create(faults, HR_FIT_SIZE);
    c->memory = hr_fit_create(memory, HR_FIT_SIZE);
    if (!c->faults.declined && c->last->page_faults > 0)
        c->fault_s =
            c->last->kernel_s / c->last->page_faults / c->model->points.items[0]->point->cores;
    for (size_t i = 0; i < faults.count; i++)
        c->work.items[i].y += c->fault_s * faults.items[i].y;
    free(faults.items);
    free(memory.items);
}

/* The part of a process's memory that grows with the size. */
static double footprint_bytes(const counting *c, double size)
{
    const hr_curve *curve = &c->memory.curve;
    bool has_constant = curve->terms[0].power == 0 && !curve->terms[0].logs;
    return c->memory.declined
               ? NAN
               : hr_curve_at(curve, size) - (has_constant ? curve->coefficients[0] : 0);
}

static hr_level level_of(const counting *c, double process_bytes)
{
    const hr_study_point *point = c->model->points.items[0]->point;
    double holds[HR_LEVEL_MEMORY], bytes = process_bytes / point->threads;
    hr_machine_cache_bytes(c->machine, c->last->host_cores, holds);
    holds[HR_LEVEL_L3] *= 0.75 / c->last->host_cores; /* it starts to miss well before it is full */
    if (!(bytes > 0 && holds[HR_LEVEL_L3] > 0))
        return HR_LEVELS;
    hr_level level = HR_LEVEL_L2; /* pages are too coarse to tell L1 from it */
    while (level < HR_LEVEL_MEMORY && bytes > holds[level])
        level++;
    return level;
}

static double load_bytes_per_s(const counting *c, hr_level level)
{
    int cores = c->last->host_cores;
    double rate = hr_machine_kernel_bandwidth(c->machine, level, HR_STREAM_LOAD, cores);
    return (isnan(rate) ? hr_machine_bandwidth(c->machine, level, cores) : rate) / cores;
}

/* The factor on a function's time when what it gets from one level must come from a lower one. The
 * new loading adds to its time, or at best hides behind its computing. The old loading comes off as
 * far as it showed: wholly at the roof, and hardly far below it. The estimate lies midway where
 * that is all that is known: for scattered loads, of which some overlap, and for a function that
 * ran too briefly to be simulated, whose every access may miss, unless its data had left the cache
 * already.
 */
static hr_fit_range slowing(const counting *c, const hr_study_function *function,
                            const hr_forecast *at)
{
    hr_level from = at->from, to = at->to;
    if (to <= from || to == HR_LEVELS || !(function->time_s > PRIOR_S))
        return (hr_fit_range){1, 1, 1};
    bool is_simulated = !isnan(function->bytes[from]);
    double bare_s = function->time_s * c->line.slope;
    double bytes_per_s = function->bytes[is_simulated ? from : HR_LEVEL_L1] / bare_s;
    double before = fmin(1, bytes_per_s / load_bytes_per_s(c, from));
    double after = bytes_per_s / load_bytes_per_s(c, to),
           streaming = fmax(0, after - before * before);
    if (!is_simulated) {
        bool had_left = level_of(c, footprint_bytes(c, c->model->fit.most_x)) == to;
        return (hr_fit_range){had_left ? 1 : 1 + streaming / 2, 1, 1 + streaming};
    }
    bool is_far_out = level_of(c, at->footprint_bytes / 2) == to;
    if (!function->is_indirect)
        return (hr_fit_range){1 + streaming, is_far_out ? fmax(1, after) : 1, 1 + 1.5 * streaming};
    const double *latency_s = c->machine->latency_s;
    double waiting = fmin(1, bytes_per_s / 64 * latency_s[from]);
    double worst = fmax(1.5 * streaming, fmin(2, waiting * (latency_s[to] / latency_s[from] - 1)));
    return (hr_fit_range){1 + (streaming + worst) / 2, 1, 1 + worst};
}

static void range_add(hr_fit_range *sum, hr_fit_range count, double each_s, hr_fit_range factor)
{
    sum->value += each_s * fmax(0, count.value) * factor.value;
    sum->low += each_s * fmax(0, count.low) * factor.low;
    sum->high += each_s * fmax(0, count.high) * factor.high;
}

/* It leaves each function's own part in final_s. */
static hr_forecast forecast_at(const counting *c, hr_forecast forecast)
{
    const hr_fit_range same = {1, 1, 1};
    double size = forecast.x, last_size = c->model->fit.most_x;
    forecast.footprint_bytes = footprint_bytes(c, size);
    forecast.to = level_of(c, forecast.footprint_bytes);
    /* A cache that is a little too small still serves most of the loads. */
    double last_bytes = footprint_bytes(c, last_size);
    forecast.from =
        level_of(c, forecast.footprint_bytes > 2 * last_bytes ? last_bytes / 2 : last_bytes);
    hr_fit_range work = {0};
    HR_EACH (f, c->model->functions) {
        double before_s = work.value;
        range_add(&work, hr_fit_at(&f->fit, size), f->instruction_s,
                  slowing(c, f->function, &forecast));
        f->final_s = c->line.slope * (work.value - before_s);
    }
    if (isnan(c->rest_factor))
        range_add(&work, hr_fit_at(&c->rest, size), 1, same);
    else
        range_add(&work, work, c->rest_factor, (hr_fit_range){1, 0.5, 2});
    range_add(&work, hr_fit_at(&c->faults, size), c->fault_s, same);
    double last_s = c->model->points.items[c->model->points.count - 1]->time_s;
    double error = 2 * c->line.error * last_s / fmax(last_s - c->line.offset, 0.1 * last_s);
    double factor = 1 + hypot(error, HR_FIT_DRIFT * fmax(1, log2(size / last_size)));
    forecast.time_s = (hr_fit_range){c->line.offset + c->line.slope * work.value,
                                     c->line.offset + c->line.slope * work.low / factor,
                                     c->line.offset + c->line.slope * work.high * factor};
    forecast.declined = NULL;
    return forecast;
}

/* Counts do not serve a program that mostly sleeps, or waits for files or for other ranks. */
static bool line_fit(counting *c)
{
    hr_data data = {0};
    for (size_t i = 0; i < c->work.count; i++)
        HR_PUSH(data, (hr_datum){c->work.items[i].y, c->model->points.items[i]->time_s});
    c->line = hr_straight_fit(data, false);
    free(data.items);
    double direct = c->model->fit.declined ? 0.1 : c->model->fit.error;
    return (!c->rest.declined || !isnan(c->rest_factor)) && c->line.slope > 0.33 &&
           c->line.slope < 3 && c->line.error < fmin(0.25, 0.08 + 2 * direct);
}

/* A program that computes for a fair share of its time, yet whose times outgrow its counts, has
 * changed its ways within the sizes, as by starting to use files. No curve says how that goes on.
 */
static const char *decline_reason(const counting *c)
{
    size_t last = c->work.count - 1;
    const hr_datum *work = c->work.items;
    double first_s = c->model->points.items[0]->time_s,
           last_s = c->model->points.items[last]->time_s;
    bool outgrows = work[0].y > 0.3 * first_s && last_s / first_s > 1.5 * work[last].y / work[0].y;
    return outgrows ? "its time grows much faster than its instructions, so its behaviour changes "
                      "within these sizes"
                    : NULL;
}

void hr_scaling_count(hr_scaling_model *model, const hr_machine *machine)
{
    HR_EACH (s, model->points)
        if (!(*s)->point->facts || !(*s)->point->facts->is_counted)
            return;
    counting c = {.machine = machine,
                  .last = model->points.items[model->points.count - 1]->point->facts,
                  .model = model,
                  .work = data_create(model)};
    functions_count(&c);
    memory_count(&c);
    model->by_counts = line_fit(&c);
    const char *reason = model->by_counts ? NULL : decline_reason(&c);
    for (int step = 0; model->by_counts && step < HR_PATH_STEPS; step++) {
        hr_forecast on_path = forecast_at(&c, (hr_forecast){.x = hr_scaling_path_x(model, step)});
        HR_PUSH(model->path, (hr_datum){on_path.x, on_path.time_s.value});
    }
    HR_EACH (forecast, model->forecasts) {
        hr_forecast counted = forecast_at(&c, *forecast);
        if (!model->by_counts) { /* the warning of a cache still holds */
            counted.time_s = forecast->time_s;
            counted.declined = reason ? reason : forecast->declined;
        }
        *forecast = counted;
    }
    HR_EACH (f, model->functions) {
        f->last_s *= c.line.slope;
        f->instruction_s *= c.line.slope;
        if (!model->by_counts)
            hr_fit_free(&f->fit);
    }
    if (!model->by_counts)
        model->functions.count = 0;
    model->counts_error = model->by_counts ? c.line.error : NAN;
    hr_fit_free(&c.rest);
    hr_fit_free(&c.faults);
    hr_fit_free(&c.memory);
    free(c.work.items);
}

double hr_scaling_path_x(const hr_scaling_model *model, int step)
{
    double most_x = model->fit.most_x;
    HR_EACH (forecast, model->forecasts)
        most_x = fmax(most_x, forecast->x);
    most_x = fmin(most_x, HR_FURTHEST * model->fit.most_x);
    return model->fit.least_x * pow(most_x / model->fit.least_x, step / (HR_PATH_STEPS - 1.0));
}
