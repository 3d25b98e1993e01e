/* Tallies of routines. Each is kept, and serves every call with the same inputs. */
#include "estimate/cost/tally.h"

#include <math.h>
#include <stdlib.h>

enum { CALL_DEPTH_LIMIT = 1500, RECURSION_STEPS = 50000000, LOOP_STEPS = 60 };

/* Recursion that makes more is bounded by a safeguard, and really ends by its data. */
static const double absurd_references = 1e18;

static const uint32_t in_progress = HR_DICTIONARY_NEW - 1;

static uint32_t tally_find(hr_evaluator *self, const hr_routine_plan *plan, double *key,
                           double budget);

hr_evaluator hr_evaluator_create(hr_routine_plans *plans, const hr_cost_rates *rates, hr_cost *cost)
{
    return (hr_evaluator){
        plans, rates, cost,
        .values = hr_allocate(plans->all.terms.count, sizeof(struct hr_tally_cached)),
        .routines = hr_allocate(plans->count + 1, sizeof(struct hr_tally_routine))};
}

static void tally_free(hr_cost_tally *tally)
{
    free(tally->loops);
    free(tally->array_bytes);
    free(tally->calls.items);
}

void hr_evaluator_free(hr_evaluator *evaluator)
{
    HR_EACH (tally, evaluator->tallies)
        tally_free(tally);
    free(evaluator->tallies.items);
    hr_dictionary_free(&evaluator->known);
    free(evaluator->guessed.entries);
    free(evaluator->values);
    free(evaluator->routines);
}

static void site_guess(hr_tally_frame *frame, const hr_plan_site *site, hr_guess_kind kind,
                       double value, hr_formula formula)
{
    const char *name =
        site->name ? hr_name_text(frame->evaluator->plans->all.names, site->name) : NULL;
    hr_tally_frame_guess(
        frame, (hr_cost_guess){kind, .name = name, .line = site->statement->line, .value = value},
        site->statement->file, formula);
}

static void amount_add(hr_tally_frame *frame, uint32_t loop, uint32_t number, double weight)
{
    const hr_plan_site *site = &frame->plan->sites.items[number];
    double count = hr_tally_frame_value(frame, site->count),
           size = hr_tally_frame_value(frame, site->size);
    if (isnan(count))
        site_guess(frame, site, HR_GUESS_AMOUNT, count = HR_GUESSED_TRIPS, site->count);
    if (isnan(size))
        site_guess(frame, site, HR_GUESS_ITEM_SIZE, size = sizeof(double), site->size);
    frame->sites[number].amount += weight * fmax(count * size, 0);
    frame->loops[loop].own.of[site->work] += weight * fmax(count * size, 0);
}

/* Nothing after the call is done. The loops round it must be taken trip by trip, so if they were
 * not, all starts again. */
static void stop_in_call(hr_tally_frame *frame, uint32_t loop, const hr_plan_site *site,
                         double weight)
{
    hr_routine_plan *plan = &frame->evaluator->plans->plans[frame->plan->number];
    frame->has_stopped = frame->tally.stops = true;
    hr_cost_work *own = &frame->loops[loop].own;
    hr_cost_work_add(own, -weight, &site->work_after);
    uint32_t statement = (uint32_t)(site->statement - plan->routine->statements.items);
    HR_EACH (access, plan->accesses) {
        const hr_code_block *block = &plan->routine->blocks.items[access->block];
        if (block->first <= statement && access->statement > statement)
            own->of[HR_WORK_ARRAY_BYTES] -= weight * access->bytes;
    }
    for (; loop; loop = plan->loops.items[loop].parent) {
        hr_plan_loop *outer = &plan->loops.items[loop];
        frame->evaluator->must_restart |= !outer->is_irregular;
        outer->is_uneven = outer->is_irregular = true;
    }
}

