"""What works on every processor, with no counting."""

import json
import re
import unittest

from mpi_support import MPIS, around, mpirun
from support import CAN_COUNT, MACHINE, ROOT, TestCase, build, for_each, headroom, new_folder, profile

NARROW_ISAS = ("scalar", "sse2" if CAN_COUNT else "neon")
BENCHMARKS = {
    "stream": "stream -n 10000",
    "dot": "dot -n 1001",
    "gemv": "gemv -n 101",
    "linpack": "linpack -n 203",
    "spmv": "spmv -n 1000",
    "direct_single": "nbody -n 301 --steps 1",
    "direct_double": "nbody -n 301 --steps 1 --precision double",
    "tree": "nbody -n 1500 --steps 1 --method tree",
}


def sampled(*flags, **options):
    return build("sampled.c", f"-I{ROOT}/include", *flags, **options)


def folded(run):
    return headroom("report", "--folded", run.recording).stdout


class Sampling(TestCase):
    def test_the_answer_says_why_nothing_is_counted(self):
        run = profile([build("lifecycle.c"), "work"], count=not CAN_COUNT)
        reason = "--no-count" if CAN_COUNT else "Software counting is x86-64 only"
        self.assertIn(reason, " ".join(run.stderr.split()))
        self.assertIsNone(run.report["flops"])
        self.assertEqual(run.report["functions"][0]["name"], "burn")

    @for_each(["blocked_thread", "c11_thread", "forked_child", "after_exec", "own_signal_stack"])
    def check_is_sampled(self, case):
        run = self.assert_unharmed([sampled(), case], modes=(False,))
        self.assertTrue(run.report["complete"])
        self.assert_close(run.function("burn")["time_s"], 0.15, 0.4)
        self.assertNotIn("libheadroom", folded(run))
        self.assertGreater(run.report["rooted_fraction"], 0.9)

    def test_a_library_in_the_place_of_another(self):
        flags = ("-shared", "-fPIC")
        names = ("first", "second")
        plugins = [sampled(*flags, f"-DPLUGIN={name}", name=f"{name}.so") for name in names]
        run = profile([sampled(), "plugins", *plugins], count=False)
        for name in names:
            self.assert_close(run.function(name)["time_s"], 0.15, 0.4)

    @unittest.skipIf(CAN_COUNT, "only for AArch64")  # the tests of symbols do this with counts
    def test_stubs_are_named(self):
        run = profile([sampled("-fno-builtin"), "stubs"], count=False)
        self.assertRegex(folded(run), ";stubs;labs@plt ")

    @unittest.skipIf(CAN_COUNT, "only for AArch64")
    def test_signed_return_addresses(self):
        program = sampled("-mbranch-protection=pac-ret+leaf+b-key")
        run = profile([program, "forked_child"], count=False)
        self.assertGreater(run.report["rooted_fraction"], 0.9)

    def test_regions(self):
        run = profile([sampled("-no-pie"), "marked"], count=False)
        (region,) = run.report["regions"]
        self.assertEqual((region["name"], region["calls"]), ("step", 3))
        self.assertGreater(region["time_s"], 0.14)

    @for_each(MPIS)
    def check_a_late_sender(self, mpi):
        program = build("profile/late_rank.c", compiler=f"mpicc.{mpi}")
        run = around([*mpirun(mpi, 2), program], count=False)
        self.assertEqual(run.status, 0, run.stderr)
        self.assertLess(run.report["efficiency"]["load_balance"], 0.9)


class Kernels(TestCase):
    @for_each(BENCHMARKS)
    def check_is_valid(self, words):
        for isa in NARROW_ISAS:
            options = ("--isa", isa, "-t", "1", "--seconds", "0.01", "--machine", MACHINE, "--json")
            result = headroom("bench", *words.split(), *options)
            self.assertEqual(result.status, 0, result.stderr)
            self.assertEqual([json.loads(result.stdout)[key] for key in ("valid", "isa")], [True, isa])

    def test_neon_keeps_its_name_on_any_processor(self):
        file = new_folder() / "arm.json"
        file.write_text(re.sub(r'"(avx2|avx512|sse2)"', '"neon"', MACHINE.read_text()))
        self.assertIn("f64 neon", headroom("machine", "--machine", file).stdout)
        peaks = json.loads(headroom("machine", "--machine", file, "--json").stdout)["peaks"]
        self.assertEqual({peak["isa"] for peak in peaks} - {"scalar"}, {"neon"})
