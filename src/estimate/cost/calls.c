/* Calls: a callee's formulas are put in the caller's terms, with what the caller has in memory. */
#include "base/string_list.h"
#include "estimate/cost/plan.h"

#include <stdlib.h>
#include <string.h>

#define TERM(formula) (all->terms.items[formula])

hr_plan_site *hr_walk_site(hr_walk *walk, hr_guess_kind guess)
{
    static const hr_code_statement none; /* a block that only jumps has no statement */
    hr_plan_site site = {&none, .guess = guess, .callee = HR_NONE};
    if (walk->statement < walk->routine->statements.count)
        site.statement = &walk->routine->statements.items[walk->statement];
    HR_PUSH(walk->plan->sites, site);
    return &walk->plan->sites.items[walk->plan->sites.count - 1];
}

typedef struct {
    hr_table_key key;
    hr_formula own; /* the first of the callee's addresses that was bound to it */
    bool has_alias, is_stored;
} bound_address;

/* A callee is walked as if its addresses were distinct. A call may make two of them one. */
static void alias_check(const hr_binder *binder, hr_formula own, hr_formula address, bool is_stored)
{
    hr_routine_plan *caller = binder->caller;
    bound_address *bound =
        HR_TABLE_AT(bound_address, caller->bound, caller->sites.items[binder->site].cause, address);
    bound->own = bound->own ? bound->own : own;
    bound->has_alias |= bound->own != own;
    bound->is_stored |= is_stored;
    caller->is_partial |= bound->has_alias && bound->is_stored;
}

static hr_formula term_bind(hr_rewriter *self, hr_formula old, hr_term term)
{
    const hr_binder *binder = self->context;
    const hr_plan_site *site = &binder->caller->sites.items[binder->site];
    if (term.op == HR_F_ENTRY)
        alias_check(binder, hr_term_of(self->all, old).a, term.a, false);
    if (term.op == HR_F_ENTRY || term.op == HR_F_ELEMENT)
        return hr_store_load(&binder->caller->store, site->state, term.a, term.is_pointer);
    if (term.op == HR_F_PARAMETER && term.c < site->arguments.count)
        return site->arguments.items[term.c];
    if (term.op == HR_F_PARAMETER && term.c == HR_CODE_CHAIN && site->chain)
        return site->chain;
    bool is_foreign = term.op == HR_F_PARAMETER || term.op == HR_F_CARRIED;
    return is_foreign ? hr_formula_unknown(self->all, site->cause, old, term.is_pointer) : 0;
}

hr_rewriter hr_binder_rewriter(hr_formulas *all, hr_binder *binder)
{
    return (hr_rewriter){all, term_bind, binder,
                         .cause = binder->caller->sites.items[binder->site].cause};
}

static hr_formula argument_value(hr_walk *walk, const hr_code_operand *operand)
{
    return hr_operand_is_memory(operand) ? hr_walk_address(walk, operand, 0)
                                         : hr_walk_value(walk, operand, (hr_code_type){0});
}

static void outputs_apply(hr_walk *walk, const hr_routine_plan *callee, hr_rewriter *binding)
{
    hr_formulas *all = walk->all;
    hr_store *store = &walk->plan->store;
    HR_EACH (output, callee->outputs) {
        bool is_whole = TERM(output->key).op == HR_F_WHOLE;
        hr_formula address =
            hr_formula_rewrite(binding, is_whole ? TERM(output->key).a : output->key);
        hr_formula value = hr_formula_rewrite(binding, output->value);
        if (!is_whole)
            alias_check(binding->context, output->key, address, true);
        if (is_whole && value != all->zero) /* it may have gone on from an item to the next */
            address = hr_formula_base(all, address);
        walk->state = is_whole ? hr_store_fill(store, walk->state, address, value)
                               : hr_store_put(store, walk->state, address, value, binding->cause);
    }
}

