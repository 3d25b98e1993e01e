/* Names and numbers as the terminal, JSON and CSV get them. */
#include "base/string_list.h"
#include "base/words.h"
#include "output/output.h"
#include "output/prose.h"

#include "sketch.h"

static void assert_takes(char *actual, const char *expected)
{
    assert_string_equal(actual, expected);
    free(actual);
}

static void names_are_shortened_and_made_safe(void **state)
{
    (void)state;
    assert_takes(hr_words_printable("a\033[2J\xc2\x9b\xff\xc3\xa9", 99), "a?[2J??\xc3\xa9");
    assert_takes(hr_words_printable("abcdefghijk", 8), "abc..ijk");
    assert_takes(hr_words_short_name("MD::Pair<1, V<2> >::eval(int) const", 99), "MD::Pair::eval");
    assert_takes(hr_words_short_name("la::operator*<3>(la::Sparse<la::V> const&, double)", 99),
                 "la::operator*(Sparse, double)");
    assert_takes(hr_words_short_name("V::operator+=(V const&)", 99), "V::operator+=");
    assert_takes(hr_words_short_name("MD::Pair::eval(int)", 12), "Pair::eval");
    assert_takes(hr_words_short_name("cells::advect_cells._omp_fn.0", 16), "advect_cells");
    assert_takes(hr_words_short_name("advect_cells_module::advect_cells", 30), "advect_cells");
    assert_takes(hr_words_short_name("(anonymous namespace)::V::operator<(V)", 99), "V::operator<");
    assert_takes(hr_words_quoted("it's here"), "'it'\\''s here'");
}

static void numbers_and_cells_keep_their_meaning(void **state)
{
    (void)state;
    char *text;
    size_t size;
    hr_output stream = {.out = open_memstream(&text, &size)};
    const double values[] = {0, 12, 0.25, 1.0 / 3, 0.9999999, 1.5e-7, 9007199254740991, NAN};
    for (size_t i = 0; i < HR_LENGTH(values); i++) {
        hr_output_number(&stream, values[i], "null");
        hr_output_text(&stream, " ");
    }
    hr_output_json_string(&stream, "\"\\\n\xed\xa0");
    hr_output_csv_cell(&stream, " =A1,\"");
    hr_output_flush(&stream);
    fclose(stream.out);
    assert_takes(text, "0 12 0.25 0.333333 1 0.00000015 9007199254740991 null "
                       "\"\\\"\\\\\\u000a\\ufffd\\ufffd\""
                       "\"' =A1,\"\"\"");
}

static void a_unit_stays_on_the_line_of_its_number(void **state)
{
    (void)state;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    hr_paragraph_print(out, 90, "up to 0.71 s) here");
    fclose(out);
    assert_string_equal(text + 90, "up to\n     0.71 s) here\n");
    free(text);
}

static void a_column_counts_characters(void **state)
{
    (void)state;
    assert_int_equal(hr_characters("12 µs"), 5);
}

static void strings_grow_and_are_looked_up(void **state)
{
    (void)state;
    char *text = NULL;
    hr_string_append(&text, "%d", 12);
    hr_string_append(&text, " %s", text);
    assert_takes(text, "12 12");
    assert_true(hr_string_listed(" n np ", "np=4", 2));
    assert_false(hr_string_listed(" n np ", "n np", 4) || hr_string_listed(" n np ", "p", 1));
    assert_int_equal(hr_string_place("MPICH", (const char *[]){"openmpi", "mpich"}, 2), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_unit_stays_on_the_line_of_its_number),
        cmocka_unit_test(a_column_counts_characters),
        cmocka_unit_test(strings_grow_and_are_looked_up),
        cmocka_unit_test(names_are_shortened_and_made_safe),
        cmocka_unit_test(numbers_and_cells_keep_their_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
