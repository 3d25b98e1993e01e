#include "sketch.h"

#include "profile/calls/charges.h"
#include "profile/calls/startup.h"
#include "recording/merge/merge.h"
#include "wire/epoch.h"

#define CALL_RAX "\xff\xd0"

static uint64_t end_of(const sketch *s, size_t block)
{
    return s->recording.blocks.items[block].address + s->recording.blocks.items[block].length;
}

static size_t leaf_add(sketch *s, const char *name, uint64_t calls)
{
    sketch_function(s, name);
    return sketch_block(s, RET, calls);
}

static void target_add(sketch *s, size_t from, size_t to, uint64_t count)
{
    const hr_block *blocks = s->recording.blocks.items;
    HR_PUSH(s->recording.targets, (hr_target){blocks[from].module, blocks[to].module,
                                              end_of(s, from), blocks[to].address, count});
}

/* A sample at the last of the blocks, below the calls that end the others. */
static void path_add(sketch *s, const size_t *blocks, size_t count, hr_time_kind kind,
                     double time_s)
{
    uint32_t parent = HR_NO_PATH;
    for (size_t i = 0; i + 1 < count; i++) {
        HR_PUSH(s->recording.paths,
                (hr_path_node){parent, s->recording.blocks.items[blocks[i]].module,
                               end_of(s, blocks[i]) - 1, HR_PATH_CALLER, 0, 0, 0});
        parent = (uint32_t)s->recording.paths.count - 1;
    }
    sketch_sample(s, blocks[count - 1], 0, kind, time_s);
    hr_sample sample = s->recording.samples.items[s->recording.samples.count - 1];
    HR_PUSH(s->recording.paths, (hr_path_node){parent, sample.module, sample.address, kind,
                                               sample.hits, sample.time_ns, 0});
}

#define PATH(s, kind, time_s, ...)                                                                 \
    path_add(s, (size_t[]){__VA_ARGS__}, HR_LENGTH(((size_t[]){__VA_ARGS__})), kind, time_s)

typedef struct {
    hr_profile profile;
    const hr_call_tree *tree;
    hr_call_graph graph;
} analysis;

static void analyse(sketch *s, analysis *a)
{
    hr_recording_merge(&s->recording);
    a->profile = hr_profile_create(&s->recording, &s->machine);
    a->tree = hr_profile_calls(&a->profile);
    a->graph = hr_call_graph_create(a->tree);
}

static void analysis_free(sketch *s, analysis *a)
{
    hr_call_graph_free(&a->graph);
    hr_profile_free(&a->profile);
    sketch_free(s);
}

static uint32_t routine_named(const analysis *a, const char *name)
{
    for (uint32_t i = 0; i < a->tree->routines.count; i++)
        if (strcmp(a->tree->routines.items[i].name, name) == 0)
            return i;
    fail_msg("no routine is called %s", name);
    return 0;
}

static hr_call_arc arc_of(const analysis *a, const char *caller, const char *callee)
{
    HR_EACH (arc, a->graph.arcs)
        if (arc->caller == routine_named(a, caller) && arc->callee == routine_named(a, callee))
            return *arc;
    fail_msg("%s does not call %s", caller, callee);
    return (hr_call_arc){0};
}

static double inclusive_s(const analysis *a, const char *name)
{
    return hr_call_cost_s(&a->tree->routines.items[routine_named(a, name)].inclusive);
}

static void recursion_is_taken_once(void **state)
{
    (void)state;
    sketch s = sketch_create(10);
    sketch_function(&s, "a");
    size_t a_calls = sketch_block(&s, CALL, 1);
    sketch_function(&s, "b");
    size_t b_calls = sketch_block(&s, CALL, 1);
    PATH(&s, HR_TIME_COUNTED, 3, a_calls, b_calls, a_calls, b_calls);
    PATH(&s, HR_TIME_COUNTED, 1, a_calls);
    analysis a;
    analyse(&s, &a);
    assert_near(inclusive_s(&a, "a"), 4);
    assert_near(inclusive_s(&a, "b"), 3);
    assert_near(arc_of(&a, "a", "b").time_s, 3);
    analysis_free(&s, &a);
}

