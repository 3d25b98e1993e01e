"""For any control flow, each function's FLOPs are exactly those that it counted itself.

HEADROOM_TEST_SEEDS=500 tries more programs."""

import os

from random_program import generate
from support import TestCase, build, for_each, new_folder

BUILDS = [("gcc", "-O2"), ("clang", "-O2"), ("gcc", "-Os"), ("gcc", "-O0"), ("gcc", "-O3")]


class RandomPrograms(TestCase):
    @for_each(range(int(os.environ.get("HEADROOM_TEST_SEEDS", 20))))
    def check_seed(self, seed):
        source = new_folder() / "random.c"
        source.write_text(generate(seed))
        compiler, level = BUILDS[seed % len(BUILDS)]
        command = [build(source, level, "-w", compiler=compiler), "run", *["storm"] * (seed % 2)]
        run = self.assert_unharmed(command, modes=[True])
        self.assertIn("flops f", run.stdout)
        self.assert_flops(run)
