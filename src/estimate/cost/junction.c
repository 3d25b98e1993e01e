#include "estimate/cost/junction.h"

#include <stdlib.h>

enum { PAIRED_GUARDS = 32 };

#define TERM(formula) (walk->all->terms.items[formula])

hr_formula hr_guard_narrow(hr_walk *walk, hr_formula guard, hr_formula condition)
{
    if (TERM(condition).is_opaque)
        return guard;
    hr_formula narrowed = hr_formula_of(walk->all, HR_F_AND, guard, condition);
    walk->plan->is_partial |= TERM(narrowed).is_opaque; /* it is nested too deeply */
    return TERM(narrowed).is_opaque ? guard : narrowed;
}

/* Any guard as a wider one and a condition. */
static hr_term guard_split(hr_walk *walk, hr_formula guard)
{
    return TERM(guard).op == HR_F_AND ? TERM(guard) : (hr_term){.a = walk->all->one, .b = guard};
}

static bool are_two_ways(hr_walk *walk, hr_formula a, hr_formula b)
{
    hr_term first = guard_split(walk, a), second = guard_split(walk, b);
    hr_formula other = hr_formula_of(walk->all, HR_F_NOT, first.b, 0);
    return (first.a == second.a && other == second.b) ||
           hr_formula_of(walk->all, HR_F_NOT, a, 0) == b;
}

/* One guard for either of two, if there is a simple one; else 0. */
static hr_formula guards_pair(hr_walk *walk, hr_formula a, hr_formula b)
{
    if (a == b || guard_split(walk, b).a == a || a == walk->all->one)
        return a;
    if (guard_split(walk, a).a == b || b == walk->all->one)
        return b;
    if (hr_formula_of(walk->all, HR_F_NOT, a, 0) == b)
        return walk->all->one;
    return are_two_ways(walk, a, b) ? guard_split(walk, a).a : 0;
}

static hr_formula guards_join(hr_walk *walk, const hr_junction *at)
{
    hr_formula_list apart = {0};
    for (size_t i = at->arrivals.count; i-- > 0;) {
        hr_formula guard = at->arrivals.items[i].guard;
        for (size_t j = 0; j < apart.count && j < PAIRED_GUARDS; j++) {
            hr_formula both = guards_pair(walk, guard, apart.items[j]);
            if (both) {
                guard = both;
                apart.items[j] = apart.items[--apart.count];
                j = SIZE_MAX;
            }
        }
        HR_PUSH(apart, guard);
    }
    hr_formula any = walk->all->zero;
    HR_EACH (guard, apart)
        any = hr_formula_of(walk->all, HR_F_OR, any, *guard);
    free(apart.items);
    walk->plan->is_partial |= TERM(any).is_opaque;
    return TERM(any).is_opaque ? walk->all->one : any;
}

/* What holds on the way with `guard`, and not on those with `others`. */
static hr_formula condition_between(hr_walk *walk, hr_formula guard, hr_formula others)
{
    if (!are_two_ways(walk, guard, others))
        return hr_formula_of(walk->all, HR_F_DECIDE, guard, others);
    hr_term own = guard_split(walk, guard);
    return own.a == guard_split(walk, others).a ? own.b : guard;
}

hr_junction hr_junction_create(hr_walk *walk, const hr_indices *edges)
{
    hr_formulas *all = walk->all;
    hr_junction at = {.guard = all->zero};
    HR_EACH (number, *edges) {
        struct hr_walk_edge edge = walk->edges[*number];
        hr_junction_way next = {.from = walk->plan->edges[*number].from};
        if (!edge.guard || edge.guard == all->zero)
            continue;
        at.is_doubtful |= edge.is_doubtful;
        next.guard = edge.guard;
        if (at.arrivals.count) {
            next.condition = condition_between(walk, next.guard, at.guard);
            edge.state = hr_store_merge(&walk->plan->store, next.condition, edge.state, at.state,
                                        walk->plan->edges[*number].to);
        }
        at.state = edge.state;
        hr_formula paired = guards_pair(walk, at.guard, next.guard);
        at.guard = paired ? paired : hr_formula_of(all, HR_F_OR, at.guard, next.guard);
        HR_PUSH(at.arrivals, next);
    }
    at.guard = guards_join(walk, &at);
    return at;
}

hr_formula hr_junction_value(hr_walk *walk, const hr_code_statement *merge, const hr_junction *at)
{
    hr_code_type type = hr_statement_type(walk->routine, merge);
    hr_formula merged = 0;
    HR_EACH (way, at->arrivals) {
        uint32_t i = 0;
        while (i < merge->count &&
               hr_code_argument(walk->routine, merge, i + 1)->value != way->from)
            i += 2;
        hr_formula value =
            i < merge->count ? hr_walk_value(walk, hr_code_argument(walk->routine, merge, i), type)
                             : hr_walk_cause(walk);
        merged = merged ? hr_formula_select(walk->all, way->condition, value, merged) : value;
    }
    return merged ? merged : hr_walk_cause(walk);
}