static void time_that_found_no_room_has_unknown_callers(void **state)
{
    (void)state;
    sketch s = sketch_create(10);
    sketch_function(&s, "main");
    size_t call = sketch_block(&s, CALL, 1), work = leaf_add(&s, "work", 1);
    PATH(&s, HR_TIME_COUNTED, 3, call, work);
    sketch_sample(&s, work, 0, HR_TIME_COUNTED, 1);
    analysis a;
    analyse(&s, &a);
    assert_near(inclusive_s(&a, "main"), 3);
    assert_near(inclusive_s(&a, "[unknown callers]"), 1);
    assert_near(inclusive_s(&a, "work"), 4);
    assert_near(a.tree->rooted_fraction, 0.75);
    analysis_free(&s, &a);
}

/* f has 10 direct calls and 30 others, and g has 70: just what the one site made. */
static void a_balanced_site_is_exact(void **state)
{
    (void)state;
    sketch s = sketch_create(10);
    sketch_function(&s, "direct");
    size_t direct = sketch_block(&s, CALL, 10);
    sketch_function(&s, "site");
    size_t site = sketch_block(&s, CALL_RAX, 100);
    size_t f = leaf_add(&s, "f", 40), g = leaf_add(&s, "g", 70);
    sketch_edge(&s, direct, f, 10);
    target_add(&s, site, f, 0);
    PATH(&s, HR_TIME_COUNTED, 1, site, g);
    analysis a;
    analyse(&s, &a);
    assert_near(arc_of(&a, "direct", "f").calls, 10);
    assert_near(arc_of(&a, "site", "f").calls, 30);
    assert_near(arc_of(&a, "site", "g").calls, 70);
    assert_true(arc_of(&a, "site", "f").exact && arc_of(&a, "site", "g").exact);
    analysis_free(&s, &a);
}

static void sites_that_share_callees_are_estimated_from_samples(void **state)
{
    (void)state;
    sketch s = sketch_create(10);
    sketch_function(&s, "p");
    size_t p = sketch_block(&s, CALL_RAX, 100);
    sketch_function(&s, "q");
    size_t q = sketch_block(&s, CALL_RAX, 100);
    size_t f = leaf_add(&s, "f", 100), g = leaf_add(&s, "g", 100);
    PATH(&s, HR_TIME_COUNTED, 3, p, f);
    PATH(&s, HR_TIME_COUNTED, 1, q, f);
    PATH(&s, HR_TIME_COUNTED, 1, p, g);
    PATH(&s, HR_TIME_COUNTED, 3, q, g);
    analysis a;
    analyse(&s, &a);
    assert_near(arc_of(&a, "p", "f").calls, 75);
    assert_near(arc_of(&a, "q", "f").calls, 25);
    HR_EACH (arc, a.graph.arcs)
        assert_false(arc->exact);
    assert_near(a.graph.calls[routine_named(&a, "f")], 100);
    analysis_free(&s, &a);
}

static void libraries_are_charged_to_the_call_through_its_stub(void **state)
{
    (void)state;
    sketch s = sketch_create(10);
    sketch_function(&s, "step");
    size_t call = sketch_block(&s, CALL, 8);
    sketch_function(&s, "free@plt");
    size_t stub = sketch_block(&s, JMP_RAX, 8);
    sketch_module(&s, "/lib/libc.so.6");
    sketch_function(&s, "free");
    size_t release = sketch_block(&s, CALL, 8), unmap = leaf_add(&s, "__munmap", 8);
    sketch_edge(&s, call, stub, 8);
    target_add(&s, stub, release, 0);
    PATH(&s, HR_TIME_SYSCALL, 2, call, release, unmap);
    PATH(&s, HR_TIME_COUNTED, 1, call, stub);
    analysis a;
    analyse(&s, &a);
    assert_near(arc_of(&a, "step", "free").calls, 8);
    hr_charges charges = hr_charges_create(a.tree);
    assert_int_equal(charges.sites.count, 1);
    const hr_charge *site = charges.sites.items;
    assert_int_equal(site->kind, HR_CHARGE_ALLOCATION);
    assert_int_equal(site->address, end_of(&s, 0) - 1);
    assert_near(site->calls, 8);
    assert_near(site->cost.mapping_s, 2);
    assert_near(hr_call_cost_s(&site->cost), 3);
    hr_charges_free(&charges);
    analysis_free(&s, &a);
}

