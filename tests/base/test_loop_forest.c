/* The loop finder against the definition, worked out the slow way on seeded random graphs. */
#include "base/loop_forest.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MAX_NODES = 14, MAX_ARCS = 3 * MAX_NODES };

typedef struct {
    uint32_t node_count, arc_count;
    hr_arc arcs[MAX_ARCS];
    uint32_t reached, descendants[MAX_NODES]; /* sets of nodes, a bit each */
} graph;

static uint32_t descend(graph *g, uint32_t node)
{
    g->reached |= 1U << node;
    g->descendants[node] = 1U << node;
    for (const hr_arc *arc = g->arcs; arc < g->arcs + g->arc_count; arc++)
        if (arc->from == node && !(g->reached >> arc->to & 1))
            g->descendants[node] |= descend(g, arc->to);
    return g->descendants[node];
}

/* The descendants that lead back to the header through descendants. */
static uint32_t loop_by_definition(const graph *g, uint32_t header)
{
    uint32_t members = 0;
    for (uint32_t round = 0; round < g->node_count; round++)
        for (const hr_arc *arc = g->arcs; arc < g->arcs + g->arc_count; arc++)
            if ((members | 1U << header) >> arc->to & 1)
                members |= g->descendants[header] & 1U << arc->from;
    return members;
}

static bool lies_in(const hr_loop_forest *forest, uint32_t innermost, uint32_t header)
{
    for (uint32_t loop = innermost; loop != HR_NO_LOOP; loop = forest->loops.items[loop].parent) {
        assert_true(forest->loops.items[loop].parent > loop);
        if (forest->loops.items[loop].header == header)
            return true;
    }
    return false;
}

static void random_graphs_have_the_loops_of_the_definition(void **state)
{
    (void)state;
    unsigned seed = 1, loops = 0;
    for (int trial = 0; trial < 5000; trial++) {
        graph g = {.node_count = 1 + (uint32_t)rand_r(&seed) % MAX_NODES};
        g.arc_count = (uint32_t)rand_r(&seed) % (3 * g.node_count);
        for (uint32_t i = 0; i < g.arc_count; i++) {
            g.arcs[i].from = (uint32_t)rand_r(&seed) % g.node_count;
            g.arcs[i].to = (uint32_t)rand_r(&seed) % g.node_count;
        }
        uint32_t roots[MAX_NODES];
        for (uint32_t node = 0; node < g.node_count; node++) {
            roots[node] = node;
            if (!(g.reached >> node & 1))
                descend(&g, node);
        }
        hr_loop_forest forest = hr_loop_forest_find(roots, g.node_count, g.arcs, g.arc_count);
        for (uint32_t header = 0; header < g.node_count; header++) {
            uint32_t members = loop_by_definition(&g, header);
            loops += members != 0;
            for (uint32_t node = 0; node < g.node_count; node++)
                assert_int_equal(lies_in(&forest, forest.node_loop[node], header),
                                 members >> node & 1);
            for (uint32_t i = 0; i < g.arc_count; i++)
                assert_int_equal(lies_in(&forest, forest.arc_loop[i], header),
                                 members >> g.arcs[i].from & members >> g.arcs[i].to & 1);
        }
        hr_loop_forest_free(&forest);
    }
    assert_true(loops > 5000);
}

/* Each loop of a deep nest can also be entered at the innermost block: the case that takes the
 * textbook method quadratic time, and a recursive one its stack. */
static void a_deep_irreducible_nest_is_found(void **state)
{
    (void)state;
    const uint32_t depth = 200000;
    HR_ARRAY(hr_arc) arcs = {0};
    uint32_t *roots = hr_allocate(depth + 2, sizeof *roots);
    for (uint32_t node = 1; node <= depth; node++) {
        HR_PUSH(arcs, (hr_arc){node - 1, node, 1});
        HR_PUSH(arcs, (hr_arc){depth + 1, node, 1});
        roots[node] = node;
    }
    for (uint32_t node = 0; node <= depth; node++)
        HR_PUSH(arcs, (hr_arc){node, depth + 1, 1});
    roots[depth + 1] = depth + 1;
    hr_loop_forest forest = hr_loop_forest_find(roots, depth + 2, arcs.items, arcs.count);
    assert_int_equal(forest.loops.count, depth);
    assert_int_equal(forest.node_loop[0], HR_NO_LOOP);
    assert_int_equal(forest.loops.items[forest.node_loop[depth + 1]].header, depth);
    hr_loop_forest_free(&forest);
    free(arcs.items);
    free(roots);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_have_the_loops_of_the_definition),
        cmocka_unit_test(a_deep_irreducible_nest_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