static void call_add(hr_tally_frame *frame, uint32_t loop, uint32_t number, double weight,
                     double budget)
{
    hr_evaluator *evaluator = frame->evaluator;
    const hr_plan_site *site = &frame->plan->sites.items[number];
    const hr_routine_plan *callee = &evaluator->plans->plans[site->callee];
    double *key = hr_allocate(callee->inputs.count + 1, sizeof *key);
    for (size_t i = 0; i < callee->inputs.count; i++)
        key[1 + i] =
            i < site->bindings.count ? hr_tally_frame_value(frame, site->bindings.items[i]) : NAN;
    uint32_t found = tally_find(evaluator, callee, key, budget);
    free(key);
    if (found == HR_NONE)
        return;
    const hr_cost_tally *tally = &evaluator->tallies.items[found];
    if (tally->stops && !frame->is_doubtful)
        stop_in_call(frame, loop, site, weight);
    weight *= tally->repeats;
    hr_tally_sum *sum = &frame->tally.loops[loop].sum;
    hr_cost_work_add(&sum->work, weight, &tally->loops[0].sum.work);
    for (hr_limit limit = 0; limit < HR_LIMITS; limit++)
        sum->time_s[limit] += weight * tally->loops[0].sum.time_s[limit];
    for (hr_level level = 0; level < HR_LEVELS; level++)
        frame->loops[loop].traffic_bytes[level] += weight * tally->traffic_bytes[level];
    uint32_t *widest = &frame->sites[number].widest;
    if (!*widest || tally->loops[0].footprint_bytes >
                        evaluator->tallies.items[*widest - 1].loops[0].footprint_bytes)
        *widest = found + 1;
    size_t count = frame->tally.calls.count;
    if (count && frame->tally.calls.items[count - 1].tally == found)
        frame->tally.calls.items[count - 1].calls += weight;
    else
        HR_PUSH(frame->tally.calls, (hr_tally_call){found, weight});
}

static double block_run(hr_tally_frame *frame, const hr_plan_block *block, double weight,
                        double budget)
{
    double steps = 1;
    frame->runs[block - frame->plan->blocks] += weight;
    uint32_t end = block->first_site + block->site_count;
    for (uint32_t i = block->first_site; i < end && !frame->has_stopped; i++) {
        const hr_plan_site *site = &frame->plan->sites.items[i];
        if (site->callee != HR_NONE)
            steps +=
                fmax(frame->evaluator->routines[site->callee].steps,
                     LOOP_STEPS * (double)frame->evaluator->plans->plans[site->callee].loops.count);
        if (weight == 0)
            hr_tally_frame_value(frame, site->count);
        else if (site->callee != HR_NONE)
            call_add(frame, block->loop, i, weight, budget);
        else if (site->count)
            amount_add(frame, block->loop, i, weight);
        else
            site_guess(frame, site, site->guess,
                       site->guess == HR_GUESS_ITEM_SIZE ? sizeof(double) : NAN, site->test);
    }
    frame->tally.stops |= block->is_dead_end && weight > 0 && !frame->is_doubtful;
    return steps;
}

static void branch_guess(hr_tally_frame *frame, uint32_t block, hr_formula guard)
{
    const hr_code_routine *routine = frame->plan->routine;
    const hr_code_block *code = &routine->blocks.items[block];
    const hr_code_statement *first =
        code->count ? &routine->statements.items[code->first] : &(hr_code_statement){0};
    site_guess(frame, &(hr_plan_site){.statement = first}, HR_GUESS_BRANCH, NAN, guard);
}

double hr_tally_frame_body_run(hr_tally_frame *frame, uint32_t loop, size_t start, size_t end,
                               double weight, double budget)
{
    const hr_routine_plan *plan = frame->plan;
    double steps = 1;
    for (size_t i = start; i < end && !frame->evaluator->must_restart && !frame->has_stopped; i++) {
        uint32_t number = plan->loops.items[loop].blocks.items[i];
        const hr_plan_block *block = &plan->blocks[number];
        const hr_plan_loop *child = block->loop == loop ? NULL : &plan->loops.items[block->loop];
        if (!child && !block->has_work)
            continue;
        hr_formula guard = child ? child->guard : block->guard;
        double before = frame->evaluator->steps++, is_reached = hr_tally_frame_value(frame, guard);
        steps += frame->evaluator->steps - before;
        if (is_reached == 0)
            continue;
        if (isnan(is_reached) && weight != 0)
            branch_guess(frame, number, guard);
        steps += child ? hr_tally_frame_loop_run(frame, block->loop, weight, budget)
                       : block_run(frame, block, weight, budget);
    }
    return steps;
}

