/* How each loop moves through each array, and which references reach the same data. */
#include "base/sort.h"
#include "estimate/cost/plan.h"

#include <math.h>
#include <stdlib.h>

enum { ARRAY_LIMIT = 256, ROW_POINTER_SCALE = 1024, NEIGHBOUR_TRIPS = 32 };

#define TERM(formula) (walk->all->terms.items[formula])
#define LOOP(index) (walk->plan->loops.items[index])

/* Returns what the address is in, and adds its distance from there to `*offset`. */
static hr_formula root_find(hr_walk *walk, hr_formula address, double scale, hr_formula *offset)
{
    hr_formulas *all = walk->all;
    hr_formula base = hr_formula_base(all, address), rest = hr_formula_sum(all, -1, base, address);
    hr_term term = TERM(base);
    *offset = hr_formula_sum(all, scale, rest, *offset);
    if (term.op == HR_F_CARRIED) {
        hr_formula ignored = all->zero;
        *offset = hr_formula_sum(all, scale, base, *offset);
        return root_find(walk, term.first, 1, &ignored);
    }
    bool is_member = term.op == HR_F_FIELD && (term.loops || TERM(term.a).op == HR_F_SUM);
    if (!is_member && (term.op != HR_F_ELEMENT || !term.loops))
        return base;
    hr_formula root =
        root_find(walk, term.a, is_member ? scale : scale * ROW_POINTER_SCALE, offset);
    if (is_member && rest == all->zero)
        return root;
    return hr_formula_make(all,
                           (hr_term){HR_F_FIELD, true, root, .name = hr_formula_name(all, base)});
}

/* A pointer or a second index that a loop carries starts where the outer loops put it. */
static uint32_t loops_find(hr_walk *walk, hr_formula offset)
{
    uint32_t loops = TERM(offset).loops;
    for (hr_formula rest = offset; rest; rest = TERM(rest).op == HR_F_SUM ? TERM(rest).b : 0) {
        hr_formula term = TERM(rest).op == HR_F_SUM ? TERM(rest).a : rest;
        if (TERM(term).op == HR_F_CARRIED && LOOP(TERM(term).b).index != term)
            loops |= loops_find(walk, TERM(term).first);
    }
    return loops;
}

static void extent_offer(hr_walk *walk, hr_plan_loop *loop, hr_formula trips, hr_name name)
{
    if (!loop->extent ||
        hr_formula_value(walk->all, trips) < hr_formula_value(walk->all, loop->extent)) {
        loop->extent = trips;
        loop->extent_name = name;
    }
}

/* Of the dimension that the loop walks, for when its trips are not known. One that starts where
 * data says for each outer trip, as over a row of a sparse matrix, walks only a part. */
static void extent_find(hr_walk *walk, hr_plan_loop *loop, const hr_plan_access *access,
                        double stride)
{
    hr_formulas *all = walk->all;
    hr_term start = TERM(TERM(loop->index).first);
    if (start.is_opaque && start.loops)
        return;
    if (TERM(access->root).op == HR_F_HEAP && access->loops == 1u << loop->depth) {
        hr_formula trips = hr_formula_of(all, HR_F_QUOTIENT, TERM(access->root).a,
                                         hr_formula_constant(all, stride));
        if (!TERM(trips).is_opaque && !TERM(trips).loops)
            extent_offer(walk, loop, trips, access->name);
        return;
    }
    const hr_code_shape *found =
        hr_code_shape_find(walk->plans->code, walk->routine->name, access->name);
    hr_code_shape shape = found ? *found : (hr_code_shape){0};
    double step = fabs(hr_formula_value(all, TERM(loop->index).step)), bytes = shape.item_bytes;
    for (int i = 0; i < shape.rank; i++) {
        double extent = shape.extents[walk->routine->is_fortran ? i : shape.rank - 1 - i];
        if (extent > 1 && stride == bytes * step)
            extent_offer(walk, loop, hr_formula_constant(all, ceil(extent / step)), access->name);
        bytes *= extent;
    }
}

