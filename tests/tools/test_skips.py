"""In CI a skipped test fails, unless its reason is on the list."""

import shutil
import sys

from support import ROOT, Run, TestCase, build, execute, for_each, new_folder

# The reason, the value of CI, and the status.
CASES = {
    "a_missing_tool_fails_in_ci": ("dot is not installed", "true", 1),
    "a_missing_tool_passes_elsewhere": ("dot is not installed", "", 0),
    "a_listed_reason_passes_in_ci": ("this CPU lacks avx512f", "true", 0),
}

PYTHON = """
import os, unittest
class Skipping(unittest.TestCase):
    def test_it(self):
        self.skipTest(os.environ["REASON"])
"""

CMOCKA = """
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <cmocka.h>
static void it(void **state) { print_message("%s\\n", getenv("REASON")); skip(); }
int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
"""


class Skips(TestCase):
    def assert_judged(self, command, case):
        reason, ci, status = case
        result = execute([sys.executable, *command], env={"REASON": reason, "CI": ci})
        self.assertEqual(result.status, status, result.stderr)
        self.assertEqual(f"may not be skipped in CI: {reason}" in result.stderr, bool(status))

    @for_each(CASES)
    def check_python(self, case):
        folder = new_folder()
        (folder / "support").symlink_to(ROOT / "tests/support")
        (folder / "feature").mkdir()
        (folder / "feature/test_skipping.py").write_text(PYTHON)
        self.assert_judged([shutil.copy(ROOT / "tests/run", folder), "skipping"], case)

    @for_each(CASES)
    def check_cmocka(self, case):
        source = new_folder() / "skipping.c"
        source.write_text(CMOCKA)
        self.assert_judged([ROOT / "tests/support/skips.py", build(source, "-lcmocka")], case)

    def test_a_program_that_states_no_count_fails_the_check_of_counts(self):
        with self.assertRaisesRegex(AssertionError, "states no count"):
            self.assert_flops(Run(0, "done\n", "", new_folder()))
