/* Functions and their loops, from hand-made blocks and edges. */
#include "profile/loops/scopes.h"

#include "sketch.h"

/* The scopes of the sketch's only function. The caller frees them and the sketch. */
static hr_scopes scopes_of(const sketch *s)
{
    hr_profile profile = hr_profile_create(&s->recording, &s->machine);
    assert_int_equal(profile.functions.count, 1);
    hr_scopes scopes = hr_scopes_find(&profile, profile.functions.items);
    hr_profile_free(&profile);
    return scopes;
}

static const hr_scope *loop_at(const sketch *s, hr_scopes scopes, size_t block)
{
    size_t i = scopes.count - 1;
    while (i > 0 && scopes.items[i].address != s->recording.blocks.items[block].address)
        i--;
    assert_int_not_equal(i, 0);
    return &scopes.items[i];
}

#define assert_loop(s, scopes, block, its_depth, its_entries, its_iterations)                      \
    do {                                                                                           \
        assert_int_equal(loop_at(s, scopes, block)->depth, its_depth);                             \
        assert_near(loop_at(s, scopes, block)->entries, its_entries);                              \
        assert_near(loop_at(s, scopes, block)->iterations, its_iterations);                        \
    } while (0)

/* 2 calls of 10 x 100 trips, with a call in the outer loop. `lost` trips of the inner loop are
 * missing from its edge, as after a kill. */
static sketch nest_create(uint64_t lost)
{
    sketch s = sketch_create(1);
    sketch_function(&s, "f");
    sketch_block(&s, REP_STOSQ, 2);
    s.recording.blocks.items[0].repeats = 50;
    sketch_block(&s, ADDSD CALL, 20);
    sketch_block(&s, LOAD_32 FMA_256 STORE_8 JNE, 2000);
    sketch_block(&s, JNE, 20);
    sketch_block(&s, RET, 2);
    sketch_edge(&s, 2, 2, 1980 - lost);
    sketch_edge(&s, 3, 1, 18);
    return s;
}

static void a_nest_has_its_work_and_trips(void **state)
{
    (void)state;
    sketch s = nest_create(0);
    sketch_sample(&s, 1, 0, HR_TIME_COUNTED, 0.25);
    sketch_sample(&s, 2, 0, HR_TIME_COUNTED, 0.5);
    hr_scopes scopes = scopes_of(&s);
    assert_int_equal(scopes.count, 3);
    assert_loop(&s, scopes, 1, 1, 2, 20);
    assert_loop(&s, scopes, 2, 2, 20, 2000);
    const hr_scope *whole = scopes.items, *outer = loop_at(&s, scopes, 1);
    assert_ptr_equal(&scopes.items[loop_at(&s, scopes, 2)->parent], outer);
    assert_near(outer->own.flops, 20);
    assert_near(outer->all.flops, 20 + 2000 * 8);
    assert_near(outer->all.flops_of[HR_FP_F64][HR_WIDTH_256][HR_OP_FMA], 2000 * 8);
    assert_near(outer->all.calls_made, 20);
    assert_near(outer->own.sampled_s[HR_TIME_COUNTED], 0.25);
    assert_near(outer->all.sampled_s[HR_TIME_COUNTED], 0.75);
    assert_near(whole->entries, 2);
    assert_near(whole->all.instructions, 2 + 20 * 2 + 2000 * 4 + 20 + 2);
    assert_near(whole->all.loaded_bytes, 2000 * 32 + 2 * 8);
    assert_near(whole->all.stored_bytes, 50 * 8 + 20 * 8 + 2000 * 8);
    hr_scopes_free(&scopes);
    sketch_free(&s);
}

static void counts_that_are_a_little_off_change_no_loop(void **state)
{
    (void)state;
    sketch s = nest_create(1);
    hr_scopes scopes = scopes_of(&s);
    assert_int_equal(scopes.count, 3);
    assert_loop(&s, scopes, 1, 1, 2, 20);
    assert_loop(&s, scopes, 2, 2, 20, 2000);
    hr_scopes_free(&scopes);
    sketch_free(&s);
}

static void a_test_at_the_top_is_no_iteration(void **state)
{
    (void)state;
    sketch s = sketch_create(1);
    sketch_function(&s, "unoptimised");
    sketch_block(&s, JMP, 3);
    sketch_block(&s, ADDSD STORE_8, 30);
    sketch_block(&s, LOAD_8 JNE, 33);
    sketch_block(&s, RET, 3);
    sketch_edge(&s, 0, 2, 3);
    sketch_edge(&s, 2, 1, 30);
    hr_scopes scopes = scopes_of(&s);
    assert_loop(&s, scopes, 2, 1, 3, 30);
    hr_scopes_free(&scopes);
    sketch_free(&s);
}

static void a_loop_with_two_ways_in_counts_both(void **state)
{
    (void)state;
    sketch s = sketch_create(1);
    sketch_function(&s, "irreducible");
    sketch_block(&s, JNE, 10);
    sketch_block(&s, ADDSD, 96);
    sketch_block(&s, MULSD JNE, 100);
    sketch_block(&s, RET, 10);
    sketch_edge(&s, 0, 2, 4);
    sketch_edge(&s, 2, 1, 90);
    hr_scopes scopes = scopes_of(&s);
    assert_int_equal(scopes.count, 2);
    assert_loop(&s, scopes, 2, 1, 10, 100);
    assert_near(scopes.items[1].all.flops, 196);
    hr_scopes_free(&scopes);
    sketch_free(&s);
}

