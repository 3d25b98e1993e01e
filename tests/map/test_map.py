"""`headroom map` on files of tasks. tests/map/test_map.c has the exhaustive search."""

import json

from schedules import heft_s, random_problem, validate
from support import MACHINE, ROOT, TestCase, build, for_each, headroom, new_folder, profile

EXAMPLES = ROOT / "examples" / "map"
SIMPLEST = """{"machines": ["a", "b"],
 "links": [{"between": ["a", "b"], "latency_s": 0.001, "bytes_per_s": 1e9}],
 "tasks": [{"name": "mesh", "time_s": {"a": 4, "b": 9}},
           {"name": "solve", "time_s": {"b": 2}, "after": {"mesh": 5e8}}]}"""
DOT = """digraph {
    machines = "a, b"; a -> b [latency_s=0.001, bytes_per_s="1e9"];
    mesh [time_s="a=4, b=9", color=red]; solve [time_s="b=2"];
    mesh -> solve [bytes="5e8"];
}"""


def run_map(text, *options, name="tasks.json", folder=None):
    folder = folder or new_folder()
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return headroom("map", name, *options, cwd=folder)


class Case(TestCase):
    def answer(self, given, *options, **where):
        text = json.dumps(given) if isinstance(given, dict) else given
        result = run_map(text, "--json", *options, **where)
        self.assertEqual((result.status, result.stderr), (0, ""))
        return json.loads(result.stdout)

    def valid_answer(self, given, *options):
        answer = self.answer(given, *options)
        validate(given, answer)
        return answer


class Schedules(Case):
    @for_each(
        {
            "json": SIMPLEST,
            "json_from_windows": "\ufeff" + SIMPLEST.replace("\n", "\r\n"),
            "json_with_escapes_and_null": SIMPLEST.replace('{"b": 2}', '{"\\u0062": 2, "a": null}'),
            "dot": DOT,
            "dot_from_windows": "\ufeff" + DOT.replace("\n", "\r\n"),
            "dot_with_bare_cr": "// two tasks\r" + DOT.replace("\n", "\r"),
            "dot_with_one_link_for_all": DOT.replace("a -> b [", "graph ["),
        }
    )
    def check_two_tasks(self, text):
        answer = self.answer(text, name="tasks")
        validate(json.loads(SIMPLEST), answer)
        self.assertAlmostEqual(answer["makespan_s"], 4 + 0.001 + 0.5 + 2)
        self.assertEqual(answer["placement"], {"mesh": "a", "solve": "b"})
        self.assertEqual((answer["optimal"], answer["gap"]), (True, 0))
        self.assertEqual((answer["single_machine"], answer["single_machine_s"]), ("b", 11))
        self.assertAlmostEqual(answer["gain"], 11 / 6.501, 4)

    @for_each(["auto", "exact", "local", "heft"])
    def check_random_constraints_hold(self, method):
        for seed, (tasks, machines) in enumerate([(1, 2), (12, 3), (30, 6), (90, 4), (600, 12)]):
            given = random_problem(seed, tasks, machines, slots=3)
            self.valid_answer(given, "--method", method, "--time-limit", "0.05")

    def test_heft_equals_a_second_implementation(self):
        for seed in range(8):
            given = random_problem(seed, 40 * (seed + 1), 2 + seed)
            answer = self.valid_answer(given, "--method", "heft")
            self.assertAlmostEqual(answer["makespan_s"], heft_s(given))

    def test_no_bound_passes_the_optimum(self):
        for seed in range(6):
            given = random_problem(seed, 18, 5, slots=2)
            best = self.valid_answer(given, "--time-limit", "50")
            self.assertTrue(best["optimal"])
            exact = self.valid_answer(given, "--method", "exact", "--time-limit", "50")
            self.assertAlmostEqual(exact["makespan_s"], best["makespan_s"])
            hasty = self.valid_answer(given, "--time-limit", "0")
            self.assertLessEqual(hasty["lower_bound_s"], best["makespan_s"] + 1e-9)

    def test_slots_run_side_by_side_and_order_needs_no_link(self):
        tasks = [
            {"name": f"t{i}", "time_s": {"a": time_s}} for i, time_s in enumerate([3, 3, 2, 2, 2])
        ]
        tasks.append(
            {"name": "last", "time_s": {"b": 1}, "after": [task["name"] for task in tasks]}
        )
        answer = self.valid_answer({"tasks": tasks, "machines": [{"name": "a", "slots": 2}, "b"]})
        self.assertEqual((answer["makespan_s"], answer["heft_s"], answer["optimal"]), (7, 8, True))
        self.assertEqual((answer["single_machine"], answer["gain"]), (None, None))

    def test_the_examples(self):
        self.valid_answer(json.loads((EXAMPLES / "climate.json").read_text()))
        answer = self.answer((EXAMPLES / "pipeline.dot").read_text(), name="p.dot")
        self.assertAlmostEqual(answer["makespan_s"], 10 + 30 + 2.01 + 80)
        critical = [row["task"] for row in answer["schedule"] if row["critical"]]
        self.assertEqual(critical, ["read", "filter", "solve"])

    def test_text_and_page(self):
        page = new_folder() / "gantt.html"
        text = run_map(SIMPLEST.replace("solve", "<b>\\u001b"), "--html", page).stdout
        for part in ("6.50 s", "This is optimal", "(b, 11.0 s) is 1.69x", "[mesh====", "* <b>?"):
            self.assertIn(part, text)
        self.assertNotIn("\x1b", text)
        self.assertIn("mesh on a: 0 s to 4.00 s", page.read_text())
        self.assertIn("&lt;b&gt;", page.read_text())
        text = run_map(
            json.dumps(random_problem(1, 4000, 40)), "--method", "heft", "--html", page
        ).stdout
        self.assertRegex(text, r"Not proved optimal. The lower bound is .* at most \d")
        self.assertLess(len(text.splitlines()), 40)
        self.assertLess(page.stat().st_size, 2e6)