/* The first thread spends 1 s in the body below `early` and 3 s below `late`; a worker, 8 s. */
static void workers_are_shared_among_the_ways_to_their_region(void **state)
{
    (void)state;
    sketch s = sketch_create(10);
    sketch_function(&s, "early");
    size_t early = sketch_block(&s, CALL, 1);
    sketch_function(&s, "late");
    size_t late = sketch_block(&s, CALL, 1), body = leaf_add(&s, "body", 4);
    sketch_module(&s, "/lib/libgomp.so.1");
    sketch_function(&s, "GOMP_parallel");
    size_t team = sketch_block(&s, CALL_RAX, 2);
    sketch_function(&s, "gomp_thread_start");
    size_t worker = sketch_block(&s, CALL_RAX, 2);
    PATH(&s, HR_TIME_COUNTED, 1, early, team, body);
    PATH(&s, HR_TIME_COUNTED, 3, late, team, body);
    PATH(&s, HR_TIME_COUNTED, 8, worker, body);
    analysis a;
    analyse(&s, &a);
    assert_near(inclusive_s(&a, "early"), 3);
    assert_near(inclusive_s(&a, "late"), 9);
    assert_near(a.tree->nodes.items[0].inclusive_s, 12);
    analysis_free(&s, &a);
}

/* Functions take turns, each until its epoch; the run ends with the last. */
static double startup_s_in(hr_module_kind kind, const uint32_t *until, size_t count)
{
    sketch s = sketch_create((double)hr_epoch_start_ns(until[count - 1]) / 1e9);
    s.recording.modules.items[0].kind = kind;
    for (uint32_t i = 0, epoch = 0; i < count; i++) {
        size_t block = leaf_add(&s, (const char *[]){"a", "b", "c"}[i], 1);
        for (; epoch < until[i]; epoch++) {
            uint64_t time_ns = hr_epoch_start_ns(epoch + 1) - hr_epoch_start_ns(epoch);
            sketch_sample(&s, block, 0, HR_TIME_COUNTED, (double)time_ns / 1e9);
            HR_PUSH(s.recording.epochs, (hr_epoch_time){epoch, 0, s.address - 1, HR_TIME_COUNTED,
                                                        (uint32_t)(time_ns / 1000000), time_ns});
        }
    }
    analysis a;
    analyse(&s, &a);
    hr_startup startup = hr_startup_find(a.tree);
    if (startup.wall_s > 0)
        assert_near(startup.time_s, startup.wall_s);
    hr_startup_free(&startup);
    analysis_free(&s, &a);
    return startup.wall_s;
}

static double startup_s_of(const uint32_t *until, size_t count)
{
    return startup_s_in(HR_MODULE_UNKNOWN, until, count);
}

static void a_script_s_first_loop_is_no_start_up(void **state)
{
    (void)state;
    assert_true(startup_s_in(HR_MODULE_R, (uint32_t[]){48, 64}, 2) == 0);
}

/* Epochs 40, 48, 56 and 64 start after 2^29, 2^30, 2^31 and 2^32 ns. */
static void start_up_ends_where_the_steady_mix_begins(void **state)
{
    (void)state;
    assert_near(startup_s_of((uint32_t[]){48, 64}, 2), 1.073741824);
    assert_near(startup_s_of((uint32_t[]){40, 48, 64}, 3), 1.073741824);
    assert_true(startup_s_of((uint32_t[]){64}, 1) == 0);
    assert_true(isnan(startup_s_of((uint32_t[]){53, 59, 64}, 3))); /* thirds: nothing is steady */
    assert_true(isnan(startup_s_of((uint32_t[]){1, 6}, 2)));       /* too few samples */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_is_taken_once),
        cmocka_unit_test(time_that_found_no_room_has_unknown_callers),
        cmocka_unit_test(a_balanced_site_is_exact),
        cmocka_unit_test(sites_that_share_callees_are_estimated_from_samples),
        cmocka_unit_test(libraries_are_charged_to_the_call_through_its_stub),
        cmocka_unit_test(workers_are_shared_among_the_ways_to_their_region),
        cmocka_unit_test(a_script_s_first_loop_is_no_start_up),
        cmocka_unit_test(start_up_ends_where_the_steady_mix_begins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
