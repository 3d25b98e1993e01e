/* How many trips a loop makes, which way it leaves by, and what it leaves behind. It makes full
 * trips until the condition of an exit holds, and then a last one as far as that exit. */
#include "base/string_list.h"
#include "estimate/cost/junction.h"

#include <math.h>
#include <stdlib.h>

#define TERM(formula) (all->terms.items[formula])

typedef struct {
    hr_formula passes; /* 0 if they are not known */
    hr_formula stays;  /* then values are followed for as long as this holds, unless it is 0 */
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
        if (by->stays && !TERM(old).final) {
            hr_formula final = hr_formula_final(all, old, by->stays);
            TERM(old).final = final;
        }
        if (by->stays && TERM(old).final)
            return TERM(old).final;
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
    if (!ended->stays && term.op == HR_F_SELECT && term.loops >> ended->depth)
        return hr_formula_unknown(walk->all, formula, loop, term.is_pointer);
    return advanced(walk->all, ended, formula,
                    &(advance){.passes = ended->passes, .stays = ended->stays});
}

hr_formula hr_plan_next_trip(hr_formulas *all, const hr_plan_loop *loop, hr_formula formula)
{
    advance by = {all->one, .is_relative = true};
    formula = advanced(all, loop, formula, &by);
    return by.has_failed ? 0 : formula;
}

static hr_formula at_trip(hr_formulas *all, const hr_plan_loop *loop, hr_formula formula,
                          hr_formula trip)
{
    return advanced(all, loop, formula, &(advance){.passes = trip});
}

/* The passes of a test hold only if its integers are in their types' ranges at both ends. */
static hr_formula ranges_require(hr_formulas *all, const hr_plan_loop *loop, hr_formula margin,
                                 hr_formula passes)
{
    hr_formula excess =
        hr_formula_sum(all, -1, hr_formula_unwrapped(all, margin, 1u << loop->depth), margin);
    if (excess == all->zero)
        return passes;
    hr_formula first = hr_formula_of(all, HR_F_ZERO, at_trip(all, loop, excess, all->zero), 0);
    hr_formula last = hr_formula_of(all, HR_F_ZERO, at_trip(all, loop, excess, passes), 0);
    return hr_formula_of(all, HR_F_PROVIDED, passes, hr_formula_of(all, HR_F_AND, first, last));
}

