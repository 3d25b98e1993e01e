"""`headroom map` on other tools' task graphs, with the machines in a file beside them."""

import json

from support import MACHINE, TestCase, for_each, headroom, new_folder

# "split" can run only on a and "join" only on b, so the files between them cross the link.
MACHINES = {
    "machines": ["a", {"name": "b", "speed": 2}],
    "links": [{"bytes_per_s": 100}],
    "tasks": [{"name": "split", "pin": "a"}, {"name": "join", "pin": "b"}],
}
SIZES = {"in": 9000, "x": 300, "y": 200, "log": 7000}


def wfcommons(version):
    """4 s, then x and y at 100 bytes a second, then 6 s at twice the speed: 12 s."""
    tasks = [("split", 4, [], ["in"], ["x", "y", "log"]), ("join", 6, ["split_1"], ["x", "y"], [])]
    if version >= "1.5":
        specification = {
            "tasks": [
                {"name": n, "id": f"{n}_1", "parents": p, "inputFiles": i, "outputFiles": o}
                for n, _, p, i, o in tasks
            ],
            "files": [{"id": name, "sizeInBytes": size} for name, size in SIZES.items()],
        }
        specification["tasks"][0]["children"] = ["join_1"]
        runs = [{"id": f"{n}_1", "runtimeInSeconds": s, "memoryInBytes": 5e6} for n, s, *_ in tasks]
        body = {"specification": specification, "execution": {"tasks": runs[::-1]}}
        return json.dumps({"schemaVersion": version, "workflow": body}, indent=1)
    size, time, memory = "size", "runtime", {"memory": 5000}
    if version == "1.4":
        size, time, memory = "sizeInBytes", "runtimeInSeconds", {"memoryInBytes": 5e6}
    jobs = []
    for name, time_s, parents, *lists in tasks:
        files = [
            {"name": file, "link": link, size: SIZES[file]}
            for link, names in zip(("input", "output"), lists)
            for file in names
        ]
        job = {"name": f"{name}_1", "category": name, "parents": parents, "files": files}
        jobs.append(job | {time: time_s} | memory)
    body = {"jobs" if version < "1.3" else "tasks": jobs}
    return json.dumps({"schemaVersion": version, "workflow": body}, indent=1)


SNAKEMAKE = r"""digraph snakemake_dag {
    node[shape=box, style=rounded];
    0[label = "all", color = "0.1 0.6 0.85"];
    1[label = "align\nsample: A"]; 2[label = "align\nsample: B"];
    3[label = <<table><tr><td><b> sort </b></td></tr></table>>];
    1 -> 3  2 -> 3  3 -> 0
}"""
NEXTFLOW = """digraph "dag" {
v0 [shape=point,label="",fixedsize=true,width=0.1,xlabel="Channel.fromPath"];
v1 [label="RNA:TRIM"];
v2 [shape=circle,label="",fixedsize=true,width=0.1,xlabel="map"];
v3 [shape=circle,label="",fixedsize=true,width=0.1,xlabel="collect"];
v4 [label="RNA:REPORT"];
v5 [shape=point];
v0 -> v1 [label="reads"]; v1 -> v2; v2 -> v3; v1 -> v3; v3 -> v4; v4 -> v5;
}"""
DAGGEN = """// generated
digraph G {
  1 [size="4000", alpha="0.10"]
  1 -> 2 [size ="500"]
  2 [size="6000", alpha="0.05"]
}"""


def run_map(text, machines, *options):
    folder = new_folder()
    (folder / "t").write_text(text)
    (folder / "m").write_text(json.dumps(machines, indent=1))
    return headroom("map", "t", *(["--machines", "m"] if machines else []), *options, cwd=folder)


def amended(*tasks, machines=("a", "b")):
    return {"machines": machines, "tasks": tasks}


