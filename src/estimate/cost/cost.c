/* From the roots of the calls down: tallies, weighted by how often each occurs. */
#include "estimate/cost/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The steps for summing uneven loops trip by trip: in all, and at least for each root. */
static const double whole_budget = 4e7, least_budget = 1e3;

typedef struct {
    double calls;
    bool is_unreached; /* no root reaches it, so it is tallied by itself */
    hr_tally_loop *loops;
    double *times_s; /* by loop, and then by machine */
} gathered;

typedef struct {
    hr_routine_plans plans;
    hr_cost_options options;
    hr_cost *cost;
    hr_indices roots;
    gathered *routines;
} job;

static const char *text_of(const job *self, hr_name name)
{
    return hr_name_text(&self->plans.code->names, name);
}

static bool is_main(const job *self, const hr_code_routine *routine)
{
    return !strcmp(text_of(self, routine->symbol), routine->is_fortran ? "MAIN__" : "main");
}

/* gfortran wraps the main program, and writes routines that copy and free derived types. */
static bool is_generated(const job *self, const hr_code_routine *routine)
{
    return routine->is_fortran && (!strcmp(text_of(self, routine->symbol), "main") ||
                                   !strncmp(text_of(self, routine->name), "__", 2));
}

static void uncalled_find(job *self)
{
    bool *is_called = hr_allocate(self->plans.count + 1, sizeof *is_called);
    for (size_t i = self->plans.order.count; i-- > 0;) {
        const hr_routine_plan *plan = &self->plans.plans[self->plans.order.items[i]];
        if (!is_called[plan->number] && !is_generated(self, plan->routine))
            HR_PUSH(self->roots, plan->number);
        HR_EACH (site, plan->sites)
            if (site->callee != HR_NONE)
                is_called[site->callee] = true;
    }
    free(is_called);
}

static bool roots_find(job *self, hr_error *error)
{
    const char *wanted = self->options.routine;
    for (uint32_t i = 0; i < self->plans.count; i++) {
        const hr_code_routine *routine = self->plans.plans[i].routine;
        const char *name = text_of(self, routine->name);
        if (wanted ? !(routine->is_fortran ? strcasecmp : strcmp)(name, wanted) ||
                         !strcmp(text_of(self, routine->symbol), wanted)
                   : is_main(self, routine))
            HR_PUSH(self->roots, i);
    }
    if (wanted && self->roots.count > 1)
        return hr_fail(
            error, "%zu routines are called %s; give only one's file, or its symbol, such as %s",
            self->roots.count, wanted,
            text_of(self, self->plans.plans[self->roots.items[1]].routine->symbol));
    if (wanted && !self->roots.count)
        return hr_fail(error,
                       "the sources have no routine %s; `headroom estimate --json` lists theirs",
                       wanted);
    if (!self->roots.count)
        uncalled_find(self);
    return true;
}

static double time_of(const hr_tally_sum *sum)
{
    double time_s = 0;
    for (hr_limit limit = 0; limit < HR_LIMITS; limit++)
        time_s += sum->time_s[limit];
    return time_s;
}

/* The first run gathers the counts; each gathers the times of one machine, if it has one. */
typedef struct {
    hr_evaluator evaluator;
    size_t machine;
    bool *is_covered;
} run;

static void tally_gather(job *self, const run *now, const hr_cost_tally *tally, double calls)
{
    gathered *routine = &self->routines[tally->plan];
    routine->calls += now->evaluator.cost ? calls : 0;
    for (size_t i = 0; i < self->plans.plans[tally->plan].loops.count; i++) {
        const hr_tally_loop *from = &tally->loops[i];
        hr_tally_loop *to = &routine->loops[i];
        if (now->evaluator.rates)
            routine->times_s[i * self->options.machine_count + now->machine] +=
                calls * time_of(&from->sum);
        if (!now->evaluator.cost)
            continue;
        to->entries += calls * from->entries;
        to->trips += calls * from->trips;
        to->is_guess |= from->is_guess;
        to->footprint_bytes += calls * from->entries * from->footprint_bytes;
        hr_cost_work_add(&to->sum.work, calls, &from->sum.work);
    }
}

/* Passes each root's one call down to the tallies of the routines that are not yet covered. */
static void roots_spread(job *self, run *now, const hr_indices *tallies, bool is_unreached)
{
    const hr_cost_tally *all = now->evaluator.tallies.items;
    double *calls = hr_allocate(now->evaluator.tallies.count + 1, sizeof *calls);
    HR_EACH (root, *tallies)
        calls[*root] += all[*root].repeats;
    for (size_t i = now->evaluator.tallies.count; i-- > 0;) {
        HR_EACH (call, all[i].calls)
            calls[call->tally] += calls[i] * call->calls;
        if (calls[i] > 0 && !now->is_covered[all[i].plan]) {
            self->routines[all[i].plan].is_unreached = is_unreached;
            tally_gather(self, now, &all[i], calls[i]);
        }
    }
    for (size_t i = 0; i < now->evaluator.tallies.count; i++)
        now->is_covered[all[i].plan] |= calls[i] > 0;
    free(calls);
}

