/* The sum over a loop's trips. If they all cost the same, one stands for all. If their cost is a
 * polynomial in the index, as in a triangular nest, six give the exact sum. Otherwise each is
 * taken, or as many as the budget allows. */
#include "estimate/cost/tally.h"

#include <math.h>

enum { NODES = HR_POLYNOMIAL_NODES, FOLLOWED_TRIPS = 1 << 16, LEAST_SAMPLES = 64 };

typedef struct {
    hr_tally_frame *frame;
    uint32_t number;
    const hr_plan_loop *loop;
    double passes;     /* its full trips */
    hr_plan_exit exit; /* of the trip after those, which is empty if they are guessed */
    double weight, budget;
} entry;

static void guess_list(const entry *self, hr_guess_kind kind, double value, hr_formula formula)
{
    const hr_names *names = self->frame->evaluator->plans->all.names;
    const char *array =
        kind == HR_GUESS_EXTENT ? hr_name_text(names, self->loop->extent_name) : NULL;
    if (self->weight != 0)
        hr_tally_frame_guess(
            self->frame,
            (hr_cost_guess){kind, .name = array, .line = self->loop->line, .value = value},
            self->loop->file, formula);
}

/* Follows the conditions from trip to trip. `*is_open` is set if one of them has no value. */
static double conditions_follow(const entry *self, double passes, bool *is_open)
{
    const hr_formulas *all = &self->frame->evaluator->plans->all;
    double most = fmin(fmin(passes, FOLLOWED_TRIPS), fmax(self->budget, LEAST_SAMPLES));
    for (int trip = 0; trip < most; trip++) {
        hr_tally_frame_seek(self->frame, self->number, trip);
        bool may_change = false;
        HR_EACH (condition, self->loop->conditions) {
            double holds = hr_tally_frame_value(self->frame, *condition);
            if (holds == 0)
                return trip;
            *is_open |= isnan(holds);
            may_change |= !isnan(holds) && hr_term_of(all, *condition).loops >> self->loop->depth;
        }
        if (!may_change)
            return passes;
    }
    *is_open |= !(passes <= most);
    return passes;
}

static hr_plan_exit exit_find(const entry *self)
{
    const hr_plan_loop *loop = self->loop;
    if (loop->exits.count > 1)
        hr_tally_frame_seek(self->frame, self->number, self->passes);
    for (size_t i = 0; i + 1 < loop->exits.count; i++) {
        double holds = hr_tally_frame_value(self->frame, loop->exits.items[i].condition);
        if (holds == 1)
            return loop->exits.items[i];
        if (isnan(holds))
            guess_list(self, HR_GUESS_EXIT, NAN, 0);
    }
    return loop->exits.items[loop->exits.count - 1];
}

/* What the user sets for a loop is a mean, so it stays a guess. */
static void trips_guess(entry *self)
{
    hr_tally_frame *frame = self->frame;
    const hr_plan_loop *loop = self->loop;
    double extent = loop->is_counting ? hr_tally_frame_value(frame, loop->extent) : NAN;
    hr_guess_kind kind = extent > 1 ? HR_GUESS_EXTENT : HR_GUESS_TRIPS;
    self->passes = extent > 1 ? extent : HR_GUESSED_TRIPS;
    if (loop->setting) {
        hr_source_setting *setting = &frame->evaluator->plans->all.settings[loop->setting - 1];
        setting->is_used = true;
        self->passes = setting->values[0];
        kind = HR_GUESS_MEAN;
    }
    self->exit = (hr_plan_exit){.is_before_work = true};
    frame->tally.loops[self->number].is_guess |= self->weight > 0;
    const hr_formula_list *unknown = loop->tests.count ? &loop->tests : &loop->conditions;
    guess_list(self, kind, self->passes, unknown->count ? unknown->items[0] : 0);
}

static void trips_find(entry *self)
{
    hr_tally_frame *frame = self->frame;
    const hr_plan_loop *loop = self->loop;
    double passes = NAN;
    bool is_open = loop->may_leave_early;
    HR_EACH (test, loop->tests) {
        double count = hr_tally_frame_value(frame, *test);
        is_open |= isnan(count);
        passes = fmin(passes, count);
    }
    if (loop->conditions.count)
        passes = conditions_follow(self, passes, &is_open);
    if (passes < HR_NEVER && loop->exits.count) {
        self->passes = passes;
        self->exit = exit_find(self);
        if (is_open)
            guess_list(self, HR_GUESS_EXIT, NAN, 0);
        return;
    }
    trips_guess(self);
}

static double trip_run(const entry *self, double trip, double trips, double budget)
{
    hr_tally_frame_seek(self->frame, self->number, trip);
    return hr_tally_frame_body_run(self->frame, self->number, 0, self->loop->blocks.count,
                                   self->weight * trips, budget);
}

