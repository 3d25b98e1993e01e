/* What each routine's cost depends on: its inputs, and the indices of its loops. */
#include "estimate/cost/plan.h"

#include <stdlib.h>

/* Past these, what is in memory is unknown. Linked structures would have no end. */
enum { INPUT_LIMIT = 256, INPUT_HEIGHT_LIMIT = 9 };

#define TERM(formula) (plans->all.terms.items[formula])

/* The loops that a value changes with, and those of them with which it does not change evenly. */
typedef struct {
    uint32_t loops, nonlinear;
} dependence;

static dependence either(dependence a, dependence b)
{
    return (dependence){a.loops | b.loops, a.nonlinear | b.nonlinear};
}

static dependence need(hr_routine_plans *plans, hr_routine_plan *plan, hr_formula formula);

static dependence carried_need(hr_routine_plans *plans, hr_routine_plan *plan, hr_formula formula)
{
    hr_term term = TERM(formula);
    dependence found = need(plans, plan, term.first);
    if (term.step) {
        dependence step = need(plans, plan, term.step);
        found = either(found, step);
        found.nonlinear |= step.loops ? step.loops | term.loops : 0;
        found.loops |= term.step == plans->all.zero ? 0 : term.loops;
        return found;
    }
    if (TERM(term.next).is_opaque)
        return found;
    HR_PUSH(plan->loops.items[term.b].stepped, formula);
    need(plans, plan, term.next);
    uint32_t enclosing = 2 * term.loops - 2;
    return (dependence){enclosing, enclosing};
}

static dependence operation_need(hr_routine_plans *plans, hr_routine_plan *plan,
                                 const hr_term *term)
{
    const hr_formula operands[] = {term->a, term->b, term->c};
    dependence of[3] = {0};
    for (int i = 0; i < (int)HR_LENGTH(operands) && i < hr_term_arity(term); i++)
        of[i] = need(plans, plan, operands[i]);
    dependence found = either(of[0], either(of[1], of[2]));
    /* A tally notices for itself where these are clipped, as it tries both ends of each loop. */
    double b = hr_formula_value(&plans->all, term->b);
    bool clips = (term->op == HR_F_PASSES && b == -1) || (term->op == HR_F_MAX && b == 0) ||
                 term->op == HR_F_WRAP;
    bool scales = term->op == HR_F_PRODUCT && !(of[0].loops && of[1].loops);
    if (term->op == HR_F_PROVIDED)
        found.nonlinear = of[0].nonlinear;
    else if (term->op != HR_F_SUM && term->op != HR_F_NAMED && !scales && !clips)
        found.nonlinear = found.loops;
    return found;
}

static dependence need(hr_routine_plans *plans, hr_routine_plan *plan, hr_formula formula)
{
    hr_term term = TERM(formula);
    if (term.is_opaque || term.op == HR_F_CONSTANT)
        return (dependence){0};
    hr_plan_entry *entry = HR_TABLE_AT(hr_plan_entry, plans->needed, plan->number, formula);
    if (entry->number)
        return (dependence){entry->loops, entry->nonlinear};
    /* A carried value meets itself in its next one. */
    *entry = (hr_plan_entry){entry->key, (uint32_t)plan->inputs.count + 1, term.loops, term.loops};
    dependence found = {0};
    if (term.op == HR_F_ENTRY &&
        (term.height > INPUT_HEIGHT_LIMIT || plan->inputs.count >= INPUT_LIMIT)) {
        entry->number = HR_NONE;
    } else if (term.op == HR_F_PARAMETER || term.op == HR_F_ENTRY) {
        HR_PUSH(plan->inputs, formula);
    } else if (term.op == HR_F_CARRIED) {
        found = carried_need(plans, plan, formula);
    } else if (term.op >= HR_F_NAMED && term.op != HR_F_HEAP) {
        found = operation_need(plans, plan, &term);
    }
    entry = HR_TABLE_AT(hr_plan_entry, plans->needed, plan->number, formula);
    entry->loops = found.loops;
    entry->nonlinear = found.nonlinear;
    return found;
}

/* For a formula that is used within a loop. One that is not `smooth` may do anything to the cost.
 */
static uint32_t use(hr_routine_plans *plans, hr_routine_plan *plan, uint32_t loop,
                    hr_formula formula, bool is_smooth)
{
    dependence found = need(plans, plan, formula);
    for (; loop && found.loops; loop = plan->loops.items[loop].parent) {
        hr_plan_loop *outer = &plan->loops.items[loop];
        outer->is_uneven |= found.loops >> outer->depth & 1;
        outer->is_irregular |= (is_smooth ? found.nonlinear : found.loops) >> outer->depth & 1;
    }
    return found.loops;
}

