"""A part of a run is not shown as the whole."""

import functools
import json
import re
import sys
import unittest

from mpi_support import ENVIRONMENT, MPIS, around, mpirun
from support import PROCESSOR, TestCase, build, for_each, headroom, profile

counts = unittest.skipIf(PROCESSOR != "x86_64", "only x86-64 counts")


def notes(run):
    return " ".join(run.report["notes"])


def with_standard_abi(version):
    flags = (f"-DVERSION={version}", "-shared", "-fPIC")
    library = build("profile/standard_abi.c", *flags, name="libmpi_abi.so")
    return profile([build("profile/standard_abi.c", "-Wl,--no-as-needed", str(library))])


class Missing(TestCase):
    def test_a_process_that_outlives_the_script_is_named(self):
        run = profile(["sh", "-c", "sleep 5 >/dev/null 2>&1 & sleep 1"])
        self.assertFalse(run.report["complete"])
        self.assertIn("in sleep, work went on after the command had ended", notes(run))
        self.assertTrue(profile(["sh", "-c", "sleep 0.1 & wait"]).report["complete"])

    def test_so_is_one_that_has_only_just_been_started(self):
        for start in ("sleep", "setsid sleep", "env -u LD_PRELOAD sleep"):
            with self.subTest(start):
                run = profile(["sh", "-c", f"{start} 5 >/dev/null 2>&1 &"])
                self.assertFalse(run.report["complete"])
                self.assertIn("work went on after the command had ended", notes(run))

    @counts
    def test_uncounted_code_that_no_sample_sees(self):
        program = build("profile/leaves_counted_code.c")
        whole, short = profile([program]), profile([program, "leave"])
        self.assertEqual((whole.report["complete"], whole.report["flops"]), (True, 2000000))
        self.assertFalse(short.report["complete"])
        self.assertIn("lower limit", notes(short))
        self.assertNotIn("exact", notes(short))
        self.assertIn("FLOPs, at least", (short.recording / "report.html").read_text())
        gate = headroom("compare", "--fail-flops", "0%", whole.recording, short.recording)
        self.assertEqual(gate.status, 1)
        self.assertIn("FLOPs cannot be judged", gate.stdout)

    def test_a_child_that_leaves_no_record(self):
        work = "import time\nwhile time.process_time() < 0.2: pass"
        run = profile(["sh", "-c", '"$@"; true', "sh", "env", "-i", sys.executable, "-Sc", work])
        self.assertIn("went unrecorded", notes(run))
        self.assertFalse(run.report["complete"])
        self.assertNotIn("exact", notes(run))

    @counts
    def test_an_mpi_with_an_unknown_abi(self):
        run = with_standard_abi(version=2)
        self.assertFalse(run.report["complete"])
        self.assertIn("MPI calls were not recorded", notes(run))

    def test_an_mpi_with_the_standard_abi_is_recorded(self):
        report = with_standard_abi(version=1).report
        self.assertTrue(report["complete"])
        (call,) = (call for call in report["mpi_calls"] if call["name"] == "MPI_Sendrecv")
        self.assertEqual((call["calls"], call["sent_bytes"], call["received_bytes"]), (2, 40, 40))


@functools.lru_cache(maxsize=None)
def job():
    program = build("profile/mpi_whole.c", "-fopenmp", compiler="mpicc.mpich")
    return around([*mpirun("mpich", 2), program], count=True)


class Job(TestCase):
    def test_peak_memory_is_that_of_all_ranks(self):
        total, largest = (job().report[f"{of}peak_memory_bytes"] for of in ("", "process_"))
        self.assertGreater(largest, 200e6)
        self.assertAlmostEqual(total, 2 * largest - 100e6, delta=20e6)

    def test_one_ranks_memory_does_not_stand_for_a_scripts_job(self):
        program = build("profile/mpi_whole.c", "-fopenmp", compiler="mpicc.mpich")
        report = profile(["sh", "-c", '"$@"; true', "sh", *mpirun("mpich", 2), program]).report
        self.assertIsNone(report["peak_memory_bytes"])
        self.assertGreater(report["process_peak_memory_bytes"], 200e6)

    def test_ranks_with_different_numbers_of_threads(self):
        self.assertIn("2 ranks of 1 to 3 threads", job().stderr)

    def test_partitioned_sends(self):
        calls = {call["name"]: call for call in job().report["mpi_calls"]}
        self.assertEqual(calls["MPI_Psend_init"]["sent_bytes"], 3 * 4 * 100 * 8)
        self.assertEqual(calls["MPI_Precv_init"]["received_bytes"], 3 * 4 * 100 * 8)
        self.assertEqual(calls["MPI_Pready"]["calls"], 12)
        self.assertEqual(job().report["mpi"]["unmatched"], 0)

    @for_each(MPIS)
    def check_waiting_for_the_launcher_is_mpi_s_time(self, mpi):
        """The second rank starts late, and the first waits for it in MPI_Init."""
        program = build("profile/mpi_idle.c", compiler=f"mpicc.{mpi}")
        late = ["-n", "1", "sh", "-c", f"sleep 2; exec {program}"]
        run = around([*mpirun(mpi, 1), program, ":", *late])
        self.assertNotIn("[sockets]", run.stderr)
        self.assertGreater(run.report["time"]["mpi_s"], 1)

    def test_a_lone_rank_waits_for_its_own_launcher(self):
        run = profile([build("profile/mpi_idle.c", compiler="mpicc.openmpi")], env=ENVIRONMENT)
        self.assertNotIn("[pipes]", run.stderr)


class Budget(TestCase):
    def test_a_late_phase_is_seen_after_the_budget_is_spent(self):
        program = build("profile/mpi_late_phase.c", compiler="mpicc.mpich")
        env = {**ENVIRONMENT, "HEADROOM_TRACE_BYTES": str(256 << 10)}
        run = profile([*mpirun("mpich", 2), program], count=False, env=env)
        report, own_waiting_s = run.report, sum(map(float, run.stdout.split()))
        self.assertLess(report["mpi"]["kept_s"], report["efficiency"]["span_s"])
        self.assertEqual(report["mpi"]["traced_s"], report["efficiency"]["span_s"])
        self.assertIn("spread over all of it", notes(run))
        (late,) = (wait for wait in report["waits"] if wait["kind"] == "late_sender")
        self.assertAlmostEqual(late["time_s"], own_waiting_s, delta=0.1 * own_waiting_s)
        self.assertEqual(late["sites"][0]["site"]["call"], "MPI_Recv")

    def test_the_lanes_of_threads_go_on_after_the_budget_is_spent(self):
        env = {"OMP_WAIT_POLICY": "passive", "HEADROOM_TRACE_BYTES": str(256 << 10)}
        run = profile([build("profile/openmp_late_phase.c", "-fopenmp")], count=False, env=env)
        page = (run.recording / "report.html").read_text()
        self.assertIn("events were kept in short windows", page)
        data = json.loads(re.search(r"</canvas><script[^>]*>(.*?)</script>", page, re.S)[1])
        slices = data["lanes"][0]["slices"]
        late_ns = sum(inside for inside in slices[2::6] if inside >= 2e7)
        self.assertGreater(late_ns / 1e9, 0.9 * 20 * 0.02)
