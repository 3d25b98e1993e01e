"""Programs that mix threads, signals, exceptions, processes and changing code keep their result.

HEADROOM_TEST_SEEDS=500 tries more programs, and `./dev bench harm-mixed` thousands."""

import functools
import os

from support import PROGRAMS, TestCase, execute, for_each, new_folder, require


@functools.cache
def mixed():
    require("make", "g++")
    folder = new_folder()
    result = execute(["make", "-f", PROGRAMS / "mixed" / "Makefile"], cwd=folder)
    if result.status != 0:
        raise AssertionError(f"cannot build the mixed program:\n{result.stderr}")
    return folder / "mixed"


class MixedPrograms(TestCase):
    @for_each(range(int(os.environ.get("HEADROOM_TEST_SEEDS", 20))))
    def check_seed(self, seed):
        self.assert_unharmed([mixed(), seed])
