"""`headroom bench linpack` and `hpl`: answers, grids, HPL.dat and the checks."""

import json
import math
import re
import unittest

from mpi_support import ENVIRONMENT, mpirun
from support import HEADROOM, MACHINE, execute, new_folder


def bench(*words, ranks=0, mpi="openmpi", env=None, cwd=None):
    launcher = mpirun(mpi, ranks) if ranks else []
    threads = [] if "-t" in words else ["-t", "1"]
    command = [*launcher, HEADROOM, "bench", *words, *threads, "--machine", MACHINE]
    return execute(command, env={**ENVIRONMENT, **(env or {})}, cwd=cwd or new_folder())


def input_lines(orders=(40,), blocks=(8,), grids=((1, 1),), mapping=0, threshold="16.0"):
    def counted(*lists):
        return [str(len(lists[0])), *(" ".join(map(str, values)) for values in lists)]

    heading = ["A title", "A place", "HPL.out", "6"]
    sizes = [*counted(orders), *counted(blocks)]
    return [*heading, *sizes, str(mapping), *counted(*zip(*grids)), threshold]


def with_input(lines, *words, newline="\n", **options):
    folder = new_folder()
    (folder / "HPL.dat").write_bytes(newline.join(lines).encode())
    return bench("hpl", *words, cwd=folder, **options)


def element(row, column):
    bits = ((row << 32) + column + 1) * 0x9E3779B97F4A7C15 % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return ((bits ^ bits >> 31) >> 11) / 2**53 - 0.5


def largest_unknown(order):
    """By Gauss and Jordan."""
    rows = [[element(i, j) for j in range(order + 1)] for i in range(order)]
    for k in range(order):
        best = max((abs(rows[i][k]), i) for i in range(k, order))[1]
        rows[k], rows[best] = rows[best], rows[k]
        pivot = [value / rows[k][k] for value in rows[k]]
        rows = [[a - row[k] * b for a, b in zip(row, pivot)] for row in rows]
        rows[k] = pivot
    return max(abs(row[-1]) for row in rows)


class Case(unittest.TestCase):
    def results(self, run):
        self.assertEqual(run.status, 0, run.stdout + run.stderr)
        return json.loads(run.stdout)["results"]

    def assert_close(self, value, expected):
        self.assertTrue(math.isclose(value, expected, rel_tol=1e-3), f"{value} for {expected}")

    def assert_refused(self, run, words):
        self.assertIn(run.status, (1, 2))
        self.assertIn(words, run.stderr)
        self.assertEqual(run.stdout, "")


class Linpack(Case):
    def test_each_solver_passes_and_counts_linpacks_flops(self):
        run = bench("linpack", "-n", "100,401", "--gauss", "--lapack", "--seconds", "0.01", "--json")
        results = self.results(run)
        variants = {result["variant"] for result in results}
        self.assertEqual(variants - {"LAPACK"}, {"", "Gauss"})
        self.assertEqual("LAPACK" in variants, "There is no liblapack" not in run.stdout)
        for result in results:
            n = result["size"]
            self.assertLess(result["scaled_residual"], 1)
            self.assert_close(result["flops_per_s"] * result["solve_s"], 2 * n**3 / 3 + 2 * n**2)

    def test_each_rank_solves_its_own(self):
        run = bench("linpack", "-n", "400", "--seconds", "0.01", "--json", ranks=2)
        (result,) = self.results(run)
        self.assertEqual((result["ranks"], result["valid"]), (2, True))


