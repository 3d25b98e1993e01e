"""`headroom bench`: its command line and suite, and stream, dot, gemv and mpi."""

import ctypes.util
import json
import os
import re
import resource

from mpi_support import ENVIRONMENT, MPIS, mpirun
from support import HEADROOM, MACHINE, TestCase, execute, for_each, new_folder, require_built
from support import require_cpu

CPUS = sorted(os.sched_getaffinity(0))
ISA_FLAGS = {"scalar": [], "sse2": [], "avx2": ["avx2", "fma"], "avx512": ["avx512f"]}
QUICK = ["--seconds", "0.001", "--machine", MACHINE]
COLLECTIVES = ["bcast", "scatter", "reduce", "allreduce", "alltoall", "barrier"]
MESSAGE_TESTS = ["latency", "ilatency", "bw", "bibw", *COLLECTIVES]
MESSAGE_TESTS += [f"i{name}" for name in COLLECTIVES]


def bench(*words, launcher=(), env=None, **options):
    command = [*launcher, HEADROOM, "bench", *words, *QUICK]
    settings = {**ENVIRONMENT, "OMP_WAIT_POLICY": "passive", **(env or {})}
    return execute(command, env=settings, **options)


def launched(mpi, ranks):
    require_built(f"headroom-bench-{mpi}")
    return mpirun(mpi, ranks)


class Case(TestCase):
    def answer(self, *words, status=0, **options):
        result = bench(*words, "--json", **options)
        self.assertEqual(result.status, status, result.stdout + result.stderr)
        return json.loads(result.stdout)


