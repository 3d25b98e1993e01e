"""`headroom report`: loops against their source, and the three forms against each other."""

import csv
import io
import shutil

import support

SOURCE = (support.PROGRAMS / "profile/loop_nest.c").read_text().splitlines()
OUTER, INNER = (
    next(n for n, text in enumerate(SOURCE, 1) if f"/* {mark} */" in text)
    for mark in ("outer", "inner")
)


def nest(calls, *flags, **options):
    program = support.build("profile/loop_nest.c", "-fno-tree-vectorize", *flags)
    return support.profile([program, calls], **options)


class Report(support.TestCase):
    def test_loops_have_their_lines_trips_and_flops(self):
        for level in ("-O0", "-O1", "-O2"):
            with self.subTest(level):
                relax = nest(3, level).function("relax")
                self.assertEqual((relax["calls"], relax["flops"]), (3, 600000))
                keys = ("line", "depth", "parent", "entries", "trips", "flops", "own_flops")
                self.assertEqual(
                    [tuple(loop[key] for key in keys) for loop in relax["loops"]],
                    [(OUTER, 1, None, 3, 100, 600000, 0), (INNER, 2, 0, 300, 1000, 600000, 600000)],
                )
                self.assertIsNone(relax["bytes"]["memory"])

    def test_the_answer_fits_a_screen_and_can_be_printed_again(self):
        run = nest(5000)
        text = support.headroom("report", run.recording).stdout
        self.assertIn(text, run.stderr)
        lines = text.splitlines()
        self.assertLessEqual(len(lines), 24)
        self.assertLessEqual(max(map(len, lines[:-1])), 100)
        self.assertRegex(text, rf"could save  where\n.*relax  loop_nest.c:{INNER}\n")

    def test_csv_agrees_with_json(self):
        run = nest(3)
        table = support.headroom("report", "--csv", run.recording).stdout
        rows = [row for row in csv.DictReader(io.StringIO(table)) if row["name"] == "relax"]
        relax = run.function("relax")
        self.assertEqual([row["kind"] for row in rows], ["function", "loop", "loop"])
        for row, entry in zip(rows, [relax, *relax["loops"]]):
            self.assertEqual(int(row["bytes_l1"]), entry["bytes"]["l1"])
            self.assertEqual(int(row["mix_branch"]), entry["mix"]["branch"])
            self.assertEqual(row["bytes_memory"], "")
        top = support.headroom("report", "--csv", "--top", "2", run.recording).stdout
        self.assertEqual(top.count('\n"function",'), 2)

    def test_uncounted_code_has_time_and_no_flops(self):
        run = nest(5000, count=False)
        self.assertIsNone(run.report["flops"])
        self.assertIsNone(run.function("relax")["flops"])
        self.assertGreater(run.function("relax")["time_s"], 0)
        self.assertIn("not counted", run.stderr)

    def test_a_binary_without_lines_is_told_the_remedy(self):
        self.assertIn("build with -g", nest(5000, "-g0").stderr)

    def test_a_hostile_name_stays_text(self):
        program = support.new_folder() / '=1+"\x1b[2J\udcff'
        shutil.copy(support.build("profile/loop_nest.c"), program)
        run = support.profile([program, 1])
        self.assertEqual(run.function("relax")["module"], '=1+"\x1b[2J\ufffd')
        self.assertNotIn("\x1b", support.headroom("report", run.recording).stdout)
        self.assertIn('"\'=1+""?[2J?"', support.headroom("report", "--csv", run.recording).stdout)

    def test_misuse_and_missing_recordings_are_errors(self):
        for arguments in ([], ["--top", "-1", "a"], ["--json", "--csv", "a"]):
            self.assertEqual(support.headroom("report", *arguments).status, 2, arguments)
        missing = support.headroom("report", "nowhere")
        self.assertEqual(missing.status, 1)
        self.assertIn("nowhere", missing.stderr)