/* The sum of x^power over x = 0, 1/n, ..., 1, by the formula of Euler and Maclaurin. */
static double powers_sum(int power, double n)
{
    double ends = power ? 0.5 : 1, slope = power > 1 ? power : 0;
    double third = power > 3 ? power * (power - 1) * (power - 2) : 0;
    return n / (power + 1) + ends + slope / (12 * n) - third / (720 * n * n * n);
}

/* Each node stands for the sum of its Lagrange polynomial over all the trips. */
static void polynomial_run(const entry *self)
{
    double n = self->passes - 1, nodes[NODES];
    for (int i = 0; i < NODES; i++)
        nodes[i] = round(n * i / (NODES - 1));
    for (int i = 0; i < NODES; i++) {
        double coefficients[NODES] = {1}, trips = 0;
        for (int j = 0; j < NODES; j++)
            for (int power = NODES - 1; j != i && power >= 0; power--)
                coefficients[power] =
                    ((power ? coefficients[power - 1] * n : 0) - coefficients[power] * nodes[j]) /
                    (nodes[i] - nodes[j]);
        for (int power = 0; power < NODES; power++)
            trips += coefficients[power] * powers_sum(power, n);
        trip_run(self, nodes[i], trips, self->budget / NODES);
    }
}

/* One from each equal stretch, at places that no period in the trips keeps step with. */
static void samples_run(const entry *self, double count)
{
    const double golden = 0.6180339887498949;
    hr_tally_frame *frame = self->frame;
    double stretch = self->passes / count;
    for (int i = 0; i < count && !frame->evaluator->must_restart && !frame->has_stopped; i++) {
        trip_run(self, floor((i + fmod(0.5 + i * golden, 1)) * stretch), stretch,
                 self->budget / count);
        if (frame->has_stopped)
            frame->tally.loops[self->number].trips -= self->weight * stretch * (count - i - 1);
    }
    if (count < floor(self->passes))
        guess_list(self, HR_GUESS_SAMPLE, count, 0);
}

static double full_trips_run(const entry *self)
{
    hr_tally_frame *frame = self->frame;
    if (self->passes <= 1) /* with none, exploring may still show where an outer loop clips */
        return self->passes > 0 || self->weight == 0 ? trip_run(self, 0, self->passes, self->budget)
                                                     : 0;
    bool was_clipped = frame->is_clipped;
    frame->is_clipped = false;
    double steps = trip_run(self, 0, 0, self->budget / 2);
    if (self->budget > 2)
        steps = fmax(steps, trip_run(self, self->passes - 1, 0, self->budget / 2));
    bool is_polynomial = !self->loop->is_irregular && !frame->is_clipped &&
                         self->passes > 2 * NODES && self->budget >= NODES;
    frame->is_clipped |= was_clipped;
    double affordable = fmax(self->budget / steps, fmin(LEAST_SAMPLES, cbrt(self->budget) / 2));
    if (self->weight != 0 && is_polynomial)
        polynomial_run(self);
    else if (self->weight != 0)
        samples_run(self, floor(fmin(self->passes, fmax(affordable, 1))));
    return steps * (is_polynomial ? NODES : self->passes);
}

static double uneven_run(const entry *self)
{
    entry half = *self;
    half.budget /= self->exit.is_before_work ? 1 : 2;
    double steps = full_trips_run(&half);
    hr_tally_frame_seek(self->frame, self->number, self->passes);
    return steps + hr_tally_frame_body_run(self->frame, self->number, 0, self->exit.end,
                                           self->weight, half.budget);
}

static double even_run(const entry *self)
{
    hr_tally_frame_seek(self->frame, self->number, 0);
    double steps = hr_tally_frame_body_run(self->frame, self->number, 0, self->exit.end,
                                           self->weight * (self->passes + 1), self->budget);
    if (self->passes == 0 && self->weight != 0)
        return steps;
    return steps + hr_tally_frame_body_run(self->frame, self->number, self->exit.end,
                                           self->loop->blocks.count, self->weight * self->passes,
                                           self->budget);
}

double hr_tally_frame_loop_run(hr_tally_frame *frame, uint32_t number, double weight, double budget)
{
    const hr_formulas *all = &frame->evaluator->plans->all;
    entry self = {frame, number, &frame->plan->loops.items[number], .weight = weight,
                  .budget = budget};
    trips_find(&self);
    double trips = self.exit.is_before_work ? self.passes : self.passes + 1;
    frame->tally.loops[number].entries += weight;
    frame->tally.loops[number].trips += weight * trips;
    hr_tally_frame_loop *state = &frame->loops[number];
    if (self.loop->moved_by && trips > 0) {
        hr_term index = hr_term_of(all, self.loop->index);
        double first =
            hr_tally_frame_value(frame, index.first) / hr_tally_frame_value(frame, index.step);
        state->least = fmin(state->least, first);
        state->most = fmax(state->most, first + trips - 1);
    }
    state->most_trips = fmax(state->most_trips, trips);
    return self.loop->is_uneven ? uneven_run(&self) : even_run(&self);
}
