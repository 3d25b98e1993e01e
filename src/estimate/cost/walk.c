/* A pass over a routine's blocks, with formulas for values. A loop's body is walked once: what it
 * changes is a carried value there, so that is repeated until all that it writes is known. */
#include "base/string_list.h"
#include "estimate/cost/junction.h"

#include <stdlib.h>
#include <string.h>

enum { REPEAT_LIMIT = 8, CARRIED_LIMIT = 128, OUTPUT_LIMIT = 2000, REMOTE_OUTPUT_LIMIT = 100 };

#define TERM(formula) (walk->all->terms.items[formula])
#define LOOP(index) (walk->plan->loops.items[index])

static void ways_doubt(hr_walk *walk)
{
    const hr_code_block *block = &walk->routine->blocks.items[walk->block];
    for (uint32_t i = 0; i < block->successor_count; i++)
        walk->edges[block->first_successor + i].is_doubtful = true;
    hr_walk_site(walk, HR_GUESS_BRANCH);
}

static void switch_leave(hr_walk *walk, const hr_code_statement *last, hr_formula rest)
{
    hr_formulas *all = walk->all;
    const hr_code_block *block = &walk->routine->blocks.items[walk->block];
    hr_formula value = hr_walk_compute(walk, last);
    for (uint32_t i = 0; i < block->successor_count; i++)
        walk->edges[block->first_successor + i].guard = all->zero;
    /* The default is listed first, and taken last. */
    for (uint32_t i = last->count - 3; i < last->count; i -= 3) {
        double least = hr_code_argument(walk->routine, last, i)->value;
        double most = hr_code_argument(walk->routine, last, i + 1)->value;
        hr_formula above = hr_formula_sum(all, 1, value, hr_formula_constant(all, 1 - least));
        hr_formula below = hr_formula_sum(all, -1, value, hr_formula_constant(all, most + 1));
        hr_formula holds =
            hr_formula_of(all, HR_F_POSITIVE, hr_formula_of(all, HR_F_MIN, above, below), 0);
        hr_formula guard = hr_guard_narrow(walk, rest, holds);
        rest = hr_guard_narrow(walk, rest, hr_formula_of(all, HR_F_NOT, holds, 0));
        uint32_t edge = block->first_successor, end = edge + block->successor_count;
        while (edge + 1 < end &&
               walk->plan->edges[edge].to != hr_code_argument(walk->routine, last, i + 2)->value)
            edge++;
        walk->edges[edge].guard = hr_formula_of(all, HR_F_OR, walk->edges[edge].guard, guard);
    }
    if (TERM(value).is_opaque)
        ways_doubt(walk);
}

/* Whether a block reports that an assertion or one of the compiler's own checks has failed. */
static bool is_failure(hr_walk *walk, uint32_t number)
{
    static const char reports[] = "__assert_fail _gfortran_runtime_error* _gfortran_os_error*";
    const hr_code_block *block = &walk->routine->blocks.items[number];
    if (!walk->plan->blocks[number].is_dead_end || !block->count)
        return false;
    const hr_code_statement *last =
        &walk->routine->statements.items[block->first + block->count - 1];
    hr_name symbol = 0;
    if (last->action == HR_DO_CALL)
        hr_plans_callee(walk->plans, walk->routine, last, &symbol);
    const char *name = hr_name_text(walk->all->names, symbol);
    return hr_string_listed(reports, name, strlen(name));
}

/* Where data decides whether the program stops, the way that goes on is not in doubt. */
static void fork_leave(hr_walk *walk, hr_formula test)
{
    uint32_t first = walk->routine->blocks.items[walk->block].first_successor;
    struct hr_walk_edge *edges = &walk->edges[first];
    const hr_plan_edge *ways = &walk->plan->edges[first];
    for (uint32_t i = 0; i < 2; i++)
        if (is_failure(walk, ways[i].to)) {
            edges[i].guard = walk->all->zero;
            return;
        }
    const hr_formula holds[] = {test, hr_formula_of(walk->all, HR_F_NOT, test, 0)};
    bool leaves_loop = false;
    for (uint32_t i = 0; i < 2; i++) {
        const hr_plan_block *to = &walk->plan->blocks[ways[i].to];
        leaves_loop |= !to->is_dead_end && !hr_plan_holds(walk->plan, walk->loop, to->loop);
        edges[i].guard = hr_guard_narrow(walk, edges[i].guard, holds[i]);
        edges[i].doubt = TERM(test).is_opaque ? holds[i] : 0;
        edges[i].is_doubtful |=
            TERM(test).is_opaque && !walk->plan->blocks[ways[1 - i].to].is_dead_end;
    }
    if (TERM(test).is_opaque && !leaves_loop)
        hr_walk_site(walk, HR_GUESS_BRANCH)->test = test;
}

