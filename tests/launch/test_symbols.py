"""The names, bounds and lines in a recording, against binutils' reading of the same files."""

import shutil
import unittest
from pathlib import Path

import support
from stored import NONE, Stored
from support import build, execute, new_folder


def bounds(binary):
    """Each function's (start, end) according to nm."""
    rows = [line.split() for line in execute(["nm", "-S", binary]).stdout.splitlines()]
    return {r[3]: (int(r[0], 16), int(r[0], 16) + int(r[1], 16)) for r in rows if len(r) == 4}


def addr2line(binary, addresses):
    """For each address, (file name, line) from the innermost inlined call outwards."""
    chains = []
    for line in execute(["addr2line", "-aie", binary, *map(hex, addresses)]).stdout.splitlines():
        if line.startswith("0x"):
            chains.append([])
        else:
            path, number = line.split(" (")[0].rsplit(":", 1)
            chains[-1].append((Path(path).name, int(number.replace("?", "0"))))
    return chains


def copy_of(binary, *strip_options):
    copy = Path(shutil.copy(binary, new_folder()))
    if strip_options:
        execute(["strip", *strip_options, copy])
    return copy


class Symbols(support.TestCase):
    def record(self, *command, **options):
        run = support.profile(command, **options)
        self.assertEqual(run.status, 0, run.stderr)
        stored = Stored(run.recording)
        for block in stored.blocks:
            self.assertIsNotNone(stored.symbol_at(block.module, block.address), block)
        for sample in stored.samples:
            if sample.module != NONE:
                self.assertIsNotNone(stored.symbol_at(sample.module, sample.address), sample)
        return stored

    def chains(self, stored, module_name):
        module = stored.module(module_name)
        starts = [line.start for line in stored.lines if line.module == module]
        return {start: stored.source_at(module, start) for start in starts}

    def assert_inlined_square(self, stored):
        square = [("square", "names.c", 14), ("energy", "names.c", 19), ("hidden", "names.c", 31)]
        self.assertIn(square, self.chains(stored, "names").values())

    def test_functions_have_their_names_and_bounds(self):
        for flags in ((), ("-no-pie",), ("-fcf-protection", "-Wl,-z,ibtplt,-z,now")):
            with self.subTest(flags):
                binary = build("launch/names.c", *flags)
                functions = self.record(binary).functions("names")
                for name in ("main", "exported", "hidden", "not_fortran_"):
                    self.assertEqual(functions.get(bounds(binary)[name]), name)
                for name in ("bare_first", "bare_second", "exp@plt", "printf@plt"):
                    self.assertEqual(list(functions.values()).count(name), 1, name)

    def test_libraries_go_by_their_public_names(self):
        stored = self.record(build("launch/names.c"))
        self.assertIn("exp", stored.functions("libm.").values())
        self.assertIn("printf", stored.functions("libc.").values())
        self.assertIn("clock_gettime", stored.functions("[vdso]").values())

    def test_lines_and_inlined_calls_agree_with_addr2line(self):
        for flags in ((), ("-gdwarf-4",), ("-gz",)):
            with self.subTest(flags):
                binary = build("launch/names.c", *flags)
                stored = self.record(binary)
                self.assert_inlined_square(stored)
                ours = self.chains(stored, "names")
                for (start, chain), theirs in zip(ours.items(), addr2line(binary, ours)):
                    self.assertEqual([place[1:] for place in chain], theirs, hex(start))
                start, end = bounds(binary)["hidden"]
                for block in stored.blocks:
                    if block.module == stored.module("names") and start <= block.address < end:
                        self.assertTrue(stored.source_at(block.module, block.address))

    def test_other_layouts_of_dwarf(self):
        for compiler, flag in (("gcc", "-gsplit-dwarf"), ("gcc", "-flto"), ("clang", "-g")):
            with self.subTest(compiler=compiler, flag=flag):
                extra = ("-flto-partition=one",) if flag == "-flto" else ()
                self.assert_inlined_square(
                    self.record(build("launch/names.c", flag, *extra, compiler=compiler))
                )

    def test_a_stripped_function_has_its_bounds_and_no_neighbour_s_name(self):
        for flags in ((), ("-fno-asynchronous-unwind-tables",)):
            with self.subTest(flags):
                binary = build("launch/names.c", "-rdynamic", "-fno-toplevel-reorder", *flags)
                functions = self.record(copy_of(binary, "--strip-all")).functions("names")
                self.assertEqual(functions[bounds(binary)["exported"]], "exported")
                start, end = bounds(binary)["hidden"]
                ((found_end, name),) = [(b[1], n) for b, n in functions.items() if b[0] == start]
                self.assertEqual(name, "")
                self.assertIn(found_end, range(end, end + (16 if flags else 1)))

    def test_a_stripped_function_is_named_by_the_file_in_its_messages(self):
        source = new_folder() / "relax.c"
        source.write_text(
            "#include <assert.h>\n"
            "int main(int n, char **words) { for (volatile int i = 0; i < 1e8; i++) assert(n); }\n"
        )
        binary = source.with_suffix("")
        execute(["gcc", "-O1", source, "-o", binary])
        functions = self.record(copy_of(binary, "--strip-all")).functions("relax")
        start, end = bounds(binary)["main"]
        self.assertEqual(functions[start, end], f"relax.c@{start:#x}" if support.CAN_COUNT else "")

    def test_stripped_assembly_is_split_where_it_was_entered(self):
        binary = build("launch/names.c", "-rdynamic")
        table = [line.split() for line in execute(["nm", binary]).stdout.splitlines()]
        first, second = (int(row[0], 16) for row in table if row[-1].startswith("bare_"))
        functions = self.record(copy_of(binary, "--strip-all")).functions("names")
        self.assertEqual(functions[first, second], "bare_first")
        self.assertEqual([name for b, name in functions.items() if b[0] == second], [""])

    def test_a_separate_debug_file_is_used_only_if_it_matches(self):
        for build_id in ("-Wl,--build-id", "-Wl,--build-id=none"):
            with self.subTest(build_id):
                binary = build("launch/names.c", build_id)
                copy = copy_of(binary, "--strip-all")
                debug = copy.with_name("names.debug")
                execute(["objcopy", "--only-keep-debug", binary, debug])
                execute(["objcopy", f"--add-gnu-debuglink={debug}", copy])
                self.assert_inlined_square(self.record(copy))
                other = build("launch/names.c", build_id, "-DHIDDEN=rebuilt", "-O1")
                execute(["objcopy", "--only-keep-debug", other, debug])
                self.assertNotIn("main", self.record(copy).functions("names").values())

    def test_a_binary_replaced_or_deleted_during_the_run_has_no_names(self):
        for build_id in ("-Wl,--build-id", "-Wl,--build-id=none"):
            other = build("launch/names.c", build_id, "-DHIDDEN=rebuilt", "-O1")
            for change in (f"cp {other} $0", "rm $0", "head -c 5000 $0 >$0.cut; mv $0.cut $0"):
                with self.subTest(build_id=build_id, change=change):
                    copy = copy_of(build("launch/names.c", build_id))
                    stored = self.record("sh", "-c", f"$0; {change}", copy)
                    self.assertEqual(set(stored.functions("names").values()), {""})
                    self.assertEqual(self.chains(stored, "names"), {})

    def test_cpp(self):
        stored = self.record(build("launch/names.cpp"))
        cell = [
            ("ocean::Grid<double>::cell", "names.cpp", 8),
            ("ocean::Grid<double>::sum", "names.cpp", 14),
        ]
        self.assertIn(cell, self.chains(stored, "names").values())

    def test_fortran(self):
        for debug, program in (("-g", "ocean"), ("-g0", "main program")):
            with self.subTest(debug):
                stored = self.record(build("launch/names.f90", "-O0", "-fopenmp", debug))
                expected = {program, "grid::relax", "advance", "advance._omp_fn.0"}
                self.assertLessEqual(expected, set(stored.functions("names").values()))

    def test_samples_alone_get_names_and_lines(self):
        stored = self.record(build("launch/names.c"), "50000000", count=False)
        self.assertEqual(stored.blocks, [])
        hottest = max(stored.samples, key=lambda sample: sample.time_ns)
        self.assertEqual(stored.source_at(hottest.module, hottest.address)[-1][0], "hidden")
        entry = stored.symbol_at(hottest.module, hottest.address).start
        self.assertEqual(stored.source_at(hottest.module, entry)[-1][:2], ("hidden", "names.c"))


if __name__ == "__main__":
    unittest.main()
