"""headroom scale on programs. Most print a time that they did not take, so load cannot upset them."""

import json
import os
import signal

import mpi_support
import support
from browser import Browser
from support import HEADROOM, MACHINE, PROGRAMS, ROOT, for_each, headroom, require_two_cores
from support import wait_until

BARE = ["--no-record", "--max-cores", "64", "--timer", "took"]

MISUSES = {
    "nothing_varies": (["--", "true"], "say what to vary"),
    "no_program": (["--threads", "1"], "name the program"),
    "list": (["--ranks", "1,two", "--", "true"], "whole number"),
    "twice": (["--ranks", "1..4,2", "--", "true"], "lists 2 twice"),
    "lengths": (
        ["--threads", "1,2", "--param", "i@threads=1", "--", "echo", "{i}"],
        "one for each",
    ),
    "timeout": (["--timeout", "1,500", "--", "true"], "--timeout takes a time"),
    "binding": (["--bind", "\x1b[2J"], 'ranks, close, spread or none, not "?[2J"'),
    "report_runs": (["--report", "x", "--threads", "2"], "take no command"),
    "dry_json": (["--dry-run", "--json", "--threads", "1", "true"], "for a shell"),
    "predict": (["--from", "x", "--predict", "8"], "cores=64,128"),
}

MISTAKES = {
    "typo": (["--threads", "1", "--", "echo", "{thread}"], "thread is not"),
    "unused": (["--param", "n=1,2", "--", "true"], "nothing uses n"),
    "missing": (["--threads", "1", "--", "./absent"], "cannot run ./absent"),
    "escape": (["--threads", "1", "--", "./\x1b[2J"], "cannot run ./?[2J"),
    "untold": (["--ranks", "2", "--launcher", "env", "--", "true"], "its ranks"),
    "infinite": (["--threads", "1", "--", "echo", "{1/(cores-1)}"], "no finite value"),
}


class Study(support.TestCase):
    def setUp(self):
        self.folder, self.env = support.new_folder(), {}

    def scale(self, *arguments):
        return headroom("scale", *arguments, cwd=self.folder, env=self.env)

    def answer(self, *arguments):
        result = self.scale("--json", *arguments)
        self.assertEqual(result.status, 0, result.stderr)
        return json.loads(result.stdout)

    def column(self, key, *arguments):
        return [point[key] for point in self.answer(*arguments)["points"]]

    def lines(self, name):
        return (self.folder / name).read_text().splitlines()


