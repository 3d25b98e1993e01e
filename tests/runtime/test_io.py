"""File I/O by file, against the calls that tests/programs/files.c makes."""

from pathlib import Path

from support import TestCase, build, profile


def files_of(run):
    return {Path(file["path"]).name: file for file in run.report["io"]["files"]}


def moved(side):
    return side["calls"], side["bytes"], side["small_calls"]


class FileIO(TestCase):
    def test_a_reused_descriptor_counts_for_each_of_its_files(self):
        files = files_of(self.assert_unharmed([build("files.c"), "reuse"]))
        self.assertEqual(moved(files["first"]["write"]), (1000, 8000, 1000))
        self.assertEqual(moved(files["first"]["read"]), (4, 14000, 1))
        self.assertEqual(files["first"]["open"]["calls"], 2)
        self.assertEqual(moved(files["second"]["write"]), (3, 24576, 0))
        self.assertEqual(moved(files["third"]["write"]), (5, 500, 5))
        self.assertEqual(moved(files["copy"]["write"]), (1, 6000, 0))
        self.assertEqual(moved(files["[standard output]"]["write"]), (7, 7, 7))
        self.assertEqual(files["[standard output]"]["kind"], "pipe")

    def test_threads_and_a_child_share_a_descriptor(self):
        files = files_of(profile([build("files.c"), "shared"]))
        self.assertEqual(moved(files["shared"]["write"]), (15020, 240320, 15020))

    def test_no_call_is_lost_or_changed_in_a_signal_storm(self):
        run = profile([build("files.c"), "storm"])
        self.assertEqual(run.status, 0)
        self.assertEqual(moved(files_of(run)["null"]["write"]), (500000, 4000000, 500000))

    def test_blocked_time_is_io_and_a_restarted_call_is_one(self):
        run = profile([build("files.c"), "blocked"])
        read = files_of(run)["[pipes]"]["read"]
        self.assertEqual(moved(read), (1, 10, 1))
        self.assertTrue(0.15 < read["time_s"] < run.report["wall_s"], read)
        self.assertGreater(run.report["time"]["io_s"], 0.15)
        self.assertRegex(run.stderr, r"I/O .* \[pipes\]: 10 B read in 1 call\n")

    def test_a_killed_program_keeps_its_calls(self):
        self.assertEqual(files_of(profile([build("files.c"), "killed"]))["log"]["write"]["calls"], 1001)

    def test_many_files_go_by_their_folder(self):
        run = profile([build("files.c"), "many"])
        files = files_of(run)
        self.assertLess(len(files), 2600)
        self.assertEqual(run.report["io"]["write"]["bytes"], 30000)
        self.assertEqual(files["..."]["open"]["calls"] + sum("part" in name for name in files), 3000)

    def test_it_is_unknown_without_counting(self):
        report = profile([build("files.c"), "reuse"], count=False).report
        self.assertIsNone(report["io"])
        self.assertIsNone(report["time"]["io_s"])
