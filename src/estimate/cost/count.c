/* The work of each block. Every variable, array element or constant outside a subscript is one
 * reference to memory; the control of a counting loop is none. */
#include "estimate/cost/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CALL_INSTRUCTIONS = 4 };

typedef struct {
    hr_walk *walk;
    bool *is_live;     /* a register of the compiler's whose value the source spells out */
    bool *is_constant; /* which a compiler computes itself */
    bool *is_control;  /* a loop's index, as it is set */
    hr_table indices;  /* the addresses of those in memory */
} counter;

static void call_arithmetic(const hr_walk *walk, const hr_code_statement *call, hr_cost_work *work)
{
    hr_name symbol;
    if (hr_plans_callee(walk->plans, walk->routine, call, &symbol) != HR_NONE)
        return;
    const char *name = hr_name_text(walk->all->names, symbol);
    hr_unit unit = hr_library_unit(name);
    if (unit != HR_UNITS)
        work->of[unit]++;
    if (!strcmp(name, "fma") || !strcmp(name, "fmaf")) {
        work->of[HR_UNIT_MUL]++;
        work->of[HR_UNIT_ADD]++;
    }
}

void hr_walk_arithmetic(const hr_walk *walk, const hr_code_statement *statement, hr_cost_work *work)
{
    static const hr_cost_work real[HR_DO_KINDS] = {
        [HR_DO_ADD].of[HR_UNIT_ADD] = 1,    [HR_DO_SUB].of[HR_UNIT_SUB] = 1,
        [HR_DO_MUL].of[HR_UNIT_MUL] = 1,    [HR_DO_DIV].of[HR_UNIT_DIV] = 1,
        [HR_DO_ABS].of[HR_UNIT_ABS] = 1,    [HR_DO_MIN].of[HR_UNIT_MIN_MAX] = 1,
        [HR_DO_MAX].of[HR_UNIT_MIN_MAX] = 1};
    /* A quotient is scaled so that it cannot overflow. */
    static const hr_cost_work complex_[HR_DO_KINDS] = {
        [HR_DO_ADD].of[HR_UNIT_ADD] = 2,
        [HR_DO_SUB].of[HR_UNIT_SUB] = 2,
        [HR_DO_MUL].of = {[HR_UNIT_ADD] = 1, [HR_UNIT_SUB] = 1, [HR_UNIT_MUL] = 4},
        [HR_DO_DIV].of = {
            [HR_UNIT_ADD] = 2, [HR_UNIT_SUB] = 1, [HR_UNIT_MUL] = 3, [HR_UNIT_DIV] = 3}};
    hr_code_type type = hr_statement_type(walk->routine, statement);
    if (statement->action == HR_DO_CALL)
        call_arithmetic(walk, statement, work);
    else if (hr_type_is_floating(type) && statement->action >= HR_DO_ABS &&
             statement->action <= HR_DO_MAX)
        hr_cost_work_add(work, fmax(type.lanes, 1),
                         &(type.kind == HR_TYPE_REAL ? real : complex_)[statement->action]);
}

static const hr_code_operand *target_of(const hr_code_routine *routine,
                                        const hr_code_statement *statement)
{
    return statement->target == HR_CODE_NONE ? NULL : &routine->operands.items[statement->target];
}

static void constants_find(counter *self)
{
    const hr_code_routine *routine = self->walk->routine;
    HR_EACH (statement, routine->statements) {
        const hr_code_operand *target = target_of(routine, statement);
        bool is_constant = target && target->kind == HR_OPERAND_REGISTER &&
                           statement->action < HR_DO_OTHER &&
                           !routine->variables.items[target->a].is_users;
        for (uint32_t i = 0; is_constant && i < statement->count; i++) {
            const hr_code_operand *operand = hr_code_argument(routine, statement, i);
            is_constant = operand->kind == HR_OPERAND_REAL ||
                          (operand->kind == HR_OPERAND_REGISTER && self->is_constant[operand->a]);
        }
        if (is_constant)
            self->is_constant[target->a] = true;
    }
}

static void controls_find(counter *self, const hr_plan_loop *loop)
{
    const hr_walk *walk = self->walk;
    uint32_t key = hr_term_of(walk->all, loop->index).c, number = UINT32_MAX - key;
    if (number >= walk->routine->variables.count) {
        HR_TABLE_AT(hr_plan_entry, self->indices, 0, key)->number = 1;
        return;
    }
    const hr_code_statement *merge =
        &walk->routine->statements.items[walk->definitions[number] - 1];
    for (uint32_t i = 0; i < merge->count; i += 2)
        if (hr_code_argument(walk->routine, merge, i)->kind == HR_OPERAND_REGISTER)
            self->is_control[hr_code_argument(walk->routine, merge, i)->a] = true;
}

static bool is_users(const counter *self, const hr_code_operand *operand)
{
    if (operand->kind == HR_OPERAND_ADDRESS)
        operand = &self->walk->routine->operands.items[operand->a];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there are operands, as this is one
    if (operand->kind == HR_OPERAND_REGISTER)
        return self->walk->routine->variables.items[operand->a].is_users;
    return hr_operand_is_memory(operand) && !hr_walk_is_bookkeeping(self->walk, operand);
}

