/* The JSON writer, and one sheet in its four formats. */
#include "output/sheet.h"

#include "sketch.h"

static char *written;
static size_t written_bytes;

static FILE *file_open(void)
{
    return open_memstream(&written, &written_bytes);
}

static void assert_written(FILE *file, const char *expected)
{
    fclose(file);
    assert_string_equal(written, expected);
    free(written);
}

static void json_gets_its_brackets_and_commas(void **state)
{
    (void)state;
    FILE *file = file_open();
    hr_json *json = hr_json_start(file);
    HR_ARRAY(int) primes = {.items = (int[]){2, 3}, .count = 2};
    HR_JSON_OBJECT (json, "empty")
        continue;
    HR_JSON_EACH (json, "primes", prime, primes)
        hr_json_number(json, "p", *prime);
    HR_JSON_ARRAY (json, "mixed") {
        hr_json_number(json, NULL, NAN);
        hr_json_precise(json, NULL, 1.0 / 3);
        hr_json_flag(json, NULL, false);
        hr_json_strings(json, NULL, (char *[]){"a", NULL}, 2);
    }
    hr_json_string(json, "a \"key\"", "\\\n\xff\xc3\xa9");
    hr_json_finish(json);
    assert_written(file, "{\"empty\":{},\"primes\":[\n{\"p\":2},\n{\"p\":3}],"
                         "\"mixed\":[null,0.333333333333,false,[\"a\",null]],"
                         "\"a \\\"key\\\"\":\"\\\\\\u000a\\ufffd\xc3\xa9\"}\n");
}

static void a_string_may_be_longer_than_the_buffer(void **state)
{
    (void)state;
    enum { LENGTH = 200000 };
    char *text = memset(hr_allocate(LENGTH + 1, 1), 'x', LENGTH);
    char *expected = hr_string_format("{\"s\":\"%s\"}\n", text);
    FILE *file = file_open();
    hr_json *json = hr_json_start(file);
    hr_json_take(json, "s", text);
    hr_json_finish(json);
    assert_written(file, expected);
    free(expected);
}

static void cells_write(hr_sheet *sheet, const char *name, double time_s)
{
    static const char *const ways[] = {"in", "out"};
    HR_CELL(sheet, time_s, "time_s", "Time", hr_word_fine_seconds, HR_MEASURED, .text_title = "t");
    HR_CELL(sheet, 0.5, NULL, "Share", hr_word_percent, .only = HR_AS_HTML, .bar = true);
    HR_CELL_FLAG(sheet, time_s > 0, "known");
    hr_sheet_group(sheet, "bytes", ways, (double[]){1, 2}, 2);
    HR_CELL_TEXT(sheet, name, "name", "Name", .code = true);
}

static void rows_write(hr_sheet sheet)
{
    hr_sheet_row(&sheet);
    cells_write(&sheet, "=<b>\"\033", 2e-6);
    hr_sheet_row(&sheet);
    cells_write(&sheet, NULL, NAN);
    hr_sheet_close(&sheet);
}

static void text_is_aligned_by_characters(void **state)
{
    (void)state;
    FILE *file = file_open();
    rows_write(hr_sheet_text(file));
    assert_written(file, "        t  Name\n"
                         "  2.00 µs  =<b>\"?\n"
                         "        -  -\n");
}

static void text_keeps_widths_and_ends_in_no_space(void **state)
{
    (void)state;
    FILE *file = file_open();
    hr_sheet sheet = hr_sheet_text(file);
    sheet.indent = 0;
    for (unsigned row = 0; row < 2; row++) {
        hr_sheet_row(&sheet);
        HR_CELL_TEXT(&sheet, "ab", NULL, "", .depth = row);
        HR_CELL(&sheet, 7, NULL, "", .width = 4, .blank = row == 1);
    }
    hr_sheet_close(&sheet);
    assert_written(file, "ab      7\n  ab\n");
}

static void a_last_row_may_skip_columns(void **state)
{
    (void)state;
    FILE *file = file_open();
    hr_sheet sheet = hr_sheet_text(file);
    hr_sheet_row(&sheet);
    HR_CELL(&sheet, 1, NULL, "a");
    HR_CELL(&sheet, 2, NULL, "b");
    HR_CELL_TEXT(&sheet, "one", NULL, "c");
    hr_sheet_row(&sheet);
    hr_sheet_skip_to_last(&sheet);
    HR_CELL_TEXT(&sheet, "rest", NULL, "c");
    hr_sheet_close(&sheet);
    assert_written(file, "  a  b  c\n  1  2  one\n        rest\n");
}

