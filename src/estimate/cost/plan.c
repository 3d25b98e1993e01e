#include "estimate/cost/plan.h"

#include <stdlib.h>

uint32_t hr_plans_callee(hr_routine_plans *plans, const hr_code_routine *routine,
                         const hr_code_statement *call, hr_name *symbol)
{
    const hr_code_variable *named =
        hr_operand_variable(routine, hr_code_argument(routine, call, 0));
    *symbol = named && named->storage == HR_IN_GLOBAL ? named->symbol : 0;
    uint32_t own = HR_TABLE_AT(hr_plan_entry, plans->routines, routine->unit + 1, *symbol)->number;
    return (own ? own : HR_TABLE_AT(hr_plan_entry, plans->routines, 0, *symbol)->number) - 1;
}

/* A depth-first search of the calls, on a stack of its own, as they may nest to any depth. */
static void order_extend(hr_routine_plans *plans, uint32_t root, uint32_t *progress)
{
    hr_indices stack = {0};
    HR_PUSH(stack, root);
    progress[root] = 1; /* its statements that were looked at, plus 1 */
    while (stack.count) {
        uint32_t at = stack.items[stack.count - 1];
        const hr_code_routine *routine = plans->plans[at].routine;
        if (progress[at] > routine->statements.count) {
            HR_PUSH(plans->order, at);
            stack.count--;
            continue;
        }
        const hr_code_statement *statement = &routine->statements.items[progress[at]++ - 1];
        hr_name symbol;
        uint32_t callee = statement->action == HR_DO_CALL
                              ? hr_plans_callee(plans, routine, statement, &symbol)
                              : HR_NONE;
        if (callee != HR_NONE && !progress[callee]) {
            progress[callee] = 1;
            HR_PUSH(stack, callee);
        }
    }
    free(stack.items);
}

bool hr_plans_create(hr_code *code, hr_cost_options options, hr_routine_plans *plans,
                     hr_error *error)
{
    size_t count = code->routines.count;
    *plans = (hr_routine_plans){
        code, hr_formulas_create(&code->names, options.settings, options.setting_count),
        hr_allocate(count + 1, sizeof(hr_routine_plan)), .count = count};
    for (uint32_t i = 0; i < count; i++) {
        const hr_code_routine *routine = &code->routines.items[i];
        plans->plans[i] = (hr_routine_plan){routine, .number = i};
        HR_TABLE_AT(hr_plan_entry, plans->routines, routine->unit + 1, routine->symbol)->number =
            i + 1;
        uint32_t scope = hr_code_scope(code, routine->unit, routine->symbol);
        hr_plan_entry *entry = HR_TABLE_AT(hr_plan_entry, plans->routines, scope, routine->symbol);
        if (entry->number && entry->number != i + 1)
            plans->plans[entry->number - 1].has_namesake = true;
        entry->number = entry->number ? entry->number : i + 1;
        if (!hr_plan_flow_find(&plans->plans[i]))
            return hr_fail(
                error,
                "%s:%d: loops are nested more than %d deep; move the inner ones to a routine",
                hr_name_text(&code->names, routine->file), routine->line, HR_DEPTH_LIMIT);
    }
    uint32_t *progress = hr_allocate(count + 1, sizeof *progress);
    for (uint32_t i = 0; i < count; i++)
        if (!progress[i])
            order_extend(plans, i, progress);
    free(progress);
    HR_EACH (number, plans->order)
        hr_plan_walk(plans, &plans->plans[*number]);
    hr_plans_inputs_find(plans);
    return true;
}

static void plan_free(hr_routine_plan *plan)
{
    for (size_t i = 0; plan->blocks && i < plan->routine->blocks.count; i++)
        free(plan->blocks[i].edges_in.items);
    HR_EACH (loop, plan->loops) {
        void *arrays[] = {loop->blocks.items,  loop->edges_in.items,   loop->edges_out.items,
                          loop->written.items, loop->carried.items,    loop->tests.items,
                          loop->stepped.items, loop->conditions.items, loop->references.items,
                          loop->exits.items};
        for (size_t i = 0; i < HR_LENGTH(arrays); i++)
            free(arrays[i]);
    }
    HR_EACH (site, plan->sites) {
        free(site->arguments.items);
        free(site->bindings.items);
    }
    void *arrays[] = {plan->blocks,       plan->edges,          plan->loops.items,
                      plan->sites.items,  plan->accesses.items, plan->strides.items,
                      plan->arrays.items, plan->outputs.items,  plan->inputs.items,
                      plan->bound.entries};
    for (size_t i = 0; i < HR_LENGTH(arrays); i++)
        free(arrays[i]);
    hr_store_free(&plan->store);
}

void hr_plans_free(hr_routine_plans *plans)
{
    for (size_t i = 0; i < plans->count; i++)
        plan_free(&plans->plans[i]);
    free(plans->plans);
    free(plans->order.items);
    free(plans->routines.entries);
    free(plans->needed.entries);
    hr_formulas_free(&plans->all);
}