def spoilt(old, new, message, text=SIMPLEST):
    assert old in text
    return text.replace(old, new, 1), message


class Errors(Case):
    @for_each(
        {
            "cycle": spoilt(
                ": 9}",
                ': 9}, "after": "solve"',
                "t:3: these tasks form a cycle, so none can start: mesh -> solve -> mesh;",
            ),
            "own_predecessor": spoilt('{"mesh"', '{"solve"', "t:4: .* solve -> solve;"),
            "no_time": spoilt('{"b": 2}', "{}", 't:4: task "solve" has no time; give it time_s'),
            "software": spoilt(
                ": 9}", ': 9}, "software": "cuda"', 't:3: task "mesh" .* b lacks the software cuda'
            ),
            "pin": spoilt(
                "2}", '2}, "pin": "a"', "a has no time_s for it; b is not where it is pinned"
            ),
            "memory": spoilt(
                "2}",
                '2}, "memory_bytes": 9e9',
                "b has 8.0 GB of memory and it needs 9.0 GB",
                SIMPLEST.replace('"b"]', '{"name": "b", "memory_bytes": 8e9}]', 1),
            ),
            "link": spoilt(
                SIMPLEST.splitlines()[1],
                "",
                't:4: there is no link between "a" and "b".* "mesh" to "solve"',
            ),
            "unknown_task": spoilt('{"mesh"', '{"mash"', 't:4: no task is called "mash"'),
            "unknown_machine": spoilt('"a": 4', '"c": 4', 't:3: no machine is called "c"'),
            "unknown_end": spoilt('"b"], "lat', '"c"], "lat', 't:2: no machine is called "c"'),
            "unknown_key": spoilt("after", "afer", 't:4: a task has no key "afer"; it has .*after'),
            "same_name": spoilt('"solve"', '"mesh"', 't:4: a second task is called "mesh"'),
            "two_times": spoilt('"b": 9', '"a": 9', 't:3: task "mesh" has two times'),
            "negative": spoilt(": 4", ": -4", "t:3: .* number from 0 .* not -4"),
            "unit": spoilt(": 4", ': "4s"', "t:3: .* no quotes or unit"),
            "no_bandwidth": spoilt("1e9", "0", "t:2: a link needs bytes_per_s"),
            "nesting": spoilt('{"mesh": 5e8}', "[" * 100000, "t:4: there should be a name"),
            "too_many_slots": spoilt('"a",', '{"name": "a", "slots": 1e9},', "t:1: .* limit"),
            "empty": ("", "t:1: the file ends"),
            "utf16": (SIMPLEST.encode("utf-16"), "t: .*UTF-16"),
            "dot_syntax": spoilt("mesh ->", "mesh -> ->", "t:4: .*syntax error", DOT),
            "dot_bare_exponent": spoilt('"5e8"', "5e8", "t:4: .*double quotes", DOT),
            "dot_cycle": spoilt("}", "solve -> mesh }", "t: .* mesh -> solve -> mesh", DOT),
            "dot_time": spoilt("b=2", "b=2h", 't: time_s of task "solve" is "b=2h"', DOT),
            "dot_two_graphs": (DOT + DOT, "more than one graph"),
            "dot_no_machines": spoilt("machines", "label", "t: there are no machines", DOT),
        }
    )
    def check_refuses(self, case):
        result = run_map(case[0], name="t")
        self.assertEqual((result.status, result.stdout), (1, ""))
        self.assertRegex(result.stderr, case[1])

    def test_a_file_cut_anywhere_is_refused(self):
        for text in (SIMPLEST, DOT):
            for size in range(1, len(text), 5):
                self.assertEqual(run_map(text[:size], name="t").status, 1, text[:size])

    def test_misuse(self):
        for options in (["--method", "best"], ["--time-limit", "1x"], ["--hosts", "a"], ["more"]):
            self.assertEqual(run_map(SIMPLEST, *options).status, 2, options)


