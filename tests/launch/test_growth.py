"""Finishing and reporting grow linearly. Headroom counts its own instructions, so no clock is read."""

import shutil

import support
from support import HEADROOM, build, new_folder, profile


@support.needs_counting
class Growth(support.TestCase):
    def instructions_to_finish(self, kind, count):
        folder = new_folder()
        shutil.copy(build("crowds.c", "-DLIBRARY", "-shared", "-fPIC"), folder / "step.so")
        unfinished = profile([build("crowds.c"), kind, count], cwd=folder).recording
        finishing = profile([HEADROOM, "report", unfinished])
        self.assertEqual(finishing.status, 0, finishing.stderr)
        return finishing.report["instructions"]

    @support.for_each({kind: (kind, 500) for kind in ("loads", "modules", "threads", "processes")})
    def check_each_costs_no_more_in_a_crowd(self, case):
        kind, count = case
        few, some, many = (self.instructions_to_finish(kind, n) for n in (1, count, 4 * count))
        self.assertLess(many - few, 5 * (some - few) + few / 4)