class CommandLine(Case):
    def test_measures_the_machine_on_first_need(self):
        command = [*launched("mpich", 1), HEADROOM, "bench", "dot", "-n", "1k", "--seconds", "0.001"]
        cache = new_folder()
        result = execute(command, env={**ENVIRONMENT, "XDG_CACHE_HOME": str(cache)})
        self.assertEqual(result.status, 0, result.stderr)
        self.assertIn("measuring this machine", result.stderr)

    def test_lists_sweep_sizes_and_threads(self):
        answer = self.answer("-n", "7,1k..3k,1Ki,1e2", "stream", "--threads", "1,3")
        points = [(r["threads"], r["size"]) for r in answer["results"] if r["variant"] == "triad"]
        self.assertEqual(points, [(t, n) for t in (1, 3) for n in (7, 1000, 2000, 3000, 1024, 100)])
        self.assertIs(answer["valid"], True)

    @for_each(
        {
            "benchmark": ["streem"],
            "zero": ["stream", "-n", "0"],
            "negative": ["stream", "-n", "-5"],
            "fraction": ["stream", "-n", "1.5"],
            "falling": ["stream", "-n", "8..2"],
            "comma": ["stream", "-t", "1,"],
            "huge": ["dot", "-n", "1e30"],
            "seconds": ["stream", "--seconds", "nan"],
            "isa": ["gemv", "--isa", "neon"],
            "way": ["gemv", "--only", "tuned,bla"],
            "suite_size": ["--size", "5"],
        }
    )
    def check_misuse(self, words):
        result = bench(*words)
        self.assertEqual((result.status, result.stdout), (2, ""), result.stderr)
        self.assertIn("--help", result.stderr)

    def test_a_size_beyond_memory_is_refused_with_one_that_fits(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

        result = bench("gemv", "-n", "16,1M", "-t", "1", preexec_fn=limit)
        self.assertEqual((result.status, result.stdout), (2, ""), result.stderr)
        self.assertIn("needs 8.0 TB", result.stderr)
        size = int(re.search(r"fits is (\d+)", result.stderr)[1])
        self.assertGreater(8 * size**2, 100 << 20)
        words = ["-n", size, "-t", "1", "--only", "tuned", "--precision", "f64"]
        self.assertIs(self.answer("gemv", *words, preexec_fn=limit)["valid"], True)

    def test_threads_keep_to_the_allowed_cpus_and_to_openmp_settings(self):
        confined = self.answer("stream", "-n", 9, launcher=["taskset", "-c", CPUS[-1]])
        self.assertEqual(
            (confined["threads"], confined["placement"][0]["cpus"]), (1, str(CPUS[-1]))
        )
        told = self.answer("stream", "-n", 9, env={"OMP_NUM_THREADS": "3", "OMP_PROC_BIND": "true"})
        self.assertEqual((told["threads"], told["placement"][0]["cpus"]), (3, None))

    def test_the_page_draws_each_sweep(self):
        page = new_folder() / "bench.html"
        self.answer("stream", "-n", "1k,2k", "-t", "1,2", "--html", page)
        text = page.read_text()
        for title in ("stream: rate by size", "stream: rate by threads", "Share of the roof"):
            self.assertIn(title, text)
        self.assertNotRegex(text[text.index("<main") : text.index("</main>")], r"\b(nan|inf)\b")
        self.assertEqual(bench("stream", "--html", page / "x").status, 1)


class Suite(Case):
    def test_it_is_one_table_with_a_row_for_each_score(self):
        result = bench("-t", 1, launcher=launched("openmpi", 2))
        self.assertEqual(result.status, 0, result.stdout + result.stderr)
        self.assertRegex(result.stdout, r"^suite on .*2 ranks on 1 node\n\n +size +threads +result")
        self.assertRegex(result.stdout, r"\n  stream triad +\d+ +1 +[\d.]+ .B/s +<?\d+% +50.0 GB/s")
        self.assertRegex(result.stdout, r"\n  mpi latency +8 +1 +[\d.]+ .?s\n")
        self.assertNotIn("stream copy", result.stdout)


class Loops(Case):
    def test_stream_is_scored_by_its_triad_under_the_roof(self):
        answer = self.answer("stream", "-n", 1000, "-t", 1)
        self.assertEqual([r["variant"] for r in answer["results"]], "copy scale add triad".split())
        self.assertEqual((answer["variant"], answer["roof_bytes_per_s"]), ("triad", 800e9))
        self.assert_close(answer["roof_fraction"], answer["bytes_per_s"] / 800e9, 1e-4)
        self.assertIn("four times the caches", " ".join(answer["notes"]))

    @for_each(list(ISA_FLAGS))
    def check_odd_sizes(self, isa):
        require_cpu(*ISA_FLAGS[isa])
        for words in (
            ["stream", "--stores", "streaming", "-n", "1,1003"],
            ["dot", "-n", "1,70001"],
        ):
            self.assertEqual(self.answer(*words, "-t", 3, "--isa", isa)["isa"], isa)
        self.answer("gemv", "-n", "1,331", "-t", 3, "--isa", isa, "--only", "tuned,plain")

    def test_products_come_in_both_precisions_and_three_ways(self):
        if not ctypes.util.find_library("blas"):
            self.skipTest("no BLAS is installed")
        answer = self.answer("gemv", "-n", 37, "-t", 1)
        ways = [f"{p} {way}" for p in ("f64", "f32") for way in ("tuned", "plain", "blas")]
        self.assertEqual([r["variant"] for r in answer["results"]], ways)
        self.assertEqual(answer["variant"], "f64 tuned")
        intensity = answer["flops_per_s"] / answer["bytes_per_s"]
        self.assert_close(intensity, 2 * 37**2 / (8 * (37**2 + 2 * 37)), 1e-4)

    def test_a_missing_blas_is_left_out(self):
        answer = self.answer("dot", "-n", 37, env={"HEADROOM_BLAS": "libnone.so"})
        self.assertEqual(len(answer["results"]), 4)
        self.assertIn("There is no libnone.so to compare with.", answer["notes"])

    @for_each(
        {"stream": ("stream", "stream"), "dot": ("dot", "product"), "gemv": ("gemv", "product")}
    )
    def check_a_planted_error_gives_no_score(self, case):
        words, planted = [case[0], "-n", 100, "-t", 1], {"HEADROOM_PLANT_ERROR": case[1]}
        answer = self.answer(*words, env=planted, status=1)
        for result in (answer, *answer["results"]):
            self.assertEqual((result["valid"], result["bytes_per_s"]), (False, None))
        self.assertRegex(bench(*words, env=planted).stdout, r"100 +1 +FAILED")


class Ranks(Case):
    @for_each({str(ranks): ranks for ranks in (2, 3, 6)})
    def check_every_exchange_delivers(self, ranks):
        words = ["mpi", "-n", "4099,6", "--peer", ranks - 1]
        answer = self.answer(*words, launcher=launched("openmpi", ranks))
        sizes = {name: [] for name in MESSAGE_TESTS}
        for result in answer["results"]:
            sizes[result["variant"]].append(result["size"])
            key = "bytes_per_s" if "bw" in result["variant"] else "latency_s"
            least, most = 0.999 * result[f"min_{key}"], 1.001 * result[f"max_{key}"]
            self.assertTrue(0 < least <= result[key] <= most, result)
        for name, found in sizes.items():
            expected = [0] if "barrier" in name else [8, 4100] if "reduce" in name else [6, 4099]
            self.assertEqual(found, expected, name)
        self.assertEqual(len(answer["placement"]), ranks)

    def test_wrong_data_fails_every_exchange_that_carries_any(self):
        options = {"launcher": launched("openmpi", 3), "env": {"HEADROOM_PLANT_ERROR": "message"}}
        results = self.answer("mpi", "-n", 64, status=1, **options)["results"]
        self.assertEqual([r["variant"] for r in results if r["valid"]], ["barrier", "ibarrier"])

    def test_without_a_launcher_mpi_starts_two_ranks_and_prints_columns(self):
        launched("openmpi", 2)
        result = bench("mpi", "--only", "latency")
        self.assertEqual(result.status, 0, result.stderr)
        self.assertRegex(result.stdout, r"# Rank 1 on .*\n(.*\n)+# Size +Latency \(us\)")
        sizes = [int(size) for size in re.findall(r"^(\d+) +\d+\.\d\d ", result.stdout, re.M)]
        self.assertEqual(sizes, sorted(set(sizes)))
        self.assertLess({0, *(2**power for power in range(23))}, set(sizes))

    def test_one_rank_is_too_few_for_mpi(self):
        result = bench("mpi", launcher=launched("mpich", 1))
        self.assertNotEqual(result.status, 0)
        self.assertIn("needs 2 ranks", result.stderr)

    def test_one_rank_speaks_of_misuse(self):
        result = bench("stream", "--bad", launcher=launched("mpich", 3))
        self.assertEqual((result.status, result.stderr.count("--bad")), (2, 1), result.stderr)

    @for_each(MPIS)
    def check_ranks_divide_the_cpus_that_they_share(self, mpi):
        if len(CPUS) < 2:
            self.skipTest("this needs two CPUs")
        launcher = ["taskset", "-c", f"{CPUS[0]},{CPUS[1]}", *launched(mpi, 2), "--bind-to", "none"]
        answer = self.answer("stream", "-n", 1001, launcher=launcher)
        self.assertEqual([place["cpus"] for place in answer["placement"]], [*map(str, CPUS[:2])])
        self.assertEqual((answer["ranks"], answer["threads"]), (2, 1))

    def test_an_error_on_one_rank_of_five_voids_the_score(self):
        words = ["stream", "-n", 1001, "--json"]
        launcher = [*launched("openmpi", 4), HEADROOM, "bench", *words, *QUICK, ":", "-n", 1]
        result = bench(*words, launcher=[*launcher, "env", "HEADROOM_PLANT_ERROR=stream"])
        self.assertEqual(result.status, 1, result.stderr)
        self.assertIn("on another rank", json.loads(result.stdout)["failure"])

    @for_each({"size": ["stream", "-n", 9], "name": ["mpi"], "help": ["stream", "--help"]})
    def check_ranks_with_different_words_are_refused(self, words):
        launcher = [*launched("mpich", 2), HEADROOM, "bench", "stream", *QUICK, ":", "-n", 1]
        result = bench(*words, launcher=launcher)
        self.assertEqual((result.status, result.stdout), (2, ""), result.stderr)
        self.assertEqual(result.stderr.count(f'but rank 2 "bench {words[0]} '), 1, result.stderr)

    def test_a_slow_node_is_pointed_out(self):
        words = ["dot", "-n", 1000, "-t", 1, "--only", "tuned", "--precision", "f32"]
        launcher = [*launched("mpich", 1), HEADROOM, "bench", *words, "--json", *QUICK]
        launcher += [":", "-n", 1, "env", "HEADROOM_PLANT_ERROR=slow"]
        answer = self.answer(*words, launcher=launcher, env={"MPIR_CVAR_ODD_EVEN_CLIQUES": "1"})
        self.assertEqual(answer["nodes"], 2)
        self.assertEqual([node["benchmark"] for node in answer["slow_nodes"]], ["dot"])