static void block_leave(hr_walk *walk, const hr_code_statement *last, bool is_doubtful)
{
    const hr_code_block *block = &walk->routine->blocks.items[walk->block];
    hr_formula guard = walk->plan->blocks[walk->block].guard;
    for (uint32_t i = 0; i < block->successor_count; i++)
        walk->edges[block->first_successor + i] =
            (struct hr_walk_edge){.guard = guard, .state = walk->state, .is_doubtful = is_doubtful};
    if (last && last->action == HR_DO_SWITCH)
        switch_leave(walk, last, guard);
    else if (last && last->target == HR_CODE_NONE && last->action <= HR_DO_UNEQUAL &&
             block->successor_count == 2)
        fork_leave(walk, hr_walk_compute(walk, last));
    else if (block->successor_count > 1) /* a jump to a label's address, or setjmp */
        ways_doubt(walk);
}

static bool is_followed(hr_code_type type)
{
    return type.kind == HR_TYPE_INTEGER || type.kind == HR_TYPE_POINTER;
}

static hr_formula carried_make(hr_walk *walk, uint32_t loop, uint32_t key, hr_name name,
                               hr_formula first)
{
    hr_formula carried = hr_formula_make(
        walk->all, (hr_term){.op = HR_F_CARRIED,
                             .is_pointer = TERM(hr_formula_base(walk->all, first)).is_pointer,
                             .a = walk->plan->number,
                             .b = loop,
                             .c = key,
                             .name = name,
                             .loops = 1u << LOOP(loop).depth});
    TERM(carried).first = first;
    TERM(carried).next = TERM(carried).step = TERM(carried).final = 0;
    HR_PUSH(LOOP(loop).carried, carried);
    return carried;
}

/* The merges of a header are the loop's affair. */
static void block_walk(hr_walk *walk, uint32_t number, const hr_junction *at)
{
    const hr_code_block *code = &walk->routine->blocks.items[number];
    hr_plan_block *block = &walk->plan->blocks[number];
    block->guard = block->is_always && at->guard != walk->all->zero ? walk->all->one : at->guard;
    block->first_site = (uint32_t)walk->plan->sites.count;
    if (block->guard == walk->all->zero)
        return;
    walk->block = number;
    walk->state = at->state;
    const hr_code_statement *statement = NULL;
    for (uint32_t i = 0; i < code->count; i++) {
        walk->statement = code->first + i;
        statement = &walk->routine->statements.items[walk->statement];
        if (statement->target != HR_CODE_NONE) {
            const hr_code_operand *target = &walk->routine->operands.items[statement->target];
            if (target->kind == HR_OPERAND_REGISTER)
                walk->definitions[target->a] = walk->statement + 1;
        }
        if (statement->action != HR_DO_PHI)
            hr_walk_statement(walk, statement);
        else if (number != LOOP(walk->loop).header &&
                 is_followed(hr_statement_type(walk->routine, statement)))
            hr_walk_assign(walk, statement, hr_junction_value(walk, statement, at));
    }
    if (statement && block->is_dead_end && at->is_doubtful)
        hr_walk_site(walk, HR_GUESS_BRANCH);
    block_leave(walk, statement, at->is_doubtful && !block->is_always);
    block->site_count = (uint32_t)walk->plan->sites.count - block->first_site;
}

/* Gives each register that the header merges a carried value or, at the end, its next one. */
static void registers_carry(hr_walk *walk, uint32_t loop, const hr_junction *at, bool is_end)
{
    const hr_code_routine *routine = walk->routine;
    const hr_code_block *header = &routine->blocks.items[LOOP(loop).header];
    const hr_formula *carried = LOOP(loop).carried.items; /* at the end; registers come first */
    for (walk->statement = header->first; walk->statement < header->first + header->count;
         walk->statement++) {
        const hr_code_statement *merge = &routine->statements.items[walk->statement];
        if (merge->action != HR_DO_PHI || !is_followed(hr_statement_type(routine, merge)))
            continue;
        uint32_t target = routine->operands.items[merge->target].a;
        const hr_code_variable *variable = &routine->variables.items[target];
        hr_formula value = hr_junction_value(walk, merge, at);
        if (is_end)
            TERM(*carried++).next = value;
        else
            walk->values[target] = carried_make(walk, loop, UINT32_MAX - target,
                                                variable->is_users ? variable->name : 0, value);
        walk->homes[target] = loop;
    }
}

