/* The values of formulas at one trip of each enclosing loop. NAN is unknown. */
#include "estimate/cost/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STEPPING_LIMIT = 1 << 16, RECURRENCE_LIMIT = 1 << 22, OPEN_LIMIT = 4, OPEN_EFFORT = 400 };

#define TERM(formula) (frame->evaluator->plans->all.terms.items[formula])

static double carried_value(hr_tally_frame *frame, hr_formula formula)
{
    const hr_term *term = &TERM(formula);
    if (term->a != frame->plan->number)
        return NAN;
    const hr_tally_frame_loop *loop = &frame->loops[term->b];
    if (loop->trip == 0 || term->step)
        return hr_tally_frame_value(frame, term->first) +
               (loop->trip == 0 ? 0 : loop->trip * hr_tally_frame_value(frame, term->step));
    const hr_formula_list *stepped = &frame->plan->loops.items[term->b].stepped;
    for (size_t i = 0; i < stepped->count; i++)
        if (stepped->items[i] == formula)
            return loop->stepped[i];
    return NAN;
}

static double input_value(hr_tally_frame *frame, hr_formula formula)
{
    uint32_t number =
        HR_TABLE_AT(hr_plan_entry, frame->evaluator->plans->needed, frame->plan->number, formula)
            ->number;
    return number && number != HR_NONE ? frame->inputs[number - 1] : NAN;
}

static double selection(hr_tally_frame *frame, const hr_term *term)
{
    double condition = hr_tally_frame_value(frame, term->a);
    if (!isnan(condition))
        return hr_tally_frame_value(frame, condition != 0 ? term->b : term->c);
    double value = hr_tally_frame_value(frame, term->b);
    return !isnan(value) && value == hr_tally_frame_value(frame, term->c) ? value : NAN;
}

static void list_values(hr_tally_frame *frame, hr_formula list, double *values, size_t count)
{
    if (count > 1) {
        bool is_list = TERM(list).op == HR_F_LIST;
        list_values(frame, is_list ? TERM(list).a : 0, values, count / 2);
        list_values(frame, is_list ? TERM(list).b : 0, values + count / 2, count - count / 2);
    } else {
        *values = hr_tally_frame_value(frame, list);
    }
}

/* Follows a recurrence from trip to trip, in a frame of its own. */
static double final_value(hr_tally_frame *frame, const hr_term *term)
{
    hr_evaluator *evaluator = frame->evaluator;
    const hr_recurrence *recurrence =
        &evaluator->plans->all.recurrences.items[(size_t)TERM(term->b).value];
    size_t count = recurrence->parts.count;
    double now[HR_RECURRENCE_PARTS], next[HR_RECURRENCE_PARTS];
    list_values(frame, term->a, now, count);
    hr_tally_frame own = {evaluator, frame->plan, now, .recurrence = recurrence};
    for (int trip = 0; trip < STEPPING_LIMIT; trip++) {
        if (++evaluator->recurrence_trips - evaluator->root_recurrence_trips > RECURRENCE_LIMIT)
            break;
        own.moment = UINT64_MAX - evaluator->recurrence_trips;
        double stays = hr_tally_frame_value(&own, recurrence->stays);
        if (stays == 0 || isnan(stays))
            return stays == 0 ? now[0] : NAN;
        for (size_t i = 0; i < count; i++)
            next[i] = hr_tally_frame_value(&own, recurrence->parts.items[i].next);
        memcpy(now, next, count * sizeof *now);
    }
    return NAN;
}

static double operation_value(hr_tally_frame *frame, const hr_term *term)
{
    double a = hr_tally_frame_value(frame, term->a);
    if (term->op == HR_F_AND && a == 0)
        return 0;
    double b = hr_term_arity(term) > 1 ? hr_tally_frame_value(frame, term->b) : 0;
    double value = hr_formula_apply(term->op, a, b);
    if (term->loops && (term->op == HR_F_PASSES || term->op == HR_F_MAX))
        frame->is_clipped |= a < 0;
    if (term->loops && term->op == HR_F_WRAP)
        frame->is_clipped |= value != a;
    return value;
}

static double term_value(hr_tally_frame *frame, hr_formula formula)
{
    const hr_term *term = &TERM(formula);
    switch (term->op) {
    case HR_F_OBJECT:
    case HR_F_STRING:
    case HR_F_HEAP:
        return ldexp(formula % (1 << 19) + 1, 33); /* an address that is no other's */
    case HR_F_PARAMETER:
    case HR_F_ENTRY:
        return input_value(frame, formula);
    case HR_F_CARRIED:
        return carried_value(frame, formula);
    case HR_F_NAMED:
        return hr_tally_frame_value(frame, term->a);
    case HR_F_SUM:
        return term->value * hr_tally_frame_value(frame, term->a) +
               hr_tally_frame_value(frame, term->b);
    case HR_F_SELECT:
        return selection(frame, term);
    case HR_F_FINAL:
        return final_value(frame, term);
    default:
        return term->op < HR_F_POSITIVE ? NAN : operation_value(frame, term);
    }
}