static void access_examine(hr_walk *walk, hr_plan_access *access)
{
    hr_formulas *all = walk->all;
    hr_routine_plan *plan = walk->plan;
    access->offset = all->zero;
    access->root = root_find(walk, access->address, 1, &access->offset);
    access->loops = loops_find(walk, access->offset);
    access->first_stride = (uint32_t)plan->strides.count;
    uint32_t own = plan->blocks[access->block].loop;
    for (uint32_t depth = 0; depth <= LOOP(own).depth; depth++)
        HR_PUSH(plan->strides, NAN);
    for (uint32_t number = own; number; number = LOOP(number).parent) {
        hr_plan_loop *loop = &LOOP(number);
        if (!(TERM(access->offset).loops >> loop->depth & 1))
            continue;
        hr_formula next = hr_plan_next_trip(all, loop, access->offset);
        hr_formula step = next ? hr_formula_sum(all, -1, access->offset, next) : 0;
        double stride =
            !step || TERM(step).loops >> loop->depth & 1 ? 0 : fabs(hr_formula_value(all, step));
        plan->strides.items[access->first_stride + loop->depth] = stride;
        if (stride > 0 && access->site == HR_NONE)
            extent_find(walk, loop, access, stride);
        if (number == own) {
            loop->is_vectorisable &= stride == access->bytes;
            loop->needs_no_checks &=
                walk->routine->is_fortran || TERM(access->root).op != HR_F_PARAMETER;
        }
    }
}

typedef struct {
    uint32_t access;
    hr_formula root, row; /* the second is the part of the offset that the loop leaves alone */
    double constant, reach_bytes;
} candidate;

/* A loop that walks along rows has a group for each row. One that also walks across has one. */
static candidate candidate_create(hr_walk *walk, const hr_plan_loop *loop, uint32_t number)
{
    const hr_plan_access *access = &walk->plan->accesses.items[number];
    candidate self = {number, access->root, .reach_bytes = INFINITY};
    hr_formula row = walk->all->zero;
    int moving = 0;
    for (hr_formula rest = access->offset; TERM(rest).op == HR_F_SUM; rest = TERM(rest).b) {
        hr_term term = TERM(rest);
        if (!(TERM(term.a).loops >> loop->depth)) {
            row = hr_formula_sum(walk->all, term.value, term.a, row);
            continue;
        }
        moving += TERM(term.a).op == HR_F_CARRIED ? 1 : 2;
        self.reach_bytes = NEIGHBOUR_TRIPS * fabs(term.value);
    }
    if (moving != 1 || !loop->depth)
        return (candidate){number, access->root, .reach_bytes = INFINITY};
    self.row = row;
    self.constant = hr_formula_offset(walk->all, access->offset);
    return self;
}

static void references_find(hr_walk *walk, uint32_t number, const hr_indices *accesses)
{
    hr_routine_plan *plan = walk->plan;
    hr_plan_loop *loop = &LOOP(number);
    HR_ARRAY(candidate) all = {0};
    HR_EACH (access, *accesses)
        HR_PUSH(all, candidate_create(walk, loop, *access));
    HR_SORT_BY(each, all, (uint64_t)each->root << 32 | each->row, hr_sort_rising(each->constant));
    hr_table seen = {0};
    uint32_t group = 0;
    HR_EACH (at, all) {
        /* What has no row covers the rows of its array, which follow it. */
        const candidate *last = at == all.items ? NULL : at - 1;
        bool is_new = !last || last->root != at->root ||
                      (last->row &&
                       (last->row != at->row || at->constant - last->constant > at->reach_bytes));
        if (!is_new && !last->row)
            at->row = 0;
        if (is_new && last)
            group++;
        const hr_plan_access *access = &plan->accesses.items[at->access];
        if (!number && is_new && group < ARRAY_LIMIT)
            HR_PUSH(plan->arrays, (hr_plan_array){.root = at->root});
        if (!number && group < ARRAY_LIMIT)
            plan->arrays.items[group].is_stored |= access->is_store;
        uint64_t kind = access->site == HR_NONE ? (uint64_t)access->loops << 1 | access->is_store
                                                : (uint64_t)(at->access + 1) << 32;
        if (!HR_TABLE_AT(hr_plan_entry, seen, (uint64_t)group << 32 | access->block, kind)
                 ->number++)
            HR_PUSH(loop->references, (hr_plan_reference){at->access, group});
    }
    free(seen.entries);
    free(all.items);
}

void hr_walk_arrays_find(hr_walk *walk)
{
    hr_routine_plan *plan = walk->plan;
    hr_indices *within = hr_allocate(plan->loops.count, sizeof *within);
    HR_EACH (loop, plan->loops) {
        loop->is_vectorisable = loop->depth > 0;
        loop->needs_no_checks = TERM(loop->passes).op == HR_F_CONSTANT;
    }
    for (uint32_t i = 0; i < plan->accesses.count; i++) {
        access_examine(walk, &plan->accesses.items[i]);
        uint32_t loop = plan->blocks[plan->accesses.items[i].block].loop;
        for (; loop; loop = LOOP(loop).parent)
            HR_PUSH(within[loop], i);
        HR_PUSH(within[0], i);
    }
    for (uint32_t loop = 0; loop < plan->loops.count; loop++) {
        references_find(walk, loop, &within[loop]);
        free(within[loop].items);
    }
    free(within);
}