static bool is_spelt_out(counter *self, const hr_code_statement *statement,
                         const hr_plan_block *block)
{
    const hr_code_routine *routine = self->walk->routine;
    const hr_code_operand *target = target_of(routine, statement);
    if (statement->action == HR_DO_CALL) {
        hr_name symbol;
        return hr_plans_callee(self->walk->plans, routine, statement, &symbol) != HR_NONE ||
               hr_type_is_floating(hr_statement_type(routine, statement));
    }
    if (!target)
        return !block->is_test;
    if (target->kind == HR_OPERAND_REGISTER)
        return !self->is_control[target->a] &&
               (self->is_live[target->a] ||
                (is_users(self, target) && statement->action != HR_DO_PHI) ||
                (statement->action != HR_DO_PHI &&
                 hr_type_is_floating(hr_operand_type(routine, target))));
    hr_formula address = self->walk->addresses[statement->target];
    return is_users(self, target) &&
           hr_statement_type(routine, statement).kind > HR_TYPE_AGGREGATE &&
           !HR_TABLE_AT(hr_plan_entry, self->indices, 0, address)->number;
}

static void statement_count(counter *self, const hr_code_statement *statement, hr_plan_block *block)
{
    const hr_code_routine *routine = self->walk->routine;
    const hr_code_operand *target = target_of(routine, statement);
    hr_cost_work *work = &block->work;
    if (target && target->kind == HR_OPERAND_REGISTER && self->is_constant[target->a]) {
        if (self->is_live[target->a])
            work->of[HR_UNIT_MEMORY]++;
        return;
    }
    hr_walk_arithmetic(self->walk, statement, work);
    if (!is_spelt_out(self, statement, block))
        return;
    hr_code_action action = statement->action;
    uint32_t count = action == HR_DO_SWITCH ? 1 : statement->count;
    bool tests_truth = hr_statement_type(routine, statement).is_truth && !target;
    for (uint32_t i = action == HR_DO_CALL ? 1 : 0; i < count; i += action == HR_DO_PHI ? 2 : 1) {
        const hr_code_operand *operand = hr_code_argument(routine, statement, i);
        if (operand->kind == HR_OPERAND_REGISTER && !is_users(self, operand))
            self->is_live[operand->a] = true;
        else if (action != HR_DO_PHI &&
                 (operand->kind <= HR_OPERAND_REAL ? !tests_truth : is_users(self, operand)))
            work->of[HR_UNIT_MEMORY]++;
    }
    if (target && action != HR_DO_PHI && is_users(self, target))
        work->of[HR_UNIT_MEMORY]++;
    if (action == HR_DO_CALL)
        work->of[HR_WORK_INSTRUCTIONS] += CALL_INSTRUCTIONS;
    else if (action != HR_DO_COPY && action < HR_DO_OTHER)
        work->of[HR_WORK_INSTRUCTIONS]++;
}

/* A compiler loads an element once in a block, and keeps what a loop does not move in a register.
 */
static void accesses_count(hr_walk *walk)
{
    hr_routine_plan *plan = walk->plan;
    hr_table seen = {0};
    HR_EACH (access, plan->accesses) {
        hr_plan_block *block = &plan->blocks[access->block];
        if (access->site != HR_NONE)
            continue;
        block->work.of[HR_WORK_ARRAY_BYTES] += access->bytes;
        uint32_t depth = plan->loops.items[block->loop].depth;
        bool is_new = !HR_TABLE_AT(hr_plan_entry, seen, access->block, access->address)->number++;
        if (access->is_store || (is_new && (!depth || access->loops >> depth))) {
            block->work.of[access->is_store ? HR_WORK_STORES : HR_WORK_LOADS]++;
            block->work.of[HR_WORK_INSTRUCTIONS]++;
        }
    }
    free(seen.entries);
}

void hr_walk_count(hr_walk *walk)
{
    const hr_code_routine *routine = walk->routine;
    size_t variables = routine->variables.count;
    bool *flags = hr_allocate(3 * variables + 1, sizeof *flags);
    counter self = {walk, flags, flags + variables, .is_control = flags + 2 * variables};
    constants_find(&self);
    HR_EACH (loop, walk->plan->loops)
        if (loop->index && loop->is_counting && loop->guard != walk->all->zero)
            controls_find(&self, loop);
    accesses_count(walk);
    for (size_t b = routine->blocks.count; b-- > 0;) {
        hr_plan_block *block = &walk->plan->blocks[b];
        const hr_code_block *code = &routine->blocks.items[b];
        hr_cost_work accesses = block->work;
        uint32_t sites = block->site_count;
        for (uint32_t i = code->count; block->guard != walk->all->zero && i-- > 0;) {
            const hr_code_statement *statement = &routine->statements.items[code->first + i];
            for (; sites; sites--) {
                hr_plan_site *site = &walk->plan->sites.items[block->first_site + sites - 1];
                if (site->statement != statement)
                    break;
                site->work_after = block->work;
                hr_cost_work_add(&site->work_after, -1, &accesses);
            }
            statement_count(&self, statement, block);
        }
        block->has_work = block->site_count || block->is_dead_end;
        for (int i = 0; i < HR_WORKS; i++)
            block->has_work |= block->work.of[i] > 0;
    }
    free(flags);
    free(self.indices.entries);
}