double hr_tally_frame_value(hr_tally_frame *frame, hr_formula formula)
{
    hr_evaluator *evaluator = frame->evaluator;
    const hr_term *term = &TERM(formula);
    if (term->op == HR_F_CONSTANT || term->is_opaque)
        return term->is_opaque ? NAN : term->value;
    for (size_t i = 0; frame->recurrence && i < frame->recurrence->parts.count; i++)
        if (frame->recurrence->parts.items[i].value == formula)
            return frame->inputs[i];
    uint64_t moment = term->loops && !frame->recurrence ? evaluator->moment : frame->moment;
    if (evaluator->values[formula].moment == moment)
        return evaluator->values[formula].value;
    evaluator->steps++;
    double value = term_value(frame, formula);
    if (isnan(value) && term->setting)
        value = hr_formula_set_value(&evaluator->plans->all, formula);
    evaluator->values[formula] = (struct hr_tally_cached){moment, isinf(value) ? NAN : value};
    return evaluator->values[formula].value;
}

void hr_tally_frame_seek(hr_tally_frame *frame, uint32_t number, double trip)
{
    hr_tally_frame_loop *loop = &frame->loops[number];
    const hr_formula_list *stepped = &frame->plan->loops.items[number].stepped;
    size_t count = stepped->count;
    if (count && !loop->stepped)
        loop->stepped = hr_allocate(2 * count, sizeof *loop->stepped);
    loop->trip = trip < loop->trip ? 0 : loop->trip;
    bool is_known = trip - loop->trip <= STEPPING_LIMIT;
    for (frame->evaluator->moment++; count && is_known && loop->trip < trip;
         frame->evaluator->moment++) {
        is_known = false;
        for (size_t i = 0; i < count; i++) {
            loop->stepped[count + i] = hr_tally_frame_value(frame, TERM(stepped->items[i]).next);
            is_known |= !isnan(loop->stepped[count + i]);
        }
        memcpy(loop->stepped, loop->stepped + count, count * sizeof *loop->stepped);
        loop->trip++;
    }
    for (size_t i = 0; !is_known && i < count; i++)
        loop->stepped[i] = NAN;
    loop->trip = trip;
}

static void open_names_find(hr_tally_frame *frame, hr_formula formula, hr_cost_guess *guess,
                            int *effort)
{
    const hr_formulas *all = &frame->evaluator->plans->all;
    const hr_term *term = &TERM(formula);
    if (++*effort > OPEN_EFFORT || guess->open.count == OPEN_LIMIT ||
        !isnan(hr_tally_frame_value(frame, formula)))
        return;
    if (term->op == HR_F_CARRIED) {
        open_names_find(frame, term->first, guess, effort);
    } else if (term->op == HR_F_PARAMETER || (term->op >= HR_F_ENTRY && term->op <= HR_F_NAMED)) {
        const char *name = hr_name_text(all->names, hr_formula_name(all, formula));
        /* One setting cannot stand for items that differ from trip to trip. */
        bool is_new = *name && strncmp(name, "__", 2) != 0 && !term->is_pointer &&
                      !(term->op == HR_F_ELEMENT && term->loops);
        HR_EACH (listed, guess->open)
            is_new &= *listed != name;
        if (is_new)
            HR_PUSH(guess->open, name);
    } else {
        const hr_formula operands[] = {term->a, term->b, term->c};
        for (int i = hr_term_arity(term); i-- > (term->op == HR_F_SELECT ? 1 : 0);)
            if (!term->is_opaque || TERM(operands[i]).is_opaque) /* else it was given no value */
                open_names_find(frame, operands[i], guess, effort);
        if (term->op == HR_F_SELECT && !guess->open.count)
            open_names_find(frame, term->a, guess, effort);
    }
}

void hr_tally_frame_guess(hr_tally_frame *frame, hr_cost_guess guess, hr_name file,
                          hr_formula formula)
{
    hr_evaluator *evaluator = frame->evaluator;
    frame->is_doubtful |= guess.kind != HR_GUESS_CALL && guess.kind != HR_GUESS_AMOUNT &&
                          guess.kind != HR_GUESS_ITEM_SIZE && guess.kind != HR_GUESS_SAMPLE;
    /* A routine's branches are told of once, and so is each routine that it lacks. */
    uint64_t which =
        guess.kind == HR_GUESS_BRANCH ? 0 : (uint64_t)file << 32 | (uint32_t)guess.line;
    if (guess.kind == HR_GUESS_CALL)
        which = (uintptr_t)guess.name;
    uint64_t where = (uint64_t)frame->plan->number << 8 | guess.kind;
    if (!evaluator->cost || evaluator->is_covered[frame->plan->number] ||
        HR_TABLE_AT(hr_plan_entry, evaluator->guessed, where, which)->number++)
        return;
    guess.routine = frame->plan->number;
    guess.file =
        hr_name_text(evaluator->plans->all.names, file ? file : frame->plan->routine->file);
    guess.line = guess.line ? guess.line : frame->plan->routine->line;
    int effort = 0;
    open_names_find(frame, formula, &guess, &effort);
    hr_names *names = evaluator->plans->all.names;
    if (guess.kind <= HR_GUESS_TRIPS && !guess.open.count)
        HR_PUSH(guess.open, hr_name_text(names, hr_plan_place_name(names, guess.file, guess.line)));
    HR_PUSH(evaluator->cost->guesses, guess);
}