static void loop_use(hr_routine_plans *plans, hr_routine_plan *plan, hr_plan_loop *loop)
{
    use(plans, plan, loop->parent, loop->guard, false);
    use(plans, plan, loop->parent, loop->extent, false);
    HR_EACH (test, loop->tests)
        loop->moved_by |=
            use(plans, plan, loop->parent, *test, loop->exits.count == 1 && loop->tests.count == 1);
    HR_EACH (condition, loop->conditions)
        loop->moved_by |= use(plans, plan, loop->parent, *condition, false);
    HR_EACH (exit, loop->exits)
        if (loop->exits.count > 1)
            need(plans, plan, exit->condition);
    /* Where its index starts does not change its cost, but it is sampled for the footprint. */
    if (loop->index && TERM(TERM(loop->index).first).loops)
        loop->moved_by |= use(plans, plan, loop->parent, loop->index, true);
    loop->moved_by &= (1u << loop->depth) - 1;
}

static void plan_use(hr_routine_plans *plans, hr_routine_plan *plan)
{
    HR_EACH (loop, plan->loops)
        if (loop->depth && loop->guard != plans->all.zero)
            loop_use(plans, plan, loop);
    for (size_t b = 0; b < plan->routine->blocks.count; b++) {
        const hr_plan_block *block = &plan->blocks[b];
        if (block->has_work)
            use(plans, plan, block->loop, block->guard, false);
        for (uint32_t i = block->first_site; i < block->first_site + block->site_count; i++) {
            use(plans, plan, block->loop, plan->sites.items[i].count, true);
            use(plans, plan, block->loop, plan->sites.items[i].size, true);
        }
    }
}

/* Binds the inputs that the callee has gained. Returns whether there were any. */
static bool site_bind(hr_routine_plans *plans, hr_routine_plan *plan, uint32_t loop,
                      uint32_t number)
{
    hr_plan_site *site = &plan->sites.items[number];
    const hr_routine_plan *callee = &plans->plans[site->callee];
    size_t count = callee->inputs.count;
    if (site->bindings.count == count)
        return false;
    hr_binder binder = {plan, number};
    hr_rewriter binding = hr_binder_rewriter(&plans->all, &binder);
    for (size_t i = site->bindings.count; i < count; i++) {
        hr_formula value = hr_formula_rewrite(&binding, callee->inputs.items[i]);
        HR_PUSH(site->bindings, value);
        use(plans, plan, loop, value, false);
    }
    free(binding.done.entries);
    return true;
}

/* A sum of irregular trips is irregular in whatever moves its ends, and so is a polynomial of too
 * high a degree. */
static void irregularity_spread(hr_routine_plan *plan)
{
    for (size_t i = plan->loops.count; i-- > 1;) {
        const hr_plan_loop *inner = &plan->loops.items[i];
        int degree = inner->moved_by ? 2 : 1; /* one is for the amounts of its transfers */
        for (uint32_t at = inner->parent; at; at = plan->loops.items[at].parent) {
            hr_plan_loop *outer = &plan->loops.items[at];
            outer->is_irregular |= inner->is_irregular && inner->moved_by >> outer->depth & 1;
            outer->is_irregular |= outer->is_uneven && degree >= HR_POLYNOMIAL_NODES;
            if (outer->moved_by)
                degree++;
        }
    }
}

void hr_plans_inputs_find(hr_routine_plans *plans)
{
    enum { ROUND_LIMIT = 4 }; /* only recursion needs more than one */
    HR_EACH (number, plans->order)
        plan_use(plans, &plans->plans[*number]);
    bool has_grown = true;
    for (int round = 0; has_grown && round < ROUND_LIMIT; round++) {
        has_grown = false;
        HR_EACH (number, plans->order) {
            hr_routine_plan *plan = &plans->plans[*number];
            for (size_t b = 0; b < plan->routine->blocks.count; b++) {
                const hr_plan_block *block = &plan->blocks[b];
                for (uint32_t i = block->first_site; i < block->first_site + block->site_count; i++)
                    if (plan->sites.items[i].callee != HR_NONE)
                        has_grown |= site_bind(plans, plan, block->loop, i);
            }
        }
    }
    HR_EACH (number, plans->order)
        irregularity_spread(&plans->plans[*number]);
}
