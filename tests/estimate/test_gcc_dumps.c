/* The same two sources, as each version of GCC dumps them. tools/gcc_dumps.sh adds a version. */
#include "base/file.h"
#include "estimate/cost/cost.h"
#include "estimate/files/gimple.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { OLDEST = 11, NEWEST = 16 };

static hr_mapped_file kept(int version, const char *ending)
{
    char *path = hr_string_format(HR_TEST_DATA "/gcc/%d-%s", version, ending);
    hr_mapped_file file;
    hr_error error;
    if (!hr_file_map(path, &file, &error))
        fail_msg("%s", error.message);
    free(path);
    return file;
}

static void flops_check(int version, bool is_fortran, double flops)
{
    hr_mapped_file text = kept(version, is_fortran ? "f90.dump" : "c.dump");
    hr_mapped_file original = is_fortran ? kept(version, "f90.original") : (hr_mapped_file){0};
    hr_gimple_dump dump = {.source = "dumped",
                           .is_fortran = is_fortran,
                           .text = (const char *)text.bytes,
                           .size = text.size,
                           .original = (const char *)original.bytes,
                           .original_size = original.size};
    hr_code code = {0};
    hr_cost cost = {0};
    hr_error error;
    if (!hr_gimple_read(&dump, &code, &error) ||
        !hr_cost_find(&code, (hr_cost_options){.width = HR_WIDTHS}, &cost, &error))
        fail_msg("GCC %d: %s", version, error.message);
    if (hr_cost_flops(&cost.total) != flops || cost.guesses.count)
        fail_msg("GCC %d: %g FLOPs and %zu guesses", version, hr_cost_flops(&cost.total),
                 cost.guesses.count);
    hr_cost_free(&cost);
    hr_code_free(&code);
    hr_file_unmap(&text);
    hr_file_unmap(&original);
}

static void c_is_counted_alike(void **state)
{
    (void)state;
    for (int version = OLDEST; version <= NEWEST; version++)
        flops_check(version, false, 24);
}

static void fortran_is_counted_alike(void **state)
{
    (void)state;
    for (int version = OLDEST; version <= NEWEST; version++)
        flops_check(version, true, 25);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(c_is_counted_alike),
                                       cmocka_unit_test(fortran_is_counted_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
