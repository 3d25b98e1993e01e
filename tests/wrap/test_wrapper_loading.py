"""The preloaded libraries load into a program with any C library, and take little from it."""

import unittest

from support import HEADROOM, TestCase, build, execute, for_each, profile, require

PRELOADED = ("runtime", "events", "mpi", "openmp")


def library(name):
    file = f"libheadroom-{name}.so"
    for folder in (HEADROOM.parent, HEADROOM.parents[1] / "lib/headroom"):
        if (folder / file).exists():
            return folder / file
    raise unittest.SkipTest(f"{file} is not built")


def readelf(option, path):
    require("readelf")
    result = execute(["readelf", "-W", option, path], env={"LC_ALL": "C"})
    assert result.status == 0, result.stderr
    return result.stdout


def symbols(path):
    """The type, binding, section and name of each dynamic symbol."""
    rows = (line.split() for line in readelf("--dyn-syms", path).splitlines()[4:])
    return [(row[3], row[4], row[6], row[7]) for row in rows if len(row) >= 8]


def imports(path, binding):
    return {row[3] for row in symbols(path) if row[1:3] == (binding, "UND")}


class Tables(TestCase):
    @for_each((*PRELOADED, "mpi-openmpi", "mpi-mpich", "mpi-standard"))
    def check_no_library_or_version_is_needed(self, name):
        dynamic = readelf("-d", library(name))
        self.assertNotIn("VERNEED", dynamic)
        self.assertNotRegex(dynamic, r"NEEDED.*\[(?!libheadroom-events)")

    @for_each(PRELOADED)
    def check_the_c_library_is_optional(self, name):
        self.assertEqual([n for n in imports(library(name), "GLOBAL") if n[:3] != "hr_"], [])

    @for_each(PRELOADED)
    def check_no_indirect_function_is_used(self, name):
        libc = execute(["gcc", "-print-file-name=libc.so.6"]).stdout.strip()
        indirect = {n.split("@")[0] for kind, _, _, n in symbols(libc) if kind == "IFUNC"}
        self.assertEqual(imports(library(name), "WEAK") & indirect, set())

    @for_each(("openmpi", "mpich", "standard"))
    def check_a_recorder_takes_no_static_tls_and_no_global_mpi(self, mpi):
        recorder = library(f"mpi-{mpi}")
        self.assertNotRegex(readelf("-l", recorder), r"\bTLS\b")
        self.assertEqual([n for n in imports(recorder, "GLOBAL") if "MPI" in n or "ompi" in n], [])


class Threads(TestCase):
    def test_a_thread_that_does_little_takes_little(self):
        script = '"$0" && cat "$HEADROOM_LIVE"/*.events | wc -c'
        env = {"OMP_NUM_THREADS": "200", "OMP_STACKSIZE": "64k", "OMP_WAIT_POLICY": "passive"}
        run = profile(["sh", "-c", script, build("openmp_escapes.c", "-fopenmp")], env=env)
        self.assertTrue(0 < int(run.stdout.split()[-1]) < 200 * 16000, run.stderr)