static hr_state memory_carry(hr_walk *walk, uint32_t loop, hr_state before)
{
    hr_store *store = &walk->plan->store;
    hr_state state = before;
    HR_EACH (key, LOOP(loop).written)
        if (TERM(*key).op == HR_F_WHOLE) {
            hr_formula cause = hr_formula_unknown(walk->all, *key, LOOP(loop).header, false);
            state = hr_store_fill(store, state, TERM(*key).a, cause);
        }
    HR_EACH (key, LOOP(loop).written)
        if (TERM(*key).op != HR_F_WHOLE && LOOP(loop).written.count > CARRIED_LIMIT &&
            TERM(*key).op != HR_F_OBJECT) {
            /* A loop that drives a whole program carries only plain variables. */
            hr_formula old = hr_store_load(store, before, *key, false);
            state = hr_store_put(store, state, *key,
                                 hr_store_lost(store, *key, old, LOOP(loop).header), 0);
        } else if (TERM(*key).op != HR_F_WHOLE) {
            hr_formula carried = carried_make(walk, loop, *key, hr_formula_name(walk->all, *key),
                                              hr_store_load(store, before, *key, false));
            state = hr_store_put(store, state, *key, carried, 0);
        }
    return state;
}

/* Adds to a list the keys of the log from `start` that it lacks. Returns whether there were any. */
static bool keys_gather(const hr_store *store, size_t start, hr_formula_list *keys)
{
    hr_table seen = {0};
    size_t before = keys->count;
    HR_EACH (key, *keys)
        HR_TABLE_AT(hr_plan_entry, seen, 0, *key)->number = 1;
    for (size_t i = start; i < store->log.count; i++)
        if (!HR_TABLE_AT(hr_plan_entry, seen, 0, store->log.items[i])->number++)
            HR_PUSH(*keys, store->log.items[i]);
    free(seen.entries);
    return keys->count > before;
}

static void blocks_walk(hr_walk *walk, uint32_t loop, hr_state state);

/* Makes a loop as if nothing reached it. */
static void blocks_clear(hr_walk *walk, uint32_t loop)
{
    HR_EACH (number, LOOP(loop).blocks) {
        hr_plan_block *block = &walk->plan->blocks[*number];
        if (block->loop != loop) {
            LOOP(block->loop).guard = walk->all->zero;
            blocks_clear(walk, block->loop);
            continue;
        }
        block->guard = walk->all->zero;
        block->site_count = 0;
        block->is_test = false;
        block->work = (hr_cost_work){0};
        const hr_code_block *code = &walk->routine->blocks.items[*number];
        memset(&walk->edges[code->first_successor], 0, code->successor_count * sizeof *walk->edges);
    }
}

static void body_walk(hr_walk *walk, uint32_t loop, const hr_junction *entry)
{
    hr_routine_plan *plan = walk->plan;
    size_t sites = plan->sites.count, accesses = plan->accesses.count,
           start = plan->store.log.count;
    for (;;) {
        LOOP(loop).carried.count = 0;
        walk->loop = LOOP(loop).parent;
        registers_carry(walk, loop, entry, false);
        blocks_walk(walk, loop, memory_carry(walk, loop, entry->state));
        if (!keys_gather(&plan->store, start, &LOOP(loop).written))
            return;
        if (LOOP(loop).repeats++ >= REPEAT_LIMIT) {
            plan->is_partial = true;
            return;
        }
        while (plan->sites.count > sites)
            free(plan->sites.items[--plan->sites.count].arguments.items);
        plan->accesses.count = accesses;
        plan->store.log.count = start;
        blocks_clear(walk, loop);
    }
}

static void loop_walk(hr_walk *walk, uint32_t loop)
{
    hr_store *store = &walk->plan->store;
    hr_junction entry = hr_junction_create(walk, &LOOP(loop).edges_in);
    LOOP(loop).guard = entry.guard;
    if (!entry.arrivals.count)
        return;
    body_walk(walk, loop, &entry);
    hr_junction end = hr_junction_create(walk, &walk->plan->blocks[LOOP(loop).header].edges_in);
    registers_carry(walk, loop, &end, true);
    HR_EACH (carried, LOOP(loop).carried) {
        hr_term term = TERM(*carried);
        hr_formula next =
            term.next ? term.next : hr_store_load(store, end.state, term.c, term.is_pointer);
        hr_formula step = hr_formula_sum(walk->all, -1, *carried, next);
        TERM(*carried).next = next;
        TERM(*carried).step = TERM(step).loops & term.loops ? 0 : step;
    }
    hr_walk_trips_find(walk, loop, entry.is_doubtful);
    walk->loop = LOOP(loop).parent;
    free(entry.arrivals.items);
    free(end.arrivals.items);
}