class Grids(Case):
    def check_grids(self, grids, **options):
        orders, blocks = (1, 12, 61), (3, 37)
        mapping = options.pop("mapping", 0)
        run = with_input(input_lines(orders, blocks, grids, mapping), "--json", **options)
        results = self.results(run)
        asked = [(f"{p}x{q}", n, nb) for p, q in grids for n in orders for nb in blocks]
        self.assertEqual([(r["grid"], r["size"], r["block"]) for r in results], asked)
        expected = {order: largest_unknown(order) for order in orders}
        residuals = {}
        for result in results:
            self.assert_close(result["norm_x"], expected[result["size"]])
            # The same pivots give the same roundings, however the rows are dealt.
            key = result["grid"][-1], result["size"], result["block"]
            residual = result["norm_residual"]
            self.assertEqual(residuals.setdefault(key, residual), residual, result)

    def test_every_grid_of_up_to_six_ranks(self):
        self.check_grids([(p, q) for p in range(1, 7) for q in range(1, 6 // p + 1)], ranks=6)

    def test_mpich_by_columns(self):
        self.check_grids([(1, 1), (3, 1), (2, 2)], ranks=4, mpi="mpich", mapping=1)

    def test_threads_within_ranks_on_the_squarest_grid(self):
        run = bench("hpl", "-n", "500", "--nb", "96", "-t", "3", "--json", ranks=4)
        (result,) = self.results(run)
        self.assertEqual((result["grid"], result["threads"]), ("2x2", 3))
        self.assert_close(result["flops_per_s"] * result["time_s"], 2 * 500**3 / 3 + 1.5 * 500**2)


class Checks(Case):
    def test_a_planted_error_leaves_no_score(self):
        for planted in ("residual", "nan"):
            env = {"HEADROOM_PLANT_ERROR": planted}
            with self.subTest(planted):
                run = bench("linpack", "-n", "90", "--gauss", "--seconds", "0.01", "--json", env=env)
                self.assertEqual(run.status, 1)
                results = json.loads(run.stdout)["results"]
                self.assertEqual([r.get("flops_per_s") for r in results], [None, None])
                run = bench("hpl", "-n", "90", "--nb", "8", ranks=2, env=env)
                self.assertEqual(run.status, 1)
                self.assertIn("...... FAILED", run.stdout)
                self.assertNotRegex(run.stdout, r"(?m)^WR|PASSED")

    def test_the_residual_is_scaled_as_hpl_does(self):
        (result,) = self.results(bench("hpl", "-n", "30", "--json"))
        a = max(sum(abs(element(i, j)) for j in range(30)) for i in range(30))
        b = max(abs(element(i, 30)) for i in range(30))
        scale = 2**-53 * (a * largest_unknown(30) + b) * 30
        self.assert_close(result["scaled_residual"], result["norm_residual"] / scale)

    def test_a_file_can_tighten_the_check_but_not_lift_it(self):
        self.assertEqual(with_input(input_lines(threshold="1e-9")).status, 1)
        for threshold in ("-16.0", "1e30"):
            env = {"HEADROOM_PLANT_ERROR": "residual"}
            self.assertEqual(with_input(input_lines(threshold=threshold), env=env).status, 1)

    def test_what_cannot_run_is_refused(self):
        for name in ("linpack", "hpl"):
            for order in ("9000000", "1e15"):
                self.assert_refused(bench(name, "-n", order), "the largest size that fits is")
        self.assert_refused(bench("hpl", "--grid", "2x3"), "needs 6 ranks")
        self.assert_refused(bench("hpl", "--grid", "2"), "as in 2x3")
        self.assert_refused(bench("hpl", "--nb", "0"), "--nb takes")


class Input(Case):
    def test_a_file_as_people_edit_it(self):
        lines = input_lines(orders=(29, 30), blocks=(4,))
        lines[0] = "\ufeff" + lines[0]
        lines[4:8] = [" 2   # of Ns", "29\t30 34 35  Ns", "1# of NBs", "4 8 16 NBs"]
        run = with_input([*lines, "3 # of panel fact", "anything"], newline="\r\n")
        self.assertEqual(run.status, 0, run.stderr)
        rows = re.findall(r"(?m)^WR\w{6} +(\d+) +4 +1 +1 +\d+\.\d\d +\d\.\d{4}e[-+]\d\d$", run.stdout)
        self.assertEqual(rows, ["29", "30"])
        heading = "T/V                N    NB     P     Q               Time                 Gflops"
        self.assertIn(heading, run.stdout.splitlines())
        self.assertEqual(run.stdout.count(" ...... PASSED\n"), 2)

    def test_lines_may_end_in_cr_and_have_gaps(self):
        lines = input_lines(orders=(29,), threshold="1.6D1")
        lines[6:6] = ["", "# blocks"]
        (result,) = self.results(with_input(lines, "--json", newline="\r"))
        self.assertEqual((result["size"], result["block"]), (29, 8))

    def test_options_override_the_file(self):
        lines = input_lines(grids=((4, 4),))
        words = "--input", "HPL.dat", "-n", "50", "--grid", "1x1", "--json"
        (result,) = self.results(with_input(lines, *words))
        self.assertEqual((result["size"], result["block"]), (50, 8))

    def test_a_fault_is_named_with_its_line(self):
        faults = [
            (5, "2", "HPL.dat:6: the line ends before value 2 of the 2"),
            (5, "0", 'HPL.dat:5: "0"'),
            (6, "10,000 Ns", 'HPL.dat:6: "10,000"'),
            (6, "9" * 99, "HPL.dat:6: "),
            (8, "-8", 'HPL.dat:8: "-8"'),
            (11, "2", "HPL.dat:11: a grid of 2 x 1 needs 2 ranks"),
            (13, "nan", 'HPL.dat:13: "nan"'),
        ]
        for line, text, message in faults:
            lines = input_lines()
            lines[line - 1] = text
            self.assert_refused(with_input(lines), message)
        self.assert_refused(with_input(input_lines()[:9]), "HPL.dat:10: the file ends")
        self.assert_refused(with_input([]), "HPL.dat:1: the file ends")


if __name__ == "__main__":
    unittest.main()
