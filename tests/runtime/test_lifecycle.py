"""Programs that fork, exec, start threads and die are not harmed, and are recorded to the end."""

import os
import signal
from pathlib import Path

from support import TestCase, build, finish, for_each, load_report, new_folder, profile
from support import CAN_COUNT, needs_counting, run_command, start, wait_until

FLOPS_BEFORE_THE_END = 200_000_000
DEATHS = {"abort": signal.SIGABRT, "fault": signal.SIGSEGV, "kill": signal.SIGKILL}


def cpu_time_s(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) / os.sysconf("SC_CLK_TCK")


class Lifecycle(TestCase):
    @for_each(
        [
            "forks",
            "execs",
            "short_threads",
            "many_threads",
            "small_stacks",
            "fork_among_threads",
            *(["spawns"] if CAN_COUNT else []),  # it fails in QEMU natively
            "main_thread_leaves",
            "exit_with_live_threads",
            "descriptors",
        ]
    )
    def check_exact(self, case):
        self.assert_flops(self.assert_unharmed([build("lifecycle.c"), case]))

    @for_each(["exec_keeps_signal_state", "no_descriptor_left"])
    def check_unharmed(self, case):
        self.assert_unharmed([build("lifecycle.c"), case])

    @needs_counting  # it fails in QEMU natively
    def test_bare_clone(self):
        self.assert_unharmed([build("lifecycle.c"), "bare_clone"])

    @needs_counting
    def test_shell_wrapper(self):
        script = 'cd /; "$0" work | cat; ("$0" work) & wait; exec env A=1 "$0" work'
        run = self.assert_unharmed(["sh", "-c", script, build("lifecycle.c")])
        self.assertEqual(run.function("burn")["flops"], 3 * 40_000_000)

    def test_child_with_an_empty_environment(self):
        self.assert_unharmed(["env", "-i", build("lifecycle.c"), "forks"])

    def test_sleep_is_not_compute(self):
        for count in (False, True):
            report = profile([build("lifecycle.c"), "sleeps"], count=count).report
            self.assertGreater(report["wall_s"], 0.8)
            self.assert_close(sum(f["time_s"] for f in report["functions"]), 0.2, 0.4)

    def test_the_kernel_is_not_compute(self):
        report = profile([build("signals.c"), "no_short_reads"]).report
        self.assertLess(sum(f["time_s"] for f in report["functions"]), report["wall_s"] / 2)


class Endings(TestCase):
    def test_exit_without_handlers(self):
        run = self.assert_unharmed([build("lifecycle.c"), "ends_by_exit"], status=7)
        self.assert_flops(run)
        self.assertTrue(run.report["complete"])

    @for_each(list(DEATHS))
    def check_death_by(self, case):
        number = DEATHS[case]
        run = self.assert_unharmed([build("lifecycle.c"), f"ends_by_{case}"], status=128 + number)
        self.assert_flops(run, slack=FLOPS_BEFORE_THE_END / 100)
        self.assertFalse(run.report["complete"])

    @for_each(["program", "launcher_and_program"])
    def check_time_limit_kills(self, victims):
        """The kill comes well into a loop that never ends, whose work so far must be there."""
        recording = new_folder() / "run.headroom"
        command = ["sh", "-c", 'echo $$; exec "$0" endless', build("lifecycle.c")]
        launcher = start(run_command(command, recording))
        pid = int(launcher.stdout.readline())
        launcher.stdout.readline()
        until_s = cpu_time_s(pid) + 0.3
        wait_until(lambda: cpu_time_s(pid) >= until_s)
        if victims == "launcher_and_program":
            launcher.kill()
        os.kill(pid, signal.SIGKILL)
        self.assertEqual(finish(launcher).status, 128 + signal.SIGKILL)

        report = load_report(recording)
        self.assertFalse(report["complete"])
        self.assertEqual(report["functions"][0]["name"], "burn")
        self.assertGreater(report["functions"][0]["time_s"], 0.2)
        if CAN_COUNT:
            self.assertGreater(report["functions"][0]["flops"], FLOPS_BEFORE_THE_END + 50_000_000)
