/* How many trips a loop makes, from the tests on its ways out. */
#include "estimate/cost/plan.h"

#include <stdlib.h>

#define TERM(formula) (all->terms.items[formula])

typedef struct {
    hr_formula passes; /* 0 if they are not known */
    bool is_relative;  /* to the present trip, and not to the first */
    bool has_failed;
} advance;

static hr_formula carried_advance(hr_rewriter *self, hr_formula old, hr_term term)
{
    hr_formulas *all = self->all;
    advance *by = self->context;
    if (term.op != HR_F_CARRIED)
        return 0;
    if (by->passes == all->zero || term.step == all->zero)
        return by->is_relative ? old : term.first;
    if (!term.step || !by->passes) {
        by->has_failed = true;
        hr_formula unknown = hr_formula_unknown(all, old, 0, term.is_pointer);
        return hr_formula_make(all,
                               (hr_term){HR_F_NAMED, term.is_pointer, unknown, .name = term.name});
    }
    return hr_formula_sum(all, 1, hr_formula_of(all, HR_F_PRODUCT, by->passes, term.step),
                          by->is_relative ? old : term.first);
}

static hr_formula advanced(hr_formulas *all, const hr_plan_loop *loop, hr_formula formula,
                           advance *by)
{
    hr_rewriter rewriter = {all, carried_advance, by, .loops = 1u << loop->depth};
    formula = hr_formula_rewrite(&rewriter, formula);
    free(rewriter.done.entries);
    return formula;
}

hr_formula hr_walk_after(hr_walk *walk, uint32_t loop, hr_formula formula)
{
    const hr_plan_loop *ended = &walk->plan->loops.items[loop];
    hr_term term = hr_term_of(walk->all, formula);
    if (!ended->passes && term.op == HR_F_SELECT && term.loops >> ended->depth)
        return hr_formula_unknown(walk->all, formula, loop, term.is_pointer);
    return advanced(walk->all, ended, formula, &(advance){.passes = ended->passes});
}

hr_formula hr_plan_next_trip(hr_formulas *all, const hr_plan_loop *loop, hr_formula formula)
{
    advance by = {all->one, .is_relative = true};
    formula = advanced(all, loop, formula, &by);
    return by.has_failed ? 0 : formula;
}

/* How often a comparison of evenly changing values holds, or 0 if it is none. */
static hr_formula passes_find(hr_formulas *all, hr_plan_loop *loop, hr_formula stays)
{
    hr_term test = TERM(stays);
    bool is_unequal = test.op == HR_F_NOT && TERM(test.a).op == HR_F_ZERO;
    hr_formula margin = is_unequal ? TERM(test.a).a : test.a;
    if ((test.op != HR_F_POSITIVE && !is_unequal) || !(test.loops >> loop->depth))
        return 0;
    hr_formula next = hr_plan_next_trip(all, loop, margin);
    hr_formula step = next ? hr_formula_sum(all, -1, margin, next) : 0;
    if (!step || TERM(step).loops >> loop->depth || step == all->zero)
        return 0;
    hr_formula first = advanced(all, loop, margin, &(advance){.passes = all->zero});
    for (hr_formula rest = margin; !loop->index && rest;) {
        hr_formula term = TERM(rest).op == HR_F_SUM ? TERM(rest).a : rest;
        if (TERM(term).op == HR_F_CARRIED && TERM(term).loops >> loop->depth)
            loop->index = term;
        rest = TERM(rest).op == HR_F_SUM ? TERM(rest).b : 0;
    }
    if (is_unequal && !(hr_formula_value(all, step) < 0)) {
        first = hr_formula_sum(all, -1, first, all->zero);
        step = hr_formula_sum(all, -1, step, all->zero);
    }
    return hr_formula_of(all, HR_F_PASSES, first, step);
}

static void condition_sort(hr_formulas *all, hr_plan_loop *loop, hr_formula stays)
{
    hr_term term = TERM(stays);
    if (term.op == HR_F_AND) {
        condition_sort(all, loop, term.a);
        condition_sort(all, loop, term.b);
    } else if (term.op == HR_F_NOT && TERM(term.a).op == HR_F_OR) {
        hr_term either = TERM(term.a);
        condition_sort(all, loop, hr_formula_of(all, HR_F_NOT, either.a, 0));
        condition_sort(all, loop, hr_formula_of(all, HR_F_NOT, either.b, 0));
    } else {
        hr_formula passes = passes_find(all, loop, stays);
        if (passes)
            HR_PUSH(loop->tests, passes);
        else if (term.is_opaque)
            loop->may_leave_early = true;
        else if (stays != all->one)
            HR_PUSH(loop->conditions, stays);
    }
}