static hr_cost_tally tally_create(hr_evaluator *self, const hr_routine_plan *plan,
                                  const double *inputs, double budget)
{
    size_t loops = plan->loops.count;
    hr_tally_frame frame = {
        .evaluator = self,
        .plan = plan,
        .inputs = inputs,
        .moment = ++self->moment,
        .tally = {plan->number, 1, hr_allocate(loops, sizeof(hr_tally_loop)),
                  .array_bytes = hr_allocate(plan->arrays.count + 1, sizeof(double))},
        .loops = hr_allocate(loops, sizeof(hr_tally_frame_loop)),
        .runs = hr_allocate(plan->routine->blocks.count, sizeof(double)),
        .sites = hr_allocate(plan->sites.count + 1, sizeof(struct hr_tally_frame_site))};
    for (size_t i = 0; i < loops; i++)
        frame.loops[i].least = frame.loops[i].most = NAN;
    frame.tally.loops[0].entries = frame.tally.loops[0].trips = 1;
    struct hr_tally_routine *routine = &self->routines[plan->number];
    double before = self->steps;
    self->steps += LOOP_STEPS * (double)loops + (double)plan->accesses.count;
    self->moment++;
    if (plan->is_partial)
        hr_tally_frame_guess(&frame, (hr_cost_guess){HR_GUESS_UNFOLLOWED, .value = NAN}, 0, 0);
    hr_tally_frame_body_run(&frame, 0, 0, plan->loops.items[0].blocks.count, 1, budget);
    hr_tally_frame_finish(&frame);
    routine->steps = self->steps - before;
    if (routine->was_cut && !self->must_restart) {
        frame.tally.repeats = HR_GUESSED_TRIPS;
        hr_tally_frame_guess(&frame, (hr_cost_guess){HR_GUESS_RECURSION, .value = HR_GUESSED_TRIPS},
                             0, 0);
    }
    routine->was_cut = false;
    for (size_t i = 0; i < loops; i++)
        free(frame.loops[i].stepped);
    free(frame.loops);
    free(frame.runs);
    free(frame.sites);
    return frame.tally;
}

/* The key has room for the plan's number, and then its inputs. Returns HR_NONE where recursion is
 * cut. Recursion is followed until it shows that it has no end in sight; then all starts again. */
static uint32_t tally_find(hr_evaluator *self, const hr_routine_plan *plan, double *key,
                           double budget)
{
    struct hr_tally_routine *routine = &self->routines[plan->number];
    if (routine->active && routine->is_endless) {
        routine->was_cut = true;
        return HR_NONE;
    }
    key[0] = plan->number;
    for (size_t i = 1; i <= plan->inputs.count; i++)
        key[i] = isnan(key[i]) ? NAN : key[i] + 0.0;
    size_t key_bytes = (plan->inputs.count + 1) * sizeof *key;
    uint32_t known = *hr_dictionary_at(&self->known, key, key_bytes);
    if (known < in_progress)
        return known;
    bool is_too_long =
        self->depth > CALL_DEPTH_LIMIT ||
        self->steps - self->root_steps > fmin(RECURSION_STEPS, 20 * self->root_budget);
    if (routine->active && (known == in_progress || is_too_long)) {
        routine->is_endless = self->must_restart = true;
        return HR_NONE;
    }
    *hr_dictionary_at(&self->known, key, key_bytes) = in_progress;
    routine->active++;
    self->depth++;
    hr_cost_tally tally = tally_create(self, plan, key + 1, budget);
    self->depth--;
    routine->active--;
    if (routine->active && tally.loops[0].sum.work.of[HR_UNIT_MEMORY] > absurd_references)
        routine->is_endless = self->must_restart = true;
    known = self->must_restart ? HR_DICTIONARY_NEW : (uint32_t)self->tallies.count;
    *hr_dictionary_at(&self->known, key, key_bytes) = known;
    if (self->must_restart) {
        tally_free(&tally);
        return HR_NONE;
    }
    HR_PUSH(self->tallies, tally);
    return known;
}

/* The value that a global starts with holds if the program starts here, or nothing changes it. */
static double first_value(hr_routine_plans *plans, hr_formula input, bool is_main)
{
    hr_term term = hr_term_of(&plans->all, input);
    hr_term object = hr_term_of(&plans->all, term.op == HR_F_ENTRY ? term.a : 0);
    bool is_written = object.is_written || hr_term_of(&plans->all, object.whole).is_written;
    if (term.setting || term.is_pointer || object.op != HR_F_OBJECT || object.b ||
        (is_written && !is_main))
        return NAN;
    double value =
        HR_TABLE_AT(hr_code_symbol, plans->code->symbols, object.a, object.c)->first_value;
    return value != 0 ? value : NAN; /* a file that was not given may set one that starts as zero */
}

uint32_t hr_evaluator_root(hr_evaluator *evaluator, uint32_t number, bool is_main, double budget)
{
    const hr_routine_plan *plan = &evaluator->plans->plans[number];
    evaluator->plans->plans[number].is_partial |=
        is_main && evaluator->plans->code->has_constructors;
    double *key = hr_allocate(plan->inputs.count + 1, sizeof *key);
    for (size_t i = 0; i < plan->inputs.count; i++)
        key[1 + i] = first_value(evaluator->plans, plan->inputs.items[i], is_main);
    uint32_t found;
    do {
        evaluator->must_restart = false;
        evaluator->root_steps = evaluator->steps;
        evaluator->root_recurrence_trips = evaluator->recurrence_trips;
        evaluator->root_budget = budget;
        found = tally_find(evaluator, plan, key, budget);
    } while (evaluator->must_restart);
    free(key);
    return found;
}