class Formats(TestCase):
    def answer(self, text, machines):
        result = run_map(text, machines, "--json")
        self.assertEqual((result.status, result.stderr), (0, ""))
        return json.loads(result.stdout)

    @for_each({f"1_{minor}": f"1.{minor}" for minor in range(7)})
    def check_wfcommons(self, version):
        answer = self.answer(wfcommons(version), MACHINES)
        self.assertEqual(answer["makespan_s"], 12)
        self.assertEqual(answer["placement"], {"split_1": "a", "join_1": "b"})
        self.assertEqual(len(answer["notes"]), 1)
        small = run_map(wfcommons(version), {"machines": [{"name": "a", "memory_bytes": 4e6}]})
        self.assertIn("it needs 5.0 MB", small.stderr)

    def test_wfcommons_says_what_it_lacks(self):
        text = wfcommons("1.5")
        answer = self.answer(text.replace('"id": "y"', '"id": "z"'), MACHINES)
        self.assertEqual(answer["makespan_s"], 10)
        self.assertIn("count as 0 bytes: 1.", answer["notes"][1])
        answer = self.answer(text.replace('"parents"', '"p"'), MACHINES)
        self.assertEqual(answer["makespan_s"], 12, "children alone give the order")
        answer = self.answer(wfcommons("1.4").replace('"parents"', '"p"'), MACHINES)
        self.assertIn("not waited for: 2.", answer["notes"][1])

    def test_snakemake_takes_times_by_rule_label_and_name(self):
        machines = amended(
            {"name": "align, sample: B", "time_s": 30},
            {"name": "align", "time_s": 20},
            {"name": "*", "time_s": 5},
            {"name": "0", "time_s": 0},
        )
        rows = self.answer(SNAKEMAKE, machines)["schedule"]
        self.assertEqual(
            {row["task"]: (row["label"], row["end_s"] - row["start_s"]) for row in rows},
            {
                "0": ("all", 0),
                "1": ("align, sample: A", 20),
                "2": ("align, sample: B", 30),
                "3": ("sort", 5),
            },
        )
        self.assertIn("* align, sample: B", run_map(SNAKEMAKE, machines).stdout)

    def test_nextflow_operators_only_pass_dependencies_on(self):
        rows = self.answer(NEXTFLOW, amended({"name": "*", "time_s": 5}))["schedule"]
        ends = [(row["label"], row["end_s"]) for row in rows]
        self.assertEqual(ends, [("RNA:TRIM", 5), ("RNA:REPORT", 10)])

    def test_daggen_sizes_are_flops_and_bytes(self):
        machines = amended(
            {"name": "1", "pin": "a"},
            {"name": "2", "pin": "b"},
            machines=[{"name": "a", "flops_per_s": 1000}, {"name": "b", "flops_per_s": 2000}],
        )
        answer = self.answer(DAGGEN, machines | {"links": MACHINES["links"]})
        self.assertEqual(answer["makespan_s"], 4 + 5 + 3)

    def test_machines_replace_the_files_own_and_have_their_own_paths(self):
        folder = new_folder()
        (folder / "site").mkdir()
        (folder / "site/node.json").write_bytes(MACHINE.read_bytes())
        (folder / "site/m").write_text('{"machines": [{"name": "new", "file": "node.json"}]}')
        (folder / "t").write_text('digraph { machines="a,b"; a->b [bytes_per_s=1]; t [time_s=1] }')
        result = headroom("map", "t", "--machines", "site/m", "--json", cwd=folder)
        self.assertEqual(json.loads(result.stdout)["placement"], {"t": "new"})

    @for_each(
        {
            "no_machines": (wfcommons("1.5"), None, "t: there are no machines; give --machines"),
            "later_version": (wfcommons("2.0"), MACHINES, "t: its schemaVersion is 2.0"),
            "cut": (wfcommons("1.5")[:50], MACHINES, r"t:\d: read as WfCommons"),
            "not_executed": (
                wfcommons("1.5").replace("execution", "x"),
                MACHINES,
                r't: task "split_1" has no time, like 1 more \(join\)',
            ),
            "quoted_time": (
                wfcommons("1.2").replace('"runtime": 4', '"runtime": "4"'),
                MACHINES,
                'runtime of "split_1" should be a number',
            ),
            "unknown_parent": (
                wfcommons("1.2").replace("split_1", "s", 1),
                MACHINES,
                'no task is called "split_1"',
            ),
            "no_time": (SNAKEMAKE, amended(), r'"all" has no time, like 3 more \(align, sort\)'),
            "no_rate": (DAGGEN, amended(), 'm:3: task "1" has no time, .*"a" its flops_per_s'),
            "misspelt_rule": (SNAKEMAKE, amended({"name": "aling"}), 'm:7: no task of t .*"aling"'),
            "after": (SNAKEMAKE, amended({"name": "all", "after": "1"}), "m:7: .after. belongs"),
            "dax": ('<?xml version="1.0"?>\n<adag name="x"></adag>', None, "a Pegasus DAX"),
            "stg": ("  1\n 0 0 0\n 1 9 1 0\n 2 0 1 1\n", None, "Standard Task Graph"),
            "daggen_text": ("// made\nNODE_COUNT 3\n", None, "daggen --dot"),
            "mermaid": ("flowchart TB\n v0 --> v1\n", None, "Mermaid"),
            "snakefile": ("rule all:\n    input: 'a'\n", None, "snakemake --dag"),
            "cwl": ('{"cwlVersion": "v1.2"}', None, "CWL"),
            "unknown": ("a,b\n1,2\n", None, "`map` reads DOT, WfCommons"),
        }
    )
    def check_refuses(self, case):
        result = run_map(case[0], case[1])
        self.assertEqual((result.status, result.stdout), (1, ""))
        self.assertRegex(result.stderr, case[2])