static void an_absent_cell_has_no_member_but_keeps_its_column(void **state)
{
    (void)state;
    FILE *file = file_open();
    hr_json *json = hr_json_start(file);
    hr_sheet members = hr_sheet_members(json), csv = hr_sheet_csv(file);
    HR_CELL(&members, 1, "a", .absent = true);
    HR_CELL(&members, 2, "b");
    hr_json_finish(json);
    hr_sheet_row(&csv);
    HR_CELL(&csv, 1, "a", .absent = true);
    HR_CELL(&csv, 2, "b");
    hr_sheet_close(&csv);
    assert_written(file, "{\"b\":2}\na,b\n,2\n");
}

static void json_has_the_keyed_columns(void **state)
{
    (void)state;
    FILE *file = file_open();
    hr_json *json = hr_json_start(file);
    rows_write(hr_sheet_json(json, "rows"));
    hr_sheet none = hr_sheet_json(json, "none");
    hr_sheet_close(&none);
    hr_json_finish(json);
    assert_written(file, "{\"rows\":[\n{\"time_s\":0.000002,\"known\":true,"
                         "\"bytes\":{\"in\":1,\"out\":2},\"name\":\"=<b>\\\"\\u001b\"},\n"
                         "{\"time_s\":null,\"known\":false,\"bytes\":{\"in\":1,\"out\":2},"
                         "\"name\":null}],\"none\":[]}\n");
}

static void csv_runs_no_formula_and_always_has_a_heading(void **state)
{
    (void)state;
    FILE *file = file_open();
    rows_write(hr_sheet_csv(file));
    hr_sheet none = hr_sheet_csv(file);
    hr_sheet_heading_row(&none);
    HR_CELL(&none, 1, "=user, named");
    hr_sheet_close(&none);
    assert_written(file, "time_s,known,bytes_in,bytes_out,name\n"
                         "0.000002,1,1,2,\"'=<b>\"\"?\"\n"
                         ",0,1,2,\n"
                         "\"'=user, named\"\n");
}

static void html_escapes_text_and_folds_later_rows(void **state)
{
    (void)state;
    hr_output out = {.out = file_open()};
    hr_sheet none = hr_sheet_html(&out, "None"), sheet = hr_sheet_html(&out, "A&B");
    hr_sheet_close(&none);
    sheet.shown = 1;
    rows_write(sheet);
    hr_output_flush(&out);
    assert_written(
        out.out,
        "<div class=\"card sortable\"><div class=\"head\"><h3>A&amp;B</h3></div>"
        "<div class=\"scroll\"><table aria-label=\"A&amp;B\"><thead><tr>"
        "<th class=\"number\"><button>Time</button><span class=\"basis\">measured</span>"
        "<th class=\"number\"><button>Share</button><th class=\"text\"><button>Name</button>"
        "<tbody>\n<tr><td data-v=0.000002>2.00 µs<td data-v=0.5>50%<i style=\"--share:50%\"></i>"
        "<td><code>=&lt;b&gt;&quot;?</code></table></div><script type=\"text/plain\">"
        "<tr><td data-v>–<td data-v=0.5>50%<i style=\"--share:50%\"></i><td><code>–</code>"
        "</script><p class=\"count\" data-rows=\"2\">1 of 2 rows</p></div>\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_gets_its_brackets_and_commas),
        cmocka_unit_test(a_string_may_be_longer_than_the_buffer),
        cmocka_unit_test(text_is_aligned_by_characters),
        cmocka_unit_test(text_keeps_widths_and_ends_in_no_space),
        cmocka_unit_test(a_last_row_may_skip_columns),
        cmocka_unit_test(an_absent_cell_has_no_member_but_keeps_its_column),
        cmocka_unit_test(json_has_the_keyed_columns),
        cmocka_unit_test(csv_runs_no_formula_and_always_has_a_heading),
        cmocka_unit_test(html_escapes_text_and_folds_later_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
