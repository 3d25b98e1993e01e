"""The program's signals, masks, timers and faults work as they do natively."""

from support import TestCase, build, for_each, needs_counting, new_folder, profile


class Signals(TestCase):
    @for_each(
        [
            "own_profiler",
            "own_sigurg",
            "nested_handlers",
            "all_blocked",
            "stack_overflow",
            "fault_and_resume",
            "fault_and_leave",
        ]
    )
    def check_calm(self, case):
        self.assert_flops(self.assert_unharmed([build("signals.c"), case]))

    @for_each(["dispositions", "no_interruptions", "no_short_reads", "real_interruptions"])
    def check_unharmed(self, case):
        self.assert_unharmed([build("signals.c"), case])

    @needs_counting  # only translated code could get them wrong
    def test_traps(self):
        self.assert_flops(self.assert_unharmed([build("signals.c"), "traps"]))

    @for_each(["own_sigurg", "nested_handlers", "fault_and_resume"])
    @needs_counting  # elsewhere stubs have no unwind tables, so backtraces fail natively too
    def check_storm(self, case):
        self.assert_flops(self.assert_unharmed([build("signals.c"), case, "storm"]))

    def test_a_loop_left_by_siglongjmp_keeps_its_count(self):
        folder = new_folder()
        run = self.assert_unharmed([build("signals.c"), "leave_by_alarm"], cwd=folder)
        self.assert_flops(run, (folder / "expected").read_text(), slack=100)

    @for_each(["all_blocked", "own_sigurg", "own_profiler"])
    def check_still_sampled(self, case):
        hottest = profile([build("signals.c"), case]).report["functions"][0]
        self.assertEqual(hottest["name"], "burn")
        self.assertGreater(hottest["time_s"], 0.02)