/* How often a comparison of evenly changing values holds, or 0 if it is none. */
static hr_formula passes_find(hr_formulas *all, hr_plan_loop *loop, hr_formula stays)
{
    hr_term test = TERM(stays);
    bool is_unequal = test.op == HR_F_NOT && TERM(test.a).op == HR_F_ZERO;
    if ((test.op != HR_F_POSITIVE && !is_unequal) || !(test.loops >> loop->depth))
        return 0;
    hr_formula wrapped = is_unequal ? TERM(test.a).a : test.a;
    hr_formula margin = hr_formula_unwrapped(all, wrapped, 1u << loop->depth);
    hr_formula next = hr_plan_next_trip(all, loop, margin);
    hr_formula step = next ? hr_formula_sum(all, -1, margin, next) : 0;
    if (!step || TERM(step).loops >> loop->depth || step == all->zero)
        return 0;
    hr_formula first = at_trip(all, loop, margin, all->zero), passes;
    double even_step = hr_formula_value(all, step);
    if (is_unequal && loop->edges_out.count == 1 && fabs(even_step) == 1) {
        /* Unless it wraps round, it must meet its bound to end, so the simpler formula serves. */
        hr_formula distance = hr_formula_sum(all, -even_step, first, all->zero);
        passes = hr_formula_of(all, HR_F_PASSES, distance, hr_formula_constant(all, -1));
        hr_formula is_ahead =
            hr_formula_of(all, HR_F_POSITIVE, hr_formula_sum(all, 1, all->one, distance), 0);
        passes = wrapped == margin ? passes : hr_formula_of(all, HR_F_PROVIDED, passes, is_ahead);
    } else {
        passes = hr_formula_of(all, is_unequal ? HR_F_MEETS : HR_F_PASSES, first, step);
    }
    hr_formula checked = ranges_require(all, loop, wrapped, passes);
    if (TERM(checked).is_opaque && !TERM(passes).is_opaque)
        return 0;
    for (hr_formula rest = margin; !loop->index && rest;) {
        hr_formula term = TERM(rest).op == HR_F_SUM ? TERM(rest).a : rest;
        if (TERM(term).op == HR_F_CARRIED && TERM(term).loops >> loop->depth)
            loop->index = term;
        rest = TERM(rest).op == HR_F_SUM ? TERM(rest).b : 0;
    }
    return checked;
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

hr_name hr_plan_place_name(hr_names *names, const char *file, int line)
{
    char *text = hr_string_format("%s:%d", basename(file), line);
    hr_name name = hr_name_of(names, text);
    free(text);
    return name;
}

static uint32_t setting_find(const hr_walk *walk, const hr_plan_loop *loop)
{
    hr_names *names = walk->all->names;
    const char *file = hr_name_text(names, loop->file ? loop->file : walk->routine->file);
    int line = loop->line ? loop->line : walk->routine->line;
    return hr_formula_setting(walk->all, hr_plan_place_name(names, file, line));
}

/* The edges that leave a loop from one of its blocks, or from the loop that the block heads. */
static void ways_out_add(const hr_walk *walk, uint32_t number, uint32_t block, hr_indices *ways)
{
    const hr_routine_plan *plan = walk->plan;
    const hr_code_block *code = &walk->routine->blocks.items[block];
    uint32_t own = plan->blocks[block].loop;
    const hr_indices *inner = own == number ? NULL : &plan->loops.items[own].edges_out;
    for (uint32_t i = 0; i < (inner ? inner->count : code->successor_count); i++) {
        uint32_t edge = inner ? inner->items[i] : code->first_successor + i;
        hr_formula guard = walk->edges[edge].guard;
        if (guard && guard != walk->all->zero &&
            !hr_plan_holds(plan, number, plan->blocks[plan->edges[edge].to].loop))
            HR_PUSH(*ways, edge);
    }
}

static bool has_exit(const hr_plan_loop *loop)
{
    return loop->exits.count || loop->tests.count;
}

/* A stop that depends on data is listed as a branch, and does not shorten the loop. A test against
 * a bound that is read at run time still counts the trips, and tells what the user could set. */
static void exit_add(hr_walk *walk, hr_plan_loop *loop, uint32_t edge, hr_plan_exit exit)
{
    hr_routine_plan *plan = walk->plan;
    const struct hr_walk_edge *way = &walk->edges[edge];
    if (way->is_doubtful && plan->blocks[plan->edges[edge].to].is_dead_end)
        return;
    bool is_first = !has_exit(loop);
    size_t counted = loop->tests.count;
    if (way->is_doubtful) {
        loop->may_leave_early = true;
        if (way->doubt)
            condition_sort(walk->all, loop, hr_formula_of(walk->all, HR_F_NOT, way->doubt, 0));
    } else {
        exit.condition = way->guard;
        HR_PUSH(loop->exits, exit);
        hr_formula stays = hr_formula_of(walk->all, HR_F_NOT, exit.condition, 0);
        condition_sort(walk->all, loop, stays);
        loop->stays = hr_formula_of(walk->all, HR_F_AND, loop->stays, stays);
    }
    plan->blocks[plan->edges[edge].from].is_test |= loop->tests.count > counted;
    if (is_first && has_exit(loop))
        loop->tests_first = exit.is_before_work;
}

/* Returns the edges out that can be reached, in the order of the blocks. */
static hr_indices exits_find(hr_walk *walk, uint32_t number)
{
    hr_plan_loop *loop = &walk->plan->loops.items[number];
    loop->exits.count = loop->tests.count = loop->conditions.count = 0;
    loop->may_leave_early = false;
    loop->tests_first = true;
    loop->index = 0;
    loop->stays = walk->all->one;
    hr_indices ways = {0};
    bool has_worked = false, works_after = false;
    for (uint32_t end = 1; end <= loop->blocks.count; end++) {
        uint32_t block = loop->blocks.items[end - 1];
        bool is_child = walk->plan->blocks[block].loop != number;
        has_worked |= is_child || has_effect(walk, block, false);
        works_after |= has_exit(loop) && (is_child || has_effect(walk, block, true));
        size_t before = ways.count;
        ways_out_add(walk, number, block, &ways);
        hr_plan_exit exit = {end, .is_before_work = !has_worked && end < loop->blocks.count};
        for (size_t i = before; i < ways.count; i++)
            exit_add(walk, loop, ways.items[i], exit);
    }
    loop->is_counting = loop->tests.count && (loop->tests_first || !works_after);
    if (loop->may_leave_early || !loop->exits.count ||
        walk->all->terms.items[loop->stays].is_opaque)
        loop->stays = 0;
    return ways;
}

/* The least of its tests' passes; 0 if it has a condition that changes in any other way. */
static hr_formula passes_join(hr_formulas *all, const hr_plan_loop *loop)
{
    if (loop->stays == all->zero)
        return all->zero;
    if (!loop->stays || !loop->tests.count)
        return 0;
    hr_formula least = loop->tests.items[0];
    bool may_be_endless = true;
    HR_EACH (test, loop->tests) {
        least = hr_formula_of(all, HR_F_MIN, least, *test);
        may_be_endless &=
            TERM(*test).op != HR_F_PASSES || !(hr_formula_value(all, TERM(*test).b) < 0);
    }
    HR_EACH (condition, loop->conditions) {
        if (TERM(*condition).loops >> loop->depth)
            return 0;
        least = hr_formula_select(all, *condition, least, all->zero);
    }
    if (!may_be_endless)
        return least;
    hr_formula room = hr_formula_sum(all, -1, least, hr_formula_constant(all, HR_NEVER));
    return hr_formula_of(all, HR_F_PROVIDED, least, hr_formula_of(all, HR_F_POSITIVE, room, 0));
}

static hr_state state_after(hr_walk *walk, uint32_t number, hr_state state)
{
    hr_formulas *all = walk->all;
    hr_store *store = &walk->plan->store;
    const hr_plan_loop *loop = &walk->plan->loops.items[number];
    HR_EACH (key, loop->written) {
        hr_formula value =
            TERM(*key).op == HR_F_WHOLE ? 0 : hr_store_load(store, state, *key, false);
        if (TERM(value).loops >> loop->depth)
            state = hr_store_put(store, state, *key, hr_walk_after(walk, number, value), 0);
    }
    return state;
}

/* Each way out is taken if its condition holds in the last trip, and that of none before it. */
static void ways_lift(hr_walk *walk, uint32_t number, const hr_indices *ways, bool is_doubtful)
{
    hr_formulas *all = walk->all;
    const hr_plan_loop *loop = &walk->plan->loops.items[number];
    hr_formula rest = loop->guard;
    size_t exits_left = loop->exits.count;
    is_doubtful |= !loop->stays && ways->count > 1;
    HR_EACH (number_out, *ways) {
        struct hr_walk_edge *edge = &walk->edges[*number_out];
        bool is_last = !edge->is_doubtful && --exits_left == 0;
        hr_formula holds = hr_walk_after(walk, number, edge->guard);
        if (is_last && loop->stays)
            holds = all->one;
        edge->guard = hr_guard_narrow(walk, rest, holds);
        if (!edge->is_doubtful && !is_last)
            rest = hr_guard_narrow(walk, rest, hr_formula_of(all, HR_F_NOT, holds, 0));
        /* The tally may know the last trip where no formula does. */
        if (loop->stays && TERM(holds).is_opaque)
            walk->plan->is_partial = is_doubtful = true;
        edge->is_doubtful |= is_doubtful;
        edge->doubt = 0;
        edge->state = state_after(walk, number, edge->state);
    }
}

void hr_walk_trips_find(hr_walk *walk, uint32_t number, bool is_entry_doubtful)
{
    hr_formulas *all = walk->all;
    hr_plan_loop *loop = &walk->plan->loops.items[number];
    hr_indices ways = exits_find(walk, number);
    HR_EACH (block, loop->blocks)
        place_find(walk, loop, *block);
    loop->setting = all->setting_count ? setting_find(walk, loop) : 0;
    loop->passes = passes_join(all, loop);
    ways_lift(walk, number, &ways, is_entry_doubtful);
    free(ways.items);
    /* A DO loop with a step counts in a variable of the compiler's, beside the user's. */
    HR_EACH (carried, loop->carried)
        if (!loop->tests_first && loop->index && !TERM(loop->index).name && TERM(*carried).name &&
            TERM(*carried).step && TERM(*carried).step != all->zero)
            loop->index = *carried;
}
