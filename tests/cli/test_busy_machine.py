"""Each command on one CPU that a busy process shares. More load cannot change these answers."""

import json
import sys

from support import (
    HEADROOM,
    MACHINE,
    NOTICE_LOAD,
    ON_LAST_CPU,
    TestCase,
    busy_neighbour,
    execute,
    load_report,
    new_folder,
    run_command,
)

WORK = [sys.executable, "-Sc", "import time\nwhile time.process_time() < 0.06: pass"]


def beside_load(command, env=NOTICE_LOAD):
    with busy_neighbour():
        result = execute([*ON_LAST_CPU, *command], env=env)
    assert result.status == 0, result.stderr
    return result


def answer(*arguments):
    return json.loads(beside_load([HEADROOM, *arguments]).stdout)


class BusyMachine(TestCase):
    def test_run_sees_a_child_that_ended_before_the_script(self):
        recording = new_folder() / "run"
        script = ["sh", "-c", '"$@"; true', "sh", *WORK]
        result = beside_load(run_command(script, recording, count=False))
        self.assertIn("Other work took its cores", result.stderr)
        report = load_report(recording)
        self.assertTrue(report["disturbed"])
        self.assertTrue(0.1 * report["wall_s"] < report["lost_s"] < report["wall_s"] + 0.05)
        refused = execute([HEADROOM, "predict", recording, "--balance"])
        self.assertEqual((refused.status, refused.stdout), (1, ""))
        self.assertIn("record the run again on idle cores", refused.stderr)

    def test_load_can_be_ignored(self):
        recording = new_folder() / "run"
        beside_load(run_command(WORK, recording, count=False), {"HEADROOM_IGNORE_LOAD": "1"})
        report = load_report(recording)
        self.assertEqual((report["disturbed"], report["lost_s"]), (None, None))

    def test_scale_leaves_disturbed_runs_out_and_resumes_them(self):
        study = new_folder() / "study"
        options = ["--json", "-o", study, "--threads", "1", "--repeats", "1", "--no-record"]
        found = answer("scale", *options, "--", *WORK)
        (point,) = found["points"]
        self.assertEqual((point["status"], point["time_s"]), ("disturbed", None))
        self.assertEqual(point["disturbed_runs"], 3)
        self.assertGreater(point["disturbed_time_s"], 0.06)
        text = execute([HEADROOM, "scale", "--report", study]).stdout
        self.assertIn("disturbed: at most", text)
        self.assertIn("Other work took the cores", text)
        resumed = execute([HEADROOM, "scale", "--json", "--resume", study])
        self.assertEqual(json.loads(resumed.stdout)["points"][0]["status"], "ok")

    def test_tune_gives_no_disturbed_time(self):
        found = answer("tune", "--json", "--pairs", "2", "--param", "x=1,2", "--", *WORK, "{x}")
        self.assertEqual((found["start"]["disturbed"], found["start"]["time_s"]), (True, None))
        self.assertIn("Other work took the cores", " ".join(found["notes"]))

    def test_bench_gives_no_disturbed_rate(self):
        command = ["bench", "hpl", "--size", "1500", "--machine", MACHINE]
        found = answer(*command, "--json")
        self.assertEqual((found["valid"], found["disturbed"]), (True, True))
        self.assertEqual((found["flops_per_s"], found["roof_fraction"]), (None, None))
        self.assertEqual(found["lines"], [])
        self.assertIn("Other work took the cores", " ".join(found["notes"]))
