"""Marked regions and pauses, against the arithmetic in tests/programs/marked.*."""

from support import ROOT, TestCase, build, for_each, profile

AXPY = 2000
BRANCHY = 500000


def regions_of(run):
    """By their names from the outermost on, as "solve/tiny"."""
    paths = []
    for region in run.report["regions"]:
        outer = "" if region["parent"] is None else paths[region["parent"]] + "/"
        paths.append(outer + region["name"])
    return dict(zip(paths, run.report["regions"]))


def counts_of(run):
    return {path: (r["calls"], r["flops"]) for path, r in regions_of(run).items()}


class Regions(TestCase):
    @for_each(["nested", "storm"])
    def check_flops_are_exact(self, case):
        run = profile([build("marked.c"), case])
        self.assertEqual(
            counts_of(run),
            {
                "solve": (1, 200000 * 20 + 20 * BRANCHY + 200000 * AXPY),
                "solve/tiny": (200000, 200000 * 20),
                "solve/branchy": (20, 20 * BRANCHY),
                "tiny": (1, 0),
            },
        )
        self.assertEqual(run.report["flops"], counts_of(run)["solve"][1] + 100 * AXPY)
        self.assertEqual(run.report["region_misuses"], [])

    def test_bytes_and_the_table(self):
        run = profile([build("marked.c"), "threads"])
        self.assert_close(regions_of(run)["work"]["bytes"], 5000 * 1000 * 24, 0.002)
        self.assertRegex(run.stderr, r"0\.08 +3 +3  work\n")

    def test_times_alone_without_counting(self):
        regions = regions_of(profile([build("marked.c"), "nested"], count=False))
        self.assertEqual(regions["solve/tiny"]["calls"], 200000)
        self.assertIsNone(regions["solve"]["flops"])
        self.assertGreaterEqual(regions["tiny"]["time_s"], 0.099)
        inner_s = regions["solve/tiny"]["time_s"] + regions["solve/branchy"]["time_s"]
        self.assert_close(regions["solve"]["own_s"], regions["solve"]["time_s"] - inner_s, 0.01)

    def test_each_thread_and_child_has_its_own(self):
        run = self.assert_unharmed([build("marked.c"), "threads"])
        threads = regions_of(run)["work"]["threads"]
        self.assertEqual(sorted(t["flops"] / AXPY for t in threads), [1000, 1000, 3000])
        self.assertEqual(len({t["pid"] for t in threads}), 2)
        self.assertEqual(run.report["region_misuses"], [])

    @for_each(["paused", "paused_killed"])
    def check_a_pause_hides_all_threads(self, case):
        run = profile([build("marked.c"), case])
        self.assertEqual(counts_of(run), {"all": (1, 2000 * AXPY), "worker": (1, 1000 * AXPY)})
        report = run.report
        self.assertEqual(report["flops"], 3000 * AXPY)
        self.assertNotIn("branchy", [function["name"] for function in report["functions"]])
        self.assertFalse([file for file in report["io"]["files"] if "unseen" in file["path"]])
        self.assertGreater(report["paused_s"], 0.2)
        self.assertLess(regions_of(run)["all"]["time_s"], report["wall_s"] - 0.2)
        self.assertLess(report["time"]["total_s"], report["wall_s"] - 0.15)

    def test_misuse_is_reported_and_harmless(self):
        run = self.assert_unharmed([build("marked.c"), "misused"])
        misuses = {(m["name"], m["kind"]): m["count"] for m in run.report["region_misuses"]}
        for misuse in ("stray", "not_open"), ("Inner", "not_open"), ("inner", "left_open"):
            self.assertEqual(misuses[misuse], 1)
        self.assertEqual(counts_of(run)["outer/inner"], (1, AXPY))
        self.assertEqual(len(run.report["regions"]), 1024)
        self.assertEqual(sum(n for (_, kind), n in misuses.items() if kind == "no_room"), 979)
        self.assertIn('Region "stray" was ended where it was not open', run.stderr)
        self.assertNotIn("\033", run.stderr)

    @for_each(
        {
            "gcc_not_pie": ("gcc", "-fno-pie", "-no-pie"),
            "gcc_lto_intel": ("gcc", "-flto", "-masm=intel"),
            "clang": ("clang",),
            "clang_not_pie": ("clang", "-fno-pie", "-no-pie", "-O0"),
        }
    )
    def check_the_header_needs_no_library(self, build_line):
        compiler, *flags = build_line
        program = build("marked.cpp", *flags, compiler={"gcc": "g++", "clang": "clang++"}[compiler])
        run = self.assert_unharmed([program], modes=[True])
        self.assertEqual(counts_of(run), {"outer": (1, 1500), "outer/thrown": (1, 1000)})

    def test_the_exit_ends_a_region(self):
        run = profile([build("marked.c"), "unended"])
        self.assertEqual(counts_of(run), {"last": (1, 5 * AXPY)})
        self.assertIn('Region "last" was never ended.', run.stderr)

    def test_fortran(self):
        program = build(ROOT / "include" / "headroom.f90", ROOT / "tests/programs/marked.f90",
                        "-std=f2003", "-Wall", "-Werror")
        run = self.assert_unharmed([program])
        self.assertEqual(counts_of(run), {"steps": (1, 30 * AXPY), "steps/update": (30, 30 * AXPY)})