class Running(Study):
    @for_each(MISUSES)
    def check_misuse(self, case):
        result = self.scale(*case[0])
        self.assertEqual((result.status, case[1] in result.stderr), (2, True), result.stderr)

    @for_each(MISTAKES)
    def check_nothing_runs_after(self, case):
        result = self.scale(*case[0])
        self.assertEqual((result.status, case[1] in result.stderr), (1, True), result.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_lists_read_as_those_of_bench(self):
        lines = self.scale("--dry-run", "--threads", "1-3,5..12", "echo", "{threads}").stdout
        self.assertEqual([int(line.split()[-1]) for line in lines.splitlines()], [1, 2, 3, 5, 10, 12])

    def test_rounds_are_interleaved(self):
        script = "echo $OMP_NUM_THREADS >>log; echo took 99; echo took $0 s"
        speedups = self.column(
            "speedup", *BARE, "--threads", "1..8", "sh", "-c", script, "{8/cores}"
        )
        self.assertEqual(speedups, [1, 2, 4, 8])
        rounds = [self.lines("log")[i : i + 4] for i in (0, 4, 8)]
        self.assertEqual([sorted(each) for each in rounds], [list("1248")] * 3)
        self.assertNotEqual(rounds, [rounds[0]] * 3)

    def test_values_reach_the_program_as_they_are(self):
        options = [
            "--param",
            r"v=$(touch x); a\,b",
            "--env",
            "V={v}",
            "--repeats",
            "1",
            "--no-record",
        ]
        script = 'printf "%s\n" "$V" "$@" >log'
        self.answer(*options, "sh", "-c", script, "sh", "{v}", "{{v}}", "{1,2}", "{-2^2+cores*6}")
        self.assertEqual(self.lines("log"), ["$(touch x); a,b"] * 2 + ["{v}", "{1,2}", "2"])

    def test_a_tiling_for_each_count_in_a_template(self):
        (self.folder / "in").write_text("took {100*i+j} {other} ${i}\n")
        tiles = ["--param", "i={side(threads)}", "--param", "j@threads=1,2,4", "--template", "in"]
        options = [*BARE, "--threads", "1,2,12", *tiles]
        for way in (
            ["cat", "{input}"],
            ["--stdin", "{input}", "cat"],
            ["--input-name", "f", "cat", "f"],
        ):
            self.assertEqual(self.column("time_s", *options, *way), [101, 102, 304])
        self.assertEqual(self.lines("cat.scale/03-1x12/output.txt"), ["took 304 {other} ${i}"])
        self.assertIn("would replace it", self.scale(*options, "--input-name", "in", "true").stderr)

    def test_a_parameter_that_is_no_size_gives_cases(self):
        options = [*BARE, "--repeats", "2", "--threads", "1,2", "--param", "i=1,2,4,8"]
        found = self.answer(*options, "echo", "took", "{(10+i)/cores}")
        self.assertEqual(found["size_name"], "i")
        found = self.answer(*options, "-o", "tiles", "echo", "took", "{(10+(i-5.5)^2)/cores}")
        self.assertEqual((found["size_name"], found["size_models"]), (None, []))
        self.assertEqual(
            [(each["cores"], each["fastest"], each["case"]) for each in found["cases"]],
            [(2, "i=4", "i=8"), (2, "i=4", "i=2"), (2, "i=4", "i=1")],
        )
        self.assert_close(found["cases"][2]["time_ratio"], 30.25 / 12.25, 1e-5)
        self.assertEqual(self.answer("--report", "tiles", "--size", "i")["size_name"], "i")

    def test_weak_and_oversubscribed(self):
        options = [
            *BARE,
            "--max-cores",
            "2",
            "--weak",
            "--threads",
            "1,2,4",
            "--param",
            "n={9+cores}",
        ]
        found = self.answer(*options, "echo", "took", "{n}")
        self.assertEqual(
            [point["oversubscribed"] for point in found["points"]], [False, False, True]
        )
        self.assert_close(found["series"][0]["serial_fraction"], 2 - 2 * 10 / 11, 1e-5)

    def test_failures_are_shown_and_can_be_retried(self):
        script = "test -e mended || test $0 = 1 || { echo why; exit 3; }"
        result = self.scale("--no-record", "--threads", "1,2", "sh", "-c", script, "{cores}")
        self.assertIn("FAILED: exit status 3", result.stdout)
        self.assertIn("| why", result.stderr)
        (self.folder / "mended").touch()
        self.assertEqual(self.column("status", "--resume", "sh.scale"), ["ok", "failed"])
        self.assertEqual(self.column("status", "--resume", "sh.scale", "--retry"), ["ok"] * 2)
        self.assertEqual(self.scale("--threads", "1", "false").status, 1)

    def test_a_point_that_timed_out_can_be_given_longer(self):
        options = ["--json", "--no-record", "--timeout", "0.05", "--threads", "1"]
        result = self.scale(*options, "sh", "-c", "test -e mended || sleep 30")
        self.assertEqual(json.loads(result.stdout)["points"][0]["status"], "timed_out")
        (self.folder / "mended").touch()
        longer = ["--resume", "sh.scale", "--timeout", "10m"]
        self.assertEqual(self.scale(*longer).status, 1)
        self.assertEqual(self.column("status", *longer, "--retry"), ["ok"])

    def test_a_stopped_study_resumes_from_elsewhere(self):
        program = self.folder / "app"
        program.write_text(
            "#!/bin/sh\necho $$ >>log; [ $(wc -l <log) = 3 ] && exec sleep 60; echo took 1"
        )
        program.chmod(0o755)
        running = support.start(
            [HEADROOM, "scale", *BARE, "--threads", "1,2", "./app"], cwd=self.folder
        )
        wait_until(lambda: (self.folder / "log").exists() and len(self.lines("log")) >= 3)
        self.assertIn("being run already", self.scale("--resume", "app.scale").stderr)
        running.terminate()
        self.assertEqual(support.finish(running).status, 128 + signal.SIGTERM)
        self.assertRaises(ProcessLookupError, os.kill, int(self.lines("log")[2]), 0)
        self.assertEqual(self.column("times_s", "--report", "app.scale"), [[1], [1]])
        self.assertEqual(headroom("scale", "--resume", self.folder / "app.scale").status, 0)
        self.assertEqual(len(self.lines("log")), 7)
        self.assertIn("not empty", self.scale("-o", "app.scale", "--threads", "1", "true").stderr)
        program.write_text("#!/bin/sh\n")
        self.assertIn("has changed", self.scale("--resume", "app.scale", "--repeats", "5").stderr)

    def test_recorded_sizes_are_counted_and_extrapolated(self):
        program = support.build(ROOT / "evaluation" / "inputs" / "growth.c")
        options = ["--machine", MACHINE, "--repeats", "1", "--param", "n=1600,2000,2400,3200,4000"]
        # The time that it prints is that of 2.3 ns a pair, as the samples will roughly find.
        script = ["sh", "-c", '"$0" pairs $1; echo took $2', program, "{n}", "{n*n*1.15e-8}"]
        found = self.answer(*options, "--timer", "took", *script)
        self.assert_close(found["points"][-1]["flops"], 10 * 4000 * 3999 / 2 * 12, 0.15)
        self.assert_close(found["size_models"][0]["predictions"][1]["time_s"], 16 * 0.184, 0.15)


class Mpi(Study):
    def setUp(self):
        super().setUp()
        self.env = mpi_support.ENVIRONMENT

    @for_each(mpi_support.MPIS)
    def check_each_thread_has_a_core(self, mpi):
        require_two_cores()
        launcher = mpi_support.mpirun(mpi, 1)[0]
        script = "import os; print('cpus', *os.sched_getaffinity(0), end=';')"
        options = ["--no-record", "--repeats", "1", "--cores", "2", "--launcher", launcher]
        pure, hybrid = self.answer(*options, "/usr/bin/env", "python3", "-Sc", script)["points"]
        self.assertFalse(pure["oversubscribed"])
        (text,) = self.lines(f"{pure['folder']}/output.txt")
        first, second = (set(each.split()[1:]) for each in text.split(";")[:2])
        self.assertEqual(first & second, set())
        self.assertEqual(
            len(self.lines(f"{hybrid['folder']}/output.txt")[0].split()) - 1, len(first | second)
        )

    def test_own_options_prevail(self):
        support.require("mpirun.openmpi")
        command = ["mpirun.openmpi", "-np", "{ranks}", "--bind-to", "socket", "true", "-n", "7"]
        self.assertEqual(
            self.scale("--dry-run", "--ranks", "2", *command).stdout,
            "OMP_NUM_THREADS=1 mpirun.openmpi -x OMP_NUM_THREADS -np 2 --bind-to socket true -n 7\n",
        )
        self.assertIn(
            "told -n 4", self.scale("--ranks", "2", "mpirun.openmpi", "-n", "4", "true").stderr
        )

    def test_uneven_ranks_are_named_and_drawn(self):
        program = support.build("scale/uneven_ranks.c", "-fopenmp", compiler="mpicc.openmpi")
        self.env = self.env | {"OMP_WAIT_POLICY": "passive"}
        options = [
            "--launcher",
            "mpirun.openmpi --bind-to none",
            "--max-cores",
            "2",
            "--machine",
            MACHINE,
        ]
        found = self.answer(
            *options, "--cores", "1,2", "--repeats", "1", "--timer", "took", program
        )
        (match,) = found["series"][0]["hybrids"]
        self.assertEqual((match["threads"], match["factor"]), (2, "balance"))
        self.assertGreater(
            found["points"][1]["parts_s"]["balance"], 0.3 * found["points"][1]["time_s"]
        )
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(self.folder / found["page"])
        self.assertLessEqual(
            {"Speed-up", "Efficiency", "What the cores do"}, set(browser.each("h3"))
        )
