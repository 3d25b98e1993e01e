"""`headroom compare`, on two builds of edited.c. Wall times are set in the manifests."""

import csv
import json
import shutil

from support import TestCase, build, for_each, headroom, new_folder, profile

FLOPS_BEFORE = 1000 + 2 * 200000 + 9000
FLOPS_AFTER = 70 + 1000 + 2 * 300000 + 50


def altered(recording, folder=None, **changes):
    copy = shutil.copytree(recording, folder or new_folder() / "copy")
    manifest = copy / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | changes))
    return copy


def repeated(recording, *walls_s):
    folder = new_folder()
    return [altered(recording, folder / str(i), wall_s=w) for i, w in enumerate(walls_s)]


def compared(*arguments):
    return json.loads(headroom("compare", "--json", *arguments).stdout)


class Compare(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.old = build("compare/edited.c", name="old")
        cls.before = profile([cls.old]).recording
        cls.after = profile([build("compare/edited.c", "-DEDITED", name="=new\x1b[2J")]).recording
        cls.uncounted = profile([cls.old], count=False).recording

    def test_counts_by_function_and_loop(self):
        answer = compared(self.before, self.after)
        flops = answer["totals"]["flops"]
        self.assertEqual((flops["a"], flops["b"]), (FLOPS_BEFORE, FLOPS_AFTER))
        functions = {f["name"]: f for f in answer["functions"]}
        for name, expected in {
            "solve": ("both", 401000, 601070),
            "removed": ("gone", 9000, 0),
            "added": ("new", 0, 50),
        }.items():
            found = functions[name]
            self.assertEqual((found["status"], found["flops_a"], found["flops_b"]), expected)
        keys = ("line_a", "line_b", "flops_a", "flops_b")
        self.assertEqual(
            [tuple(loop[key] for key in keys) for loop in functions["solve"]["loops"]],
            [(None, 15, 0, 70), (32, 17, 1000, 1000), (34, 19, 400000, 600000)],
        )

    def test_the_text_is_one_plain_screen(self):
        text = headroom("compare", self.before, self.after).stdout
        self.assertRegex(text, r"FLOPs +410 k +601 k +\+47%")
        self.assertRegex(text, r"\+50% +loop  edited.c:19 \(was 34\)")
        self.assertRegex(text, r"gone +removed")
        self.assertIn("sampling error alone", text)
        self.assertNotIn("\x1b", text)
        self.assertLessEqual(len(text.splitlines()), 32)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)

    def test_csv_has_the_rows_of_json(self):
        result = headroom("compare", "--csv", self.before, self.after)
        rows = list(csv.DictReader(result.stdout.splitlines()))
        functions = compared(self.before, self.after)["functions"]
        self.assertEqual(len(rows), sum(1 + len(f["loops"]) for f in functions))
        solve = next(row for row in rows if row["name"] == "solve")
        self.assertEqual((solve["module"], solve["flops_b"]), ("'=new?[2J", "601070"))

    def test_the_gate_on_wall_time(self):
        a, b = repeated(self.before, 2.0, 2.2)
        self.assertEqual(headroom("compare", a, b).status, 0)
        self.assertEqual(headroom("compare", "--fail-slower", "10%", a, b).status, 0)
        self.assertEqual(headroom("compare", "--fail-slower", "0%", b, a).status, 0)
        result = headroom("compare", a, b, "--fail-slower", "5%")
        self.assertEqual(result.status, 1)
        self.assertIn("FAILED: wall time +10%; the limit is +5%.", result.stdout)

    @for_each(["flops", "bytes", "instructions"])
    def check_the_gate_on(self, count):
        gate = ["compare", "--json", f"--fail-{count}", "1%"]
        self.assertEqual(headroom(*gate, self.after, self.before).status, 0)
        result = headroom(*gate, self.before, self.after)
        self.assertEqual((result.status, "FAILED" in result.stderr), (1, True))
        result = headroom(*gate, self.before, self.uncounted)
        self.assertEqual((result.status, "was not counted" in result.stderr), (1, True))

    def test_no_gate_passes_on_part_of_a_run(self):
        failed = profile([self.old, 3]).recording
        cut = altered(self.before, complete=False)
        for pair, why in (((self.before, failed), "status 3"), ((cut, self.before), "incomplete")):
            result = headroom("compare", "--json", "--fail-slower", "100000%", *pair)
            self.assertEqual(result.status, 1)
            self.assertIn(why, json.loads(result.stdout)["gates"][0]["obstacle"])

    def test_repeated_runs_tell_a_change_from_noise(self):
        a = repeated(self.before, 1.0, 1.1, 1.2)
        clear, unclear = repeated(self.before, 1.3, 1.4, 1.5), repeated(self.before, 1.0, 1.4, 1.8)
        wall = compared(*a, "vs", *clear)["totals"]["wall_s"]
        self.assertEqual(wall["verdict"], "higher")
        self.assert_close(wall["error"], 2.776445 * (0.02 / 3) ** 0.5, 1e-4)
        wall = compared(a[0].parent, unclear[0].parent)["totals"]["wall_s"]
        self.assertEqual((wall["a"], wall["b"], wall["verdict"]), (1.1, 1.4, "noise"))
        result = headroom("compare", a[0].parent, a[1], "vs", *clear)
        self.assertEqual((result.status, "twice" in result.stderr), (1, True))

    def test_other_modes_and_machines_are_noted(self):
        answer = compared(self.before, self.uncounted)
        self.assertIn("The modes differ", " ".join(answer["notes"]))
        self.assertIsNone(answer["totals"]["flops"]["b"])
        for function in answer["functions"]:
            self.assertNotEqual(function["status"], "gone")
            self.assertEqual((function["flops_b"], function["loops"]), (None, []))
        elsewhere = altered(self.before)
        (machine,) = elsewhere.glob("machine*.json")
        machine.write_text('{"format": 1, "name": "Other"}')
        self.assertIn("The machines differ", compared(self.before, elsewhere)["notes"][0])

    def test_misuse(self):
        a = self.before
        limits = [["--fail-slower", p, a, a] for p in ("0.05", "-1%", "nan%", "5%%", "")]
        for words in ([], [a], [a, a, a], [a, "vs"], ["vs", a, a], ["--json", "--csv"], *limits):
            self.assertEqual(headroom("compare", *words).status, 2, words)
        result = headroom("compare", a, new_folder())
        self.assertEqual((result.status, result.stdout), (1, ""))
        self.assertIn("not a recording", result.stderr)