static void blocks_walk(hr_walk *walk, uint32_t loop, hr_state state)
{
    walk->loop = loop;
    const hr_indices blocks = LOOP(loop).blocks;
    HR_EACH (block, blocks) {
        if (walk->plan->blocks[*block].loop != loop) {
            loop_walk(walk, walk->plan->blocks[*block].loop);
            continue;
        }
        hr_junction at = block == blocks.items
                             ? (hr_junction){.guard = walk->all->one, .state = state}
                             : hr_junction_create(walk, &walk->plan->blocks[*block].edges_in);
        block_walk(walk, *block, &at);
        free(at.arrivals.items);
    }
}

static void routine_walk(hr_walk *walk)
{
    hr_routine_plan *plan = walk->plan;
    const hr_code_routine *routine = walk->routine;
    for (size_t i = 0; i < routine->blocks.count; i++)
        plan->blocks[i].guard = walk->all->zero;
    HR_EACH (loop, plan->loops)
        loop->guard = walk->all->zero;
    hr_state state = 0;
    HR_EACH (variable, routine->variables)
        if (variable->storage == HR_IN_FRAME && variable->parameter != HR_NONE &&
            variable->type.kind == HR_TYPE_INTEGER)
            state = hr_store_put(&plan->store, state, hr_walk_object(walk, variable),
                                 hr_walk_parameter(walk, variable), 0);
    blocks_walk(walk, 0, state);
}

static hr_term key_root(const hr_walk *walk, hr_formula key)
{
    while (TERM(key).op == HR_F_WHOLE || TERM(key).op == HR_F_FIELD || TERM(key).op == HR_F_SUM)
        key = TERM(key).a;
    return TERM(key);
}

/* What lies behind further pointers multiplies from caller to caller, so less of it is followed. */
static size_t output_limit(const hr_walk *walk, hr_formula key)
{
    int op = key_root(walk, key).op;
    return op == HR_F_OBJECT || op == HR_F_PARAMETER ? OUTPUT_LIMIT : REMOTE_OUTPUT_LIMIT;
}

/* An aggregate that is passed by value is the routine's own copy. */
static bool is_in_copy(const hr_walk *walk, hr_formula key)
{
    hr_term root = key_root(walk, key);
    if (root.op == HR_F_PARAMETER)
        HR_EACH (variable, walk->routine->variables)
            if (variable->parameter == root.c)
                return variable->type.kind == HR_TYPE_AGGREGATE;
    return false;
}

/* What callers see of its stores: first the aggregates, then the values that were set in them. */
static void outputs_find(hr_walk *walk)
{
    hr_routine_plan *plan = walk->plan;
    hr_formula_list keys = {0};
    keys_gather(&plan->store, 0, &keys);
    for (int wholes = 1; wholes >= 0; wholes--)
        HR_EACH (key, keys) {
            hr_term term = TERM(*key);
            if ((term.op == HR_F_WHOLE) != wholes ||
                hr_address_is_automatic(walk->all, wholes ? term.a : *key) ||
                is_in_copy(walk, *key))
                continue;
            if (plan->outputs.count >= output_limit(walk, *key)) {
                plan->is_partial = true;
                continue;
            }
            hr_formula value = wholes ? hr_store_whole(&plan->store, walk->final_state, *key)
                                      : hr_store_load(&plan->store, walk->final_state, *key, false);
            if (value && (TERM(value).op != HR_F_ENTRY || TERM(value).a != *key))
                HR_PUSH(plan->outputs, (hr_plan_output){*key, value});
        }
    free(keys.items);
}

void hr_plan_walk(hr_routine_plans *plans, hr_routine_plan *plan)
{
    const hr_code_routine *routine = plan->routine;
    size_t variables = routine->variables.count + 1;
    hr_walk walk = {.plans = plans,
                    .all = &plans->all,
                    .plan = plan,
                    .routine = routine,
                    .values = hr_allocate(variables, sizeof *walk.values),
                    .homes = hr_allocate(variables, sizeof *walk.homes),
                    .definitions = hr_allocate(variables, sizeof *walk.definitions),
                    .addresses = hr_allocate(routine->operands.count + 1, sizeof *walk.addresses),
                    .edges = hr_allocate(routine->successors.count + 1, sizeof *walk.edges)};
    plan->store.all = &plans->all;
    routine_walk(&walk);
    outputs_find(&walk);
    plan->is_partial |= routine->has_assembly || (walk.is_recursive && plan->outputs.count);
    hr_walk_arrays_find(&walk);
    hr_walk_count(&walk);
    hr_walk_chains_find(&walk);
    plan->is_walked = true;
    free(walk.values);
    free(walk.homes);
    free(walk.definitions);
    free(walk.addresses);
    free(walk.edges);
}