class Costs(Case):
    def test_a_recording_costs_what_predict_says(self):
        run = profile([build("hand_count.c")])
        folder = run.recording.parent
        tasks = [{"name": "run", "recording": run.recording.name}]
        tasks.append({"name": "again", "recording": run.recording.name, "time_s": {"a": 1000}})
        given = {"machines": [{"name": "a", "file": str(MACHINE)}, "b"], "tasks": tasks}
        (folder / "tasks.json").write_text(json.dumps(given))
        answer = json.loads(headroom("map", "--json", folder / "tasks.json").stdout)
        predicted = json.loads(
            headroom("predict", "--json", run.recording, "--machine", MACHINE).stdout
        )
        self.assert_close(answer["makespan_s"] - 1000, predicted["time_s"], 1e-4)
        self.assertIn("Task run has a time on only 1 of the 2 machines", answer["notes"][0])

    def test_a_source_costs_what_estimate_says(self):
        folder = new_folder()
        (folder / "sum.c").write_text(
            "void sum(int n, double *a) { for (int i = 0; i < K * n; i++) a[i] += 2.5; }\n"
        )
        task = {"name": "sum", "source": "sum.c", "flags": "-DK=3", "set": {"n": 1000000}}
        machines = [{"name": name, "file": name} for name in ("sun", "sp2")]

        def run(**changes):
            given = {"machines": machines, "tasks": [task | changes]}
            (folder / "tasks.json").write_text(json.dumps(given))
            return headroom("map", "--json", folder / "tasks.json")

        answer = json.loads(run().stdout)
        options = ["--json", "-DK=3", "--set", "n=1000000", "--machine", "sp2"]
        estimated = json.loads(headroom("estimate", *options, folder / "sum.c").stdout)
        self.assertEqual((answer["placement"], answer["notes"]), ({"sum": "sp2"}, []))
        self.assert_close(answer["makespan_s"], estimated["machines"][0]["time_s"], 1e-4)
        self.assertIn("guess", json.loads(run(set=None).stdout)["notes"][0])
        self.assertRegex(run(flags=None).stderr, r'(?s)tasks.json:1: task "sum": .*undeclared')
        self.assertIn("must be -IFOLDER or -DNAME", run(flags="-O3").stderr)

    def test_a_machine_file_gives_the_cores(self):
        tasks = [{"name": "wide", "time_s": 1, "cores": 999}]
        result = run_map(
            json.dumps({"machines": [{"name": "a", "file": str(MACHINE)}], "tasks": tasks})
        )
        self.assertRegex(result.stderr, r"a has \d+ cores and it needs 999")
        result = run_map(
            json.dumps({"machines": [{"name": "a", "file": "no.json"}], "tasks": tasks})
        )
        self.assertRegex(result.stderr, r'tasks.json:1: machine "a": .*no.json')