static hr_formula routine_call(hr_walk *walk, const hr_code_statement *call, uint32_t number)
{
    hr_routine_plan *plan = walk->plan;
    const hr_routine_plan *callee = &walk->plans->plans[number];
    if (callee->has_namesake && callee->routine->unit != walk->routine->unit)
        hr_walk_site(walk, HR_GUESS_NAMESAKE)->name = callee->routine->name;
    hr_plan_site *site = hr_walk_site(walk, HR_GUESS_KINDS);
    site->callee = number;
    site->state = walk->state;
    site->cause = hr_walk_cause(walk);
    for (uint32_t i = 1; i < call->count; i++) {
        HR_PUSH(site->arguments, argument_value(walk, hr_code_argument(walk->routine, call, i)));
        hr_walk_section_check(walk, call, i);
    }
    if (call->chain != HR_CODE_NONE)
        site->chain = argument_value(walk, &walk->routine->operands.items[call->chain]);
    walk->is_recursive |= !callee->is_walked;
    if (!callee->is_walked)
        return site->cause;
    hr_binder binder = {plan, (uint32_t)plan->sites.count - 1};
    hr_rewriter binding = hr_binder_rewriter(walk->all, &binder);
    outputs_apply(walk, callee, &binding);
    for (uint32_t i = 0; i < callee->arrays.count; i++) {
        hr_formula address = hr_formula_rewrite(&binding, callee->arrays.items[i].root);
        HR_PUSH(plan->accesses, (hr_plan_access){.block = walk->block,
                                                 .statement = walk->statement,
                                                 .site = binder.site,
                                                 .array = i,
                                                 .address = address,
                                                 .is_store = callee->arrays.items[i].is_stored});
    }
    hr_formula result = callee->result ? hr_formula_rewrite(&binding, callee->result) : site->cause;
    free(binding.done.entries);
    return result;
}

/* In C, a routine that is handed an address is taken to set what is there. Fortran hands over the
 * address of everything, so there it sets only what has no value yet, or zero. */
static hr_formula external_call(hr_walk *walk, const hr_code_statement *call, hr_name symbol)
{
    hr_formulas *all = walk->all;
    hr_store *store = &walk->plan->store;
    for (uint32_t i = 1; i < call->count; i++) {
        const hr_code_operand *argument = hr_code_argument(walk->routine, call, i);
        const hr_code_variable *variable = hr_operand_variable(walk->routine, argument);
        if (argument->kind != HR_OPERAND_ADDRESS || !variable ||
            hr_type_is_floating(variable->type))
            continue;
        hr_formula address = argument_value(walk, argument);
        hr_formula value = hr_store_load(store, walk->state, address, false);
        if (!walk->routine->is_fortran || value == all->zero || TERM(value).op == HR_F_UNDEFINED)
            walk->state = hr_store_fill(store, walk->state, address, hr_walk_cause(walk));
    }
    const char *name = hr_name_text(all->names, symbol), *module_end = strstr(name, "_MOD_");
    if (module_end)
        name = module_end + strlen("_MOD_");
    else if (hr_starts_with(name, "_gfortran_"))
        name += strlen("_gfortran_");
    size_t length = strlen(name);
    if (walk->routine->is_fortran && hr_ends_with(name, "_"))
        length--;
    hr_walk_site(walk, HR_GUESS_CALL)->name = hr_name_of_bytes(all->names, name, length);
    return hr_walk_cause(walk);
}

void hr_walk_call(hr_walk *walk, const hr_code_statement *call)
{
    hr_name symbol;
    uint32_t callee = hr_plans_callee(walk->plans, walk->routine, call, &symbol);
    hr_formula result =
        callee != HR_NONE
            ? routine_call(walk, call, callee)
            : hr_walk_library_call(walk, call, hr_name_text(walk->all->names, symbol));
    result = result ? result : external_call(walk, call, symbol);
    if (call->target != HR_CODE_NONE)
        hr_walk_assign(walk, call, result);
}
