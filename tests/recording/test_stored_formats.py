"""What each format's first release stored opens whole. tests/data/format-N is never changed.

The recordings and the study are of tests/programs/solver.c, on two threads."""

import json
import shutil

import support
from support import DATA, for_each, headroom, new_folder

FORMATS = {folder.name.replace("-", "_"): folder for folder in DATA.glob("format-*")}
BODIES, STEPS = 2048, 20000


class StoredFormats(support.TestCase):
    def copy_of(self, stored):
        return shutil.copytree(stored, new_folder() / stored.name)

    def answer(self, *words):
        result = headroom(*words)
        self.assertEqual(result.status, 0, result.stderr)
        return json.loads(result.stdout) if "--json" in words else result.stdout

    def assert_holds(self, new, old, where="the file"):
        if isinstance(old, dict):
            for key, value in old.items():
                self.assert_holds(new.get(key), value, key)
        elif isinstance(old, list):
            self.assertEqual(len(new), len(old), where)
            for pair in zip(new, old):
                self.assert_holds(*pair, where)
        else:
            self.assertEqual(new, old, where)

    @for_each(FORMATS)
    def check_counts(self, folder):
        report = self.answer("report", "--json", self.copy_of(folder / "counted.headroom"))
        (forces,) = (f for f in report["functions"] if f["name"] == "forces")
        self.assertEqual((forces["flops"], forces["calls"]), (2 * BODIES * STEPS, 2))
        trips = {loop["line"]: loop["iterations"] for loop in forces["loops"]}
        self.assertEqual(trips, {13: 2 * STEPS, 16: BODIES // 2 * STEPS})
        (region,) = report["openmp"]["regions"]
        self.assertEqual((report["complete"], region["line"], region["team_size"]), (True, 24, 2))

    @for_each(FORMATS)
    def check_messages(self, folder):
        recording = self.copy_of(folder / "ranks.headroom")
        report = self.answer("report", "--json", recording)
        sent = {call["name"]: (call["calls"], call["sent_bytes"]) for call in report["mpi_calls"]}
        self.assertEqual(sent["MPI_Sendrecv_replace"], (2, 2 * BODIES * 8))
        self.assertIsNotNone(report["efficiency"]["serialisation"])
        self.assertIn("forces", self.answer("report", "--folded", recording))
        # Its ranks mostly sleep, so the CPU time in the heading is not what the shares are of.
        whole = f"Shares are of {report['time']['total_s']:.2f} s in all"
        self.assertIn(whole, self.answer("report", "--calls", recording))
        self.assert_close(self.answer("predict", "--json", recording)["time_s"], report["wall_s"], 0.01)

    @for_each(FORMATS)
    def check_machine(self, folder):
        stored = folder / "machine.json"
        again = self.answer("machine", "--json", "--machine", stored)
        self.assert_holds(again, json.loads(stored.read_text()))

    @for_each(FORMATS)
    def check_study(self, folder):
        study = self.copy_of(folder / "threads.scale")
        stored = [json.loads(path.read_text()) for path in sorted(study.glob("*/runs.json"))]
        points = self.answer("scale", "--json", "--report", study)["points"]
        self.assertEqual([point["threads"] for point in points], [1, 2])
        for point, runs in zip(points, stored):
            self.assert_close(point["time_s"], sum(runs["times_s"]) / 2, 1e-5)