static void unreached_tally(job *self, run *now)
{
    bool *is_tallied = hr_allocate(self->plans.count + 1, sizeof *is_tallied);
    memcpy(is_tallied, now->is_covered, self->plans.count * sizeof *is_tallied);
    hr_indices tallies = {0};
    for (size_t i = self->plans.order.count; i-- > 0;) {
        uint32_t plan = self->plans.order.items[i];
        if (is_tallied[plan] || is_generated(self, self->plans.plans[plan].routine))
            continue;
        double budget = fmax(least_budget, whole_budget / 10 / (double)self->plans.count);
        HR_PUSH(tallies, hr_evaluator_root(&now->evaluator, plan, false, budget));
        HR_EACH (call, now->evaluator.tallies.items[tallies.items[tallies.count - 1]].calls)
            is_tallied[now->evaluator.tallies.items[call->tally].plan] = true;
    }
    roots_spread(self, now, &tallies, true);
    free(tallies.items);
    free(is_tallied);
}

static void machine_run(job *self, size_t machine, bool is_first)
{
    hr_cost *cost = self->cost;
    hr_cost_machine *timed = machine < cost->machines.count ? &cost->machines.items[machine] : NULL;
    hr_cost_rates rates =
        timed ? hr_cost_rates_of(timed->machine, self->options.width) : (hr_cost_rates){0};
    run now = {hr_evaluator_create(&self->plans, timed ? &rates : NULL, is_first ? cost : NULL),
               machine, hr_allocate(self->plans.count + 1, sizeof(bool))};
    now.evaluator.is_covered = now.is_covered;
    hr_indices tallies = {0};
    HR_EACH (root, self->roots) {
        double budget = fmax(least_budget, whole_budget / pow((double)self->roots.count, 1.5));
        uint32_t found = hr_evaluator_root(&now.evaluator, *root,
                                           is_main(self, self->plans.plans[*root].routine), budget);
        const hr_cost_tally *tally = &now.evaluator.tallies.items[found];
        HR_PUSH(tallies, found);
        if (is_first)
            hr_cost_work_add(&cost->total, tally->repeats, &tally->loops[0].sum.work);
        for (hr_limit limit = 0; timed && limit < HR_LIMITS; limit++)
            timed->parts_s[limit] += tally->repeats * tally->loops[0].sum.time_s[limit];
    }
    roots_spread(self, &now, &tallies, false);
    if (!self->options.routine)
        unreached_tally(self, &now);
    hr_evaluator_free(&now.evaluator);
    free(now.is_covered);
    free(tallies.items);
}

/* Weights that are not whole numbers leave their rounding on sums that are. */
static double tidy(double value)
{
    return fabs(value - round(value)) <= 1e-11 * value ? round(value) : value;
}

static hr_cost_figures figures_create(const job *self, const gathered *routine, uint32_t number)
{
    const hr_tally_loop *loop = &routine->loops[number];
    double entries = loop->entries > 0 ? loop->entries : 1;
    hr_cost_figures figures = {.footprint_bytes = round(loop->footprint_bytes / entries),
                               .times_s =
                                   hr_allocate(self->options.machine_count + 1, sizeof(double))};
    for (int i = 0; i < HR_WORKS; i++)
        figures.work.of[i] = tidy(loop->sum.work.of[i] / entries);
    for (size_t i = 0; i < self->options.machine_count; i++) {
        const hr_cost_machine *timed = &self->cost->machines.items[i];
        double overlapped_s = routine->times_s[number * self->options.machine_count + i] / entries;
        figures.times_s[i] = timed->timing == HR_TIMING_OVERLAP ? overlapped_s : NAN;
        if (timed->timing == HR_TIMING_SUM)
            figures.times_s[i] = hr_cost_sum_s(timed->machine, &figures.work, NULL);
    }
    return figures;
}

static char *formula_create(job *self, const hr_plan_loop *loop)
{
    hr_formulas *all = &self->plans.all;
    if (loop->tests.count != 1)
        return NULL;
    hr_formula trips = loop->tests.items[0];
    while (hr_term_of(all, trips).op == HR_F_PROVIDED)
        trips = hr_term_of(all, trips).a;
    hr_term term = hr_term_of(all, trips);
    trips = term.op == HR_F_PASSES && hr_formula_value(all, term.b) == -1 ? term.a : trips;
    return hr_formula_text(all, hr_formula_sum(all, loop->tests_first ? 0 : 1, all->one, trips));
}