/* Returns the first block with a test that can be followed, or HR_NONE. */
static uint32_t exits_sort(hr_walk *walk, uint32_t number)
{
    hr_formulas *all = walk->all;
    hr_routine_plan *plan = walk->plan;
    hr_plan_loop *loop = &plan->loops.items[number];
    uint32_t first = HR_NONE;
    HR_EACH (edge, loop->edges_out) {
        uint32_t from = plan->edges[*edge].from;
        hr_plan_block *block = &plan->blocks[from];
        size_t known = loop->tests.count + loop->conditions.count, counted = loop->tests.count;
        bool left_early = loop->may_leave_early;
        if (!walk->edges[*edge].guard || walk->edges[*edge].guard == all->zero)
            continue;
        if (block->loop == number && block->is_always && walk->tests[from]) {
            bool leaves_if_true = *edge == walk->routine->blocks.items[from].first_successor;
            condition_sort(all, loop,
                           leaves_if_true ? hr_formula_of(all, HR_F_NOT, walk->tests[from], 0)
                                          : walk->tests[from]);
            block->is_test = loop->tests.count > counted;
        } else {
            loop->may_leave_early = true;
        }
        if (plan->blocks[plan->edges[*edge].to].is_dead_end)
            loop->may_leave_early = left_early;
        if (first == HR_NONE && loop->tests.count + loop->conditions.count > known)
            first = from;
    }
    return first;
}

/* Whether a block does more than a loop's control does. */
static bool has_effect(const hr_walk *walk, uint32_t block, bool counts_integers)
{
    const hr_code_routine *routine = walk->routine;
    const hr_code_block *code = &routine->blocks.items[block];
    for (uint32_t i = code->first; i < code->first + code->count; i++) {
        const hr_code_statement *statement = &routine->statements.items[i];
        const hr_code_operand *target =
            statement->target == HR_CODE_NONE ? NULL : &routine->operands.items[statement->target];
        const hr_code_variable *variable = target ? hr_operand_variable(routine, target) : NULL;
        bool sets = target && statement->action != HR_DO_PHI &&
                    (hr_operand_is_memory(target)
                         ? !hr_walk_is_bookkeeping(walk, target)
                         : variable && variable->is_users &&
                               (counts_integers || hr_type_is_floating(variable->type)));
        if (sets || (statement->action == HR_DO_CALL && !target))
            return true;
    }
    return false;
}

/* A counting loop is where its test is, and any other where it starts. gfortran gives a load from
 * COMMON the routine's own line. */
static void place_find(const hr_walk *walk, hr_plan_loop *loop, uint32_t block)
{
    const hr_code_block *code = &walk->routine->blocks.items[block];
    for (uint32_t i = code->first; i < code->first + code->count; i++) {
        const hr_code_statement *statement = &walk->routine->statements.items[i];
        bool is_test = loop->is_counting && walk->plan->blocks[block].is_test &&
                       i + 1 == code->first + code->count;
        if (statement->action != HR_DO_PHI && statement->line &&
            (!loop->line || loop->line == walk->routine->line ||
             (is_test && statement->line < loop->line && statement->file == loop->file))) {
            loop->line = statement->line;
            loop->file = statement->file;
        }
    }
}

void hr_walk_trips_find(hr_walk *walk, uint32_t number)
{
    hr_formulas *all = walk->all;
    hr_routine_plan *plan = walk->plan;
    hr_plan_loop *loop = &plan->loops.items[number];
    loop->tests.count = loop->conditions.count = 0;
    loop->may_leave_early = false;
    loop->index = 0;
    uint32_t test = exits_sort(walk, number);
    bool is_after = false, works_before = false, works_after = false;
    HR_EACH (block, loop->blocks) {
        bool is_child = plan->blocks[*block].loop != number;
        bool works = is_child || has_effect(walk, *block, is_after);
        works_before |= works && !is_after;
        works_after |= works && is_after;
        if (is_child)
            plan->loops.items[plan->blocks[*block].loop].is_after_test = is_after;
        else
            plan->blocks[*block].is_after_test = is_after;
        is_after |= *block == test;
    }
    loop->tests_first = test == HR_NONE || (!works_before && plan->blocks[test].loop == number &&
                                            test != loop->blocks.items[loop->blocks.count - 1]);
    loop->is_counting = loop->tests.count && (loop->tests_first || !works_after);
    HR_EACH (block, loop->blocks)
        place_find(walk, loop, *block);
    bool has_one_exit = loop->tests.count == 1 && !loop->conditions.count && !loop->may_leave_early;
    loop->passes = has_one_exit ? loop->tests.items[0] : 0;
    /* A DO loop with a step counts in a variable of the compiler's, beside the user's. */
    HR_EACH (carried, loop->carried)
        if (!loop->tests_first && loop->index && !TERM(loop->index).name && TERM(*carried).name &&
            TERM(*carried).step && TERM(*carried).step != all->zero)
            loop->index = *carried;
}
