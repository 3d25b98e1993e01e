"""Kills, full disks and crowds: the program is not harmed, and what was written stays whole."""

import contextlib
import os
import random
import signal
import time

import support
from support import HEADROOM, MACHINE, build, execute, finish, new_folder, require_private_disk
from support import start

BATCHES, BATCH_FLOPS = 8, 2000
FEED = "2\n" * BATCHES
SAYS = "done\n" * BATCHES


def program():
    return [build("launch/launched.c"), "children"]


def work_flops(report):
    return sum(f["flops"] or 0 for f in report["functions"] if f["name"] == "work")


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


class Faults(support.TestCase):
    def assert_whole(self, recording, least_flops):
        report = support.load_report(recording)
        self.assertGreaterEqual(work_flops(report), least_flops)
        self.assertLessEqual(work_flops(report), BATCHES * BATCH_FLOPS)
        if report["complete"]:
            self.assertEqual(work_flops(report), BATCHES * BATCH_FLOPS)
        if (recording / "report.html").exists():
            self.assertTrue((recording / "report.html").read_text().rstrip().endswith("</html>"))

    def test_a_kill_at_any_moment(self):
        """Even kills take Headroom alone, and odd ones the whole job."""
        command, times_s, moments = program(), [], random.Random(1)
        for _ in range(3):
            began = time.monotonic()
            support.profile(command, stdin=FEED)
            times_s.append(time.monotonic() - began)
        for kill in range(200):
            recording = new_folder() / "run.headroom"
            process = start(support.run_command(command, recording))
            with contextlib.suppress(BrokenPipeError, ProcessLookupError):
                os.write(process.stdin.fileno(), FEED.encode())
                time.sleep(moments.uniform(0, min(times_s)))
                (os.killpg if kill % 2 else os.kill)(process.pid, signal.SIGKILL)
            said = finish(process).stdout
            with self.subTest(kill=kill):
                self.assertTrue(kill % 2 or said in ("", SAYS), said)
                if said or (recording / "manifest.json").exists():
                    self.assert_whole(recording, said.count("done") * BATCH_FLOPS)

    def on_a_disk_of(self, kibibytes, script, *arguments, **options):
        """Runs the script in a small private disk, and returns its result and a copy of the disk."""
        require_private_disk()
        disk, copy = new_folder(), new_folder()
        private = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
        mount = f"mount -t tmpfs -o size={kibibytes}k none {disk}"
        script = f"{mount} && cd {disk} && {{ {script}; status=$?; cp -r . {copy}; exit $status; }}"
        return execute([*private, script, "-", *arguments], **options), copy

    def test_a_disk_that_is_full_at_any_step(self):
        for kibibytes in (4, 8, 16, 64, 136, 200, 256, 400, 800, 1600, 3200):
            with self.subTest(kibibytes=kibibytes):
                command = support.run_command(program(), "r")
                result, disk = self.on_a_disk_of(kibibytes, '"$@"', *command, stdin=FEED)
                if result.stdout:
                    self.assertEqual((result.status, result.stdout), (0, SAYS))
                    self.assert_whole(disk / "r", 0)
                else:
                    self.assertIn("No space left", result.stderr)
                    self.assertEqual((result.status, list(disk.iterdir())), (1, []))

    def test_a_full_disk_leaves_an_earlier_output_as_it_was(self):
        recording = support.profile(program(), stdin=FEED).recording
        for words in (
            ["report", recording, "--html"],
            ["machine", "--machine", MACHINE, "--html"],
            ["machine", "--machine", "epyc-9654", "-o"],
            ["map", support.ROOT / "examples/map/climate.json", "--html"],
            ["scale", "--from", support.DATA / "roms_wc12.csv", "--html"],
        ):
            with self.subTest(words=words):
                script = 'echo earlier >kept; "$@" kept'
                result, disk = self.on_a_disk_of(4, script, HEADROOM, *words)
                self.assertEqual(result.status, 1)
                self.assertIn("No space left", result.stderr)
                self.assertEqual([path.read_text() for path in files_in(disk)], ["earlier\n"])

    def test_ten_runs_at_once_on_a_cold_cache(self):
        folder, cache, command = new_folder(), new_folder(), [HEADROOM, "run", "--", *program()]
        runs = [start(command, cwd=folder, env={"XDG_CACHE_HOME": cache}) for _ in range(10)]
        for result in [finish(process, FEED) for process in runs]:
            self.assertEqual((result.status, result.stdout), (0, SAYS), result.stderr)
        self.assertEqual(len({path.read_bytes() for path in folder.glob("*/machine.json")}), 1)
        self.assertEqual(len(list(folder.iterdir())), 10)
        for recording in folder.iterdir():
            self.assert_whole(recording, BATCHES * BATCH_FLOPS)