static bool is_driver(const job *self, const hr_routine_plan *plan, uint32_t loop)
{
    HR_EACH (reference, plan->loops.items[loop].references) {
        const hr_plan_access *access = &plan->accesses.items[reference->access];
        if (access->array != HR_NONE &&
            self->plans.plans[plan->sites.items[access->site].callee].loops.count > 1)
            return true;
    }
    return false;
}

static void loops_list(job *self, const hr_routine_plan *plan, uint32_t outer,
                       hr_cost_routine *routine)
{
    const gathered *own = &self->routines[plan->number];
    HR_EACH (block, plan->loops.items[outer].blocks) {
        uint32_t number = plan->blocks[*block].loop;
        const hr_plan_loop *loop = &plan->loops.items[number];
        if (number == outer || loop->guard == self->plans.all.zero)
            continue;
        const hr_tally_loop *tally = &own->loops[number];
        HR_PUSH(routine->loops, (hr_cost_loop){.file = text_of(self, loop->file),
                                               .line = loop->line,
                                               .depth = (int)loop->depth,
                                               .entries = tidy(tally->entries / own->calls),
                                               .trips = tidy(tally->trips / tally->entries),
                                               .is_guess = tally->is_guess,
                                               .formula = formula_create(self, loop),
                                               .figures = figures_create(self, own, number),
                                               .is_driver = is_driver(self, plan, number)});
        loops_list(self, plan, number, routine);
    }
}

static void routines_list(job *self)
{
    hr_cost *cost = self->cost;
    size_t *places = hr_allocate(self->plans.count + 1, sizeof *places); /* plus 1 */
    for (uint32_t i = 0; i < self->plans.count; i++) {
        const hr_code_routine *code = self->plans.plans[i].routine;
        const gathered *own = &self->routines[i];
        if (!(own->calls > 0))
            continue;
        hr_cost_routine routine = {text_of(self, code->name), text_of(self, code->file), code->line,
                                   .calls = own->is_unreached ? 0 : tidy(own->calls),
                                   figures_create(self, own, 0)};
        loops_list(self, &self->plans.plans[i], 0, &routine);
        HR_PUSH(cost->routines, routine);
        places[i] = cost->routines.count;
    }
    HR_EACH (root, self->roots)
        if (places[*root])
            cost->routines.items[places[*root] - 1].is_root = true;
    size_t kept = 0;
    HR_EACH (guess, cost->guesses) {
        if (places[guess->routine]) {
            guess->routine = places[guess->routine] - 1;
            cost->guesses.items[kept++] = *guess;
        } else {
            free(guess->open.items);
        }
    }
    cost->guesses.count = kept;
    free(places);
}

static void machines_time(job *self)
{
    hr_cost *cost = self->cost;
    bool is_first = true;
    for (size_t i = 0; i < self->options.machine_count; i++) {
        const hr_machine *machine = &self->options.machines[i];
        HR_PUSH(cost->machines, (hr_cost_machine){machine, .timing = hr_machine_timing(machine)});
    }
    for (size_t i = 0; i <= cost->machines.count; i++)
        if (i == cost->machines.count ? is_first
                                      : cost->machines.items[i].timing == HR_TIMING_OVERLAP) {
            machine_run(self, i, is_first);
            is_first = false;
        }
    for (int i = 0; i < HR_WORKS; i++)
        cost->total.of[i] = tidy(cost->total.of[i]);
    HR_EACH (timed, cost->machines) {
        if (timed->timing == HR_TIMING_SUM)
            hr_cost_sum_s(timed->machine, &cost->total, timed->parts_s);
        timed->time_s = timed->timing ? 0 : NAN;
        for (hr_unit unit = 0; unit < HR_UNITS; unit++) {
            timed->time_s += timed->parts_s[unit];
            timed->is_missing[unit] =
                cost->total.of[unit] > 0 && hr_cost_lacks(timed->machine, unit);
        }
    }
}

bool hr_cost_find(hr_code *code, hr_cost_options options, hr_cost *cost, hr_error *error)
{
    *cost = (hr_cost){0};
    job self = {.options = options,
                .cost = cost,
                .routines = hr_allocate(code->routines.count + 1, sizeof(gathered))};
    bool ok = hr_plans_create(code, options, &self.plans, error) && roots_find(&self, error);
    for (size_t i = 0; ok && i < self.plans.count; i++) {
        size_t loops = self.plans.plans[i].loops.count;
        self.routines[i].loops = hr_allocate(loops, sizeof(hr_tally_loop));
        self.routines[i].times_s = hr_allocate(loops * options.machine_count + 1, sizeof(double));
    }
    if (ok) {
        machines_time(&self);
        routines_list(&self);
    }
    for (size_t i = 0; i < self.plans.count; i++) {
        free(self.routines[i].loops);
        free(self.routines[i].times_s);
    }
    free(self.routines);
    free(self.roots.items);
    hr_plans_free(&self.plans);
    return ok;
}