/* A loop of 100 trips around a switch. Returns its header. */
static size_t switch_loop_add(sketch *s)
{
    size_t header = sketch_block(s, STORE_8 JMP_RAX, 100);
    size_t first_case = sketch_block(s, ADDSD JMP, 60);
    sketch_block(s, MULSD, 40);
    size_t last = sketch_block(s, JNE, 100);
    sketch_edge(s, first_case, last, 60);
    sketch_edge(s, last, header, 99);
    return header;
}

static void each_switch_stays_in_its_own_loop(void **state)
{
    (void)state;
    sketch s = sketch_create(1);
    sketch_function(&s, "two_switches");
    size_t first = switch_loop_add(&s), second = switch_loop_add(&s);
    hr_scopes scopes = scopes_of(&s);
    assert_int_equal(scopes.count, 3);
    assert_loop(&s, scopes, first, 1, 1, 100);
    assert_loop(&s, scopes, second, 1, 1, 100);
    assert_near(loop_at(&s, scopes, second)->all.flops, 100);
    hr_scopes_free(&scopes);
    sketch_free(&s);
}

static void a_threaded_interpreter_is_one_loop(void **state)
{
    (void)state;
    sketch s = sketch_create(1);
    sketch_function(&s, "interpret");
    sketch_block(&s, JMP_RAX, 1);
    for (int opcode = 0; opcode < 50000; opcode++)
        sketch_block(&s, ADDSD JMP_RAX, 7);
    sketch_block(&s, RET, 1);
    hr_scopes scopes = scopes_of(&s);
    assert_int_equal(scopes.count, 2);
    assert_near(scopes.items[1].entries, 1);
    assert_near(scopes.items[1].all.flops, 350000);
    hr_scopes_free(&scopes);
    sketch_free(&s);
}

static void a_cold_part_belongs_to_its_loop(void **state)
{
    (void)state;
    sketch s = sketch_create(1);
    sketch_function(&s, "f");
    sketch_block(&s, DIVSD JMP, 5);
    sketch_function(&s, "f");
    sketch_block(&s, ADDSD JNE, 100);
    sketch_block(&s, JNE, 100);
    sketch_block(&s, RET, 1);
    sketch_edge(&s, 0, 2, 5);
    sketch_edge(&s, 1, 0, 5);
    sketch_edge(&s, 2, 1, 99);
    hr_scopes scopes = scopes_of(&s);
    assert_near(scopes.items[0].entries, 1);
    assert_int_equal(scopes.items[0].address, s.recording.blocks.items[1].address);
    assert_near(loop_at(&s, scopes, 1)->all.flops, 105);
    hr_scopes_free(&scopes);
    sketch_free(&s);
}

static void namesakes_and_recursion_make_no_loop(void **state)
{
    (void)state;
    sketch s = sketch_create(1);
    sketch_function(&s, "f");
    sketch_block(&s, JMP_RAX, 50);
    sketch_function(&s, "f");
    sketch_block(&s, JNE, 50);
    sketch_block(&s, CALL, 40);
    sketch_block(&s, RET, 50);
    sketch_edge(&s, 1, 3, 10);
    sketch_edge(&s, 2, 1, 40);
    hr_scopes scopes = scopes_of(&s);
    assert_int_equal(scopes.count, 1);
    assert_near(scopes.items[0].entries, 100);
    hr_scopes_free(&scopes);
    sketch_free(&s);
}

static void a_loop_is_placed_at_its_for_statement(void **state)
{
    (void)state;
    sketch s = nest_create(0);
    uint32_t call = sketch_place(&s, "main.cpp", 40, "f", HR_NO_PLACE);
    uint32_t inner_for = sketch_place(&s, "axpy.h", 7, "axpy", call);
    sketch_line(&s, 0, sketch_place(&s, "main.cpp", 30, "f", HR_NO_PLACE));
    sketch_line(&s, 1, sketch_place(&s, "main.cpp", 31, "f", HR_NO_PLACE)); /* sunk into the loop */
    sketch_line(&s, 2, sketch_place(&s, "/usr/include/c++/12/vector", 900, "next", inner_for));
    sketch_line(&s, 3, sketch_place(&s, "main.cpp", 38, "f", HR_NO_PLACE));
    hr_scopes scopes = scopes_of(&s);
    hr_source outer = loop_at(&s, scopes, 1)->source, inner = loop_at(&s, scopes, 2)->source;
    assert_int_equal(scopes.items[0].source.line, 30);
    assert_int_equal(outer.line, 38);
    assert_null(outer.inlined);
    assert_string_equal(inner.file, "axpy.h");
    assert_int_equal(inner.line, 7);
    assert_string_equal(inner.inlined, "axpy");
    hr_scopes_free(&scopes);
    sketch_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_nest_has_its_work_and_trips),
        cmocka_unit_test(counts_that_are_a_little_off_change_no_loop),
        cmocka_unit_test(a_test_at_the_top_is_no_iteration),
        cmocka_unit_test(a_loop_with_two_ways_in_counts_both),
        cmocka_unit_test(each_switch_stays_in_its_own_loop),
        cmocka_unit_test(a_threaded_interpreter_is_one_loop),
        cmocka_unit_test(a_cold_part_belongs_to_its_loop),
        cmocka_unit_test(namesakes_and_recursion_make_no_loop),
        cmocka_unit_test(a_loop_is_placed_at_its_for_statement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
