"""The wrappers load into a program with any C library, and take little from it."""

import os
import unittest
from pathlib import Path

from support import HEADROOM, PROCESSOR, TestCase, build, execute, for_each, new_folder, require

PRELOADED = ("events", "mpi", "openmp")
OLD_SYSROOT = os.environ.get("HEADROOM_TEST_SYSROOT")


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
    @for_each((*PRELOADED, "mpi-openmpi", "mpi-mpich"))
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

    @for_each(("openmpi", "mpich"))
    def check_a_recorder_takes_no_static_tls_and_no_global_mpi(self, mpi):
        recorder = library(f"mpi-{mpi}")
        self.assertNotRegex(readelf("-l", recorder), r"\bTLS\b")
        self.assertEqual([n for n in imports(recorder, "GLOBAL") if "MPI" in n or "ompi" in n], [])


class Alone(TestCase):
    def preloaded(self, command, status=0, env=None):
        """Checks that it runs as it does natively, and returns the bytes of its event files."""
        live = new_folder()
        native = execute(command, env=env)
        preload = f"{library('openmp')}:{library('mpi')}"
        settings = {**(env or {}), "LD_PRELOAD": preload, "HEADROOM_LIVE": str(live)}
        run = execute(command, env=settings)
        self.assertEqual(native.status, status, native.stderr)
        self.assertEqual(run, native)
        return sum(file.stat().st_size for file in live.glob("*.events"))

    @unittest.skipIf(PROCESSOR != os.uname().machine, "only for a native build")
    def test_musl(self):
        self.preloaded([build("mpi_stubs.c", compiler="musl-gcc")])
        self.preloaded([build("openmp_host.c", compiler="musl-gcc")])

    def test_no_c_library(self):
        self.preloaded([build("no_libc.c", "-nostdlib", "-pie", "-Wl,--as-needed")], status=7)

    @unittest.skipUnless(OLD_SYSROOT, "this needs an older glibc")
    def test_an_older_glibc(self):
        root = Path(OLD_SYSROOT)
        (loader,) = root.glob("lib64/ld-linux*")
        flags = (f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64")
        flags += (f"-Wl,--dynamic-linker={loader},-rpath,{root}/lib64,--disable-new-dtags", "-ldl")
        self.preloaded([build("mpi_stubs.c", *flags)])

    def test_a_thread_that_does_little_takes_little(self):
        program = build("openmp_escapes.c", "-fopenmp")
        env = {"OMP_NUM_THREADS": "200", "OMP_STACKSIZE": "64k", "OMP_WAIT_POLICY": "passive"}
        self.assertTrue(0 < self.preloaded([program], env=env) < 200 * 16000)
