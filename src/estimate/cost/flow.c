/* The loops of a routine, and the order in which its blocks are walked. */
#include "base/loop_forest.h"
#include "estimate/cost/plan.h"

#include <stdlib.h>

/* The blocks that the entry reaches, in the order in which a depth-first search finishes them. */
static hr_indices blocks_finish(const hr_code_routine *routine)
{
    hr_indices finished = {0}, stack = {0};
    uint32_t *tried = hr_allocate(routine->blocks.count, sizeof *tried); /* successors, plus 1 */
    HR_PUSH(stack, 0);
    tried[0] = 1;
    while (stack.count) {
        uint32_t at = stack.items[stack.count - 1];
        const hr_code_block *block = &routine->blocks.items[at];
        if (tried[at] > block->successor_count) {
            HR_PUSH(finished, at);
            stack.count--;
            continue;
        }
        uint32_t to = routine->successors.items[block->first_successor + tried[at]++ - 1];
        if (!tried[to]) {
            tried[to] = 1;
            HR_PUSH(stack, to);
        }
    }
    free(stack.items);
    free(tried);
    return finished;
}

static hr_loop_forest forest_find(hr_routine_plan *plan)
{
    const hr_code_routine *routine = plan->routine;
    uint32_t *roots = hr_allocate(routine->blocks.count, sizeof *roots);
    hr_arc *arcs = hr_allocate(routine->successors.count + 1, sizeof *arcs);
    for (uint32_t from = 0; from < routine->blocks.count; from++) {
        const hr_code_block *block = &routine->blocks.items[from];
        roots[from] = from;
        for (uint32_t i = 0, e = block->first_successor; i < block->successor_count; i++, e++) {
            plan->edges[e] = (hr_plan_edge){from, routine->successors.items[e]};
            arcs[e] = (hr_arc){from, routine->successors.items[e], 0};
        }
        plan->blocks[from].loop = HR_NONE;
        plan->blocks[from].is_dead_end =
            !block->successor_count &&
            (!block->count ||
             routine->statements.items[block->first + block->count - 1].action != HR_DO_RETURN);
    }
    hr_loop_forest forest =
        hr_loop_forest_find(roots, routine->blocks.count, arcs, routine->successors.count);
    free(roots);
    free(arcs);
    return forest;
}

static bool loops_make(hr_routine_plan *plan, const hr_loop_forest *forest,
                       const hr_indices *finished)
{
    uint32_t *numbers = hr_allocate(forest->loops.count + 1, sizeof *numbers);
    HR_PUSH(plan->loops, (hr_plan_loop){.header = HR_NONE});
    bool ok = true;
    for (size_t i = finished->count; i-- > 0;) {
        uint32_t block = finished->items[i], cycle = forest->node_loop[block];
        if (cycle != HR_NO_LOOP && forest->loops.items[cycle].header == block) {
            uint32_t outer = forest->loops.items[cycle].parent;
            hr_plan_loop loop = {.parent = outer == HR_NO_LOOP ? 0 : numbers[outer],
                                 .header = block};
            loop.depth = plan->loops.items[loop.parent].depth + 1;
            ok &= loop.depth <= HR_DEPTH_LIMIT;
            HR_PUSH(plan->loops.items[loop.parent].blocks, block);
            numbers[cycle] = (uint32_t)plan->loops.count;
            HR_PUSH(plan->loops, loop);
        }
        uint32_t own = plan->blocks[block].loop = cycle == HR_NO_LOOP ? 0 : numbers[cycle];
        HR_PUSH(plan->loops.items[own].blocks, block);
    }
    free(numbers);
    return ok;
}

/* A jump into the middle of a loop is guessed to be one to its top. `reach` holds, for each block
 * in its loop and each header in the parent, the farthest block that it jumps to. */
static void edge_sort(hr_routine_plan *plan, uint32_t edge, const uint32_t *places, uint32_t *reach)
{
    uint32_t from = plan->edges[edge].from, to = plan->edges[edge].to;
    uint32_t inner = plan->blocks[from].loop, target = plan->blocks[to].loop, entered = HR_NONE;
    size_t source = 2 * (size_t)from;
    for (; !hr_plan_holds(plan, inner, target); inner = plan->loops.items[inner].parent) {
        HR_PUSH(plan->loops.items[inner].edges_out, edge);
        source = 2 * (size_t)plan->loops.items[inner].header + 1;
    }
    for (; target != inner; target = plan->loops.items[target].parent)
        entered = target;
    if (entered == HR_NONE)
        HR_PUSH(plan->blocks[to].edges_in, edge);
    else
        HR_PUSH(plan->loops.items[entered].edges_in, edge);
    to = entered == HR_NONE ? to : plan->loops.items[entered].header;
    plan->is_partial |= to != plan->edges[edge].to;
    uint32_t place = to == plan->loops.items[inner].header ? HR_NONE : places[to];
    reach[source] = place > reach[source] ? place : reach[source];
}

bool hr_plan_flow_find(hr_routine_plan *plan)
{
    const hr_code_routine *routine = plan->routine;
    size_t count = routine->blocks.count;
    plan->blocks = hr_allocate(count, sizeof *plan->blocks);
    plan->edges = hr_allocate(routine->successors.count + 1, sizeof *plan->edges);
    hr_loop_forest forest = forest_find(plan);
    hr_indices finished = blocks_finish(routine);
    bool ok = loops_make(plan, &forest, &finished);
    uint32_t *places = hr_allocate(count, sizeof *places);
    uint32_t *reach = hr_allocate(2 * count, sizeof *reach);
    for (size_t i = 0; i < finished.count; i++)
        places[finished.items[i]] = (uint32_t)(finished.count - i);
    for (uint32_t edge = 0; ok && edge < routine->successors.count; edge++)
        if (places[plan->edges[edge].from])
            edge_sort(plan, edge, places, reach);
    for (uint32_t loop = 1; loop < plan->loops.count; loop++) {
        uint32_t farthest = 0;
        HR_EACH (block, plan->loops.items[loop].blocks) {
            bool is_own = plan->blocks[*block].loop == loop;
            plan->blocks[*block].is_always = is_own && farthest <= places[*block];
            uint32_t place = reach[2 * (size_t)*block + (is_own ? 0 : 1)];
            farthest = place > farthest ? place : farthest;
        }
    }
    free(places);
    free(reach);
    free(finished.items);
    hr_loop_forest_free(&forest);
    return ok;
}
