"""The lines and names that loops, functions and waits are shown at, against marks in the source."""

import os
import re
import shutil
import time

import support
from mpi_support import around, mpirun
from support import PROGRAMS, build, headroom, new_folder, profile

VECTORS = ("-O3", "-march=native", "-funroll-loops")
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


def marks(source):
    """The line of each comment such as `rows 2`, by function and depth."""
    lines = (PROGRAMS / source).read_text().splitlines()
    found = (re.search(r"(?:/\*|!) (\w+) (\d)\b", line) for line in lines)
    return {(m[1], int(m[2])): number for number, m in enumerate(found, 1) if m}


def loops(run, name):
    named = [f for f in run.report["functions"] if re.search(rf"(^|::){name}(\.|$)", f["name"])]
    return [loop for function in named for loop in function["loops"]]


class Loops(support.TestCase):
    def assert_as_marked(self, source, run):
        for (name, depth), line in marks(source).items():
            lines = {loop["line"] for loop in loops(run, name) if loop["depth"] == depth}
            self.assertEqual(lines, {line}, (name, depth))

    @support.for_each(["gcc", "clang"])
    def check_c(self, compiler):
        flags = (*VECTORS, "-fopenmp") if compiler == "gcc" else VECTORS
        run = profile([build("launch/loops.c", *flags, compiler=compiler), "199"], env=ONE_THREAD)
        self.assert_as_marked("launch/loops.c", run)

    def test_fortran(self):
        program = build("launch/loops.f90", *VECTORS, "-fopenmp", "-fno-inline")
        self.assert_as_marked("launch/loops.f90", profile([program], env=ONE_THREAD))

    def test_a_library_s_iterator_is_at_its_call(self):
        self.assert_as_marked("launch/iterator.c", profile([build("launch/iterator.c")]))

    def test_a_source_that_changed_after_the_build_is_not_believed(self):
        source = new_folder() / "loops.c"
        text = (PROGRAMS / "launch/loops.c").read_text()
        source.write_text(text)
        program = build(source, "-O1")
        source.write_text("void f(void) { for (;;) {" + "\n" * 100 + "} }")
        os.utime(source, (time.time() + 10, time.time() + 10))
        self.assert_as_marked("launch/loops.c", profile([program, "199"]))

    @support.for_each(["gcc", "clang"])
    def check_a_remainder_is_no_stride(self, compiler):
        for length in ("194", "199"):
            program = build("launch/loops.c", *VECTORS, compiler=compiler)
            run = profile([program, length, "60000"])
            self.assertEqual({loop["pattern"] for loop in loops(run, "rows")} - {None}, {"unit"})
            self.assertNotIn("strided", [action["rule"] for action in run.report["advice"]])


class Functions(support.TestCase):
    @support.for_each(["-O1", "-O2", "-flto"])
    def check_static_functions_of_one_name_stay_apart(self, flag):
        kernel = """static __attribute__((noinline)) void kernel(long n)
                    { for (volatile double s = 0; n--;) s += 1; }\n"""
        folder = new_folder()
        (folder / "few.c").write_text(kernel + "void few(long n) { kernel(n); }")
        (folder / "many.c").write_text(
            kernel + "void few(long); int main(int n) { few(1000 * n); kernel(5000 * n); }"
        )
        run = profile([build(folder / "many.c", folder / "few.c", flag, "-fno-ipa-icf")])
        kernels = [f for f in run.report["functions"] if f["name"] == "kernel"]
        found = {os.path.basename(f["file"]): f["flops"] for f in kernels}
        self.assertEqual(found, {"few.c": 1000, "many.c": 5000})

    def test_a_deleted_or_replaced_program_is_not_told_to_build_with_g(self):
        for change, word in (("rm $0", "deleted"), ("cp /bin/true $0", "replaced")):
            copy = shutil.copy(build("launch/loops.c"), new_folder())
            run = profile(["sh", "-c", f"$0 199 20000; {change}", copy])
            answer = " ".join(headroom("report", run.recording).stdout.split())
            self.assertIn(f"No source lines in loops: its file was {word}", answer)

    def test_a_wait_in_a_thin_wrapper_is_at_its_caller(self):
        source = "launch/thin_wrapper.c"
        run = around([*mpirun("mpich", 2), build(source, compiler="mpicc.mpich")], count=False)
        lines = (PROGRAMS / source).read_text().splitlines()
        waits = {wait["kind"]: wait for wait in run.report["waits"]}
        wait = waits["collective"]["sites"][0]["site"]
        self.assertEqual(wait["function"], "main")
        self.assertIn("/* waits */", lines[wait["line"] - 1])
