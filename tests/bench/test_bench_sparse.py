"""`headroom bench hpcg` and `spmv`."""

import math
import unittest

from support import for_each, new_folder
from test_bench import Case, bench, launched

# Points, grid, and what HPCG 3.1's reference code reports for them: the entries, the FLOPs of 50
# iterations, and the scaled residual after them.
REFERENCE = {
    "1": ("16 24 40", "1 1 1", 379960, 2.62018e8, 1.01848e-27),
    "2": ("24 16 16", "2 1 1", 300472, 2.06997e8, 1.85364e-29),
    "3": ("16 16 24", "1 3 1", 457240, 3.15381e8, 5.17843e-25),
    "4": ("16 16 16", "2 1 2", 406456, 2.80358e8, 1.53102e-24),
    "5": ("16 16 16", "1 1 5", 503608, 3.47088e8, 2.06288e-26),
    "6": ("16 24 16", "3 2 1", 927544, 6.40532e8, 5.71828e-20),
}
PLANTED = {
    "product": "exact solution",
    "symmetry": "product departs from symmetry",
    "multigrid": "preconditioner departs from symmetry",
    "spectrum": "spectral test",
    "convergence": "residual fell",
    "repeat": "residuals differ",
}


def written(name, text):
    path = new_folder() / name
    path.write_bytes(text.encode())
    return path


class Hpcg(Case):
    @for_each(REFERENCE)
    def check_agrees_with_the_reference_on_ranks(self, case):
        points, grid, entries, flops, residual = case
        ranks = math.prod(map(int, grid.split()))
        launcher = launched("openmpi", ranks) if ranks > 1 else ()
        folder = written("hpcg.dat", f"a\nb\n{points}\n0\n{grid}\n").parent
        run = self.answer("hpcg", "-t", "1", launcher=launcher, cwd=folder)
        self.assertEqual((run["nonzeros"], run["grid"]), (entries, grid.replace(" ", "x")))
        # So far down, rounding moves the residual by up to an iteration's worth.
        self.assertLess(abs(math.log10(run["reference_scaled_residual"] / residual)), 0.7)
        self.assertIn(run["iterations"], (50, 51, 52))
        self.assertEqual(run["spectral_iterations"], 11)
        start = 2 * entries + 4 * run["rows"]
        done = run["sets"] * ((flops - start) * run["iterations"] / 50 + start)
        charged_s = run["time_s"] + run["sets"] * (run["setup_s"] + run["reordering_s"]) / 10
        self.assert_close(run["flops_per_s"], done * 50 / run["iterations"] / charged_s, 1e-4)

    @for_each(PLANTED)
    def check_a_planted_error_gives_no_score(self, words):
        (check,) = (name for name in PLANTED if PLANTED[name] == words)
        run = self.answer(
            "hpcg", "-n", "16", env={"HEADROOM_PLANT_ERROR": f"hpcg-{check}"}, status=1
        )
        (result,) = run["results"]
        self.assertIn(words, result["failure"])
        self.assertIsNone(result.get("flops_per_s"))

    def test_an_error_on_another_rank_fails_all(self):
        planted = {"HEADROOM_PLANT_ERROR": "hpcg-product"}
        run = self.answer("hpcg", "-n", "16", launcher=launched("mpich", 2), env=planted, status=1)
        self.assertIs(run["valid"], False)

    def test_size_overrides_the_file_and_a_short_run_is_not_official(self):
        path = written("other.dat", "a\nb\n104 104 104\n1800\n2 2 2\n")
        run = self.answer("hpcg", "-n", "16", "--input", path)
        self.assertEqual((run["points"], run["grid"]), ("16x16x16", "1x1x1"))
        for words in ("independent implementation", "no run of it is official", "not of 1 ranks"):
            self.assertIn(words, " ".join(run["notes"]))

    @for_each(
        {
            "coarsening": ("101 104 104", "hpcg.dat:3: HPCG halves .* nearest to 101 is 104"),
            "small": ("16 16 8", "nearest to 8 is 16"),
            "flat": ("16 136 16", "8 times as long"),
            "huge": ("5001 5001 5001", "largest size that fits is"),
        }
    )
    def check_refuses(self, case):
        result = bench("hpcg", "--input", written("hpcg.dat", f"\n\n{case[0]}\n60\n"))
        self.assertEqual((result.status, result.stdout), (2, ""))
        self.assertRegex(result.stderr, case[1])


class Spmv(Case):
    @for_each(["27-point", "7-point", "banded", "random", "skewed"])
    def check_odd_sizes_and_threads_pass(self, pattern):
        run = self.answer("spmv", "--pattern", pattern, "-n", "1,27,4913", "-t", "1,3")
        self.assertEqual([r["size"] for r in run["results"]][::3], [1, 27, 4913] * 2)
        by_hand = {"27-point": (3 * 17 - 2) ** 3, "7-point": 7 * 17**3 - 6 * 17**2}
        if pattern in by_hand:
            self.assertEqual(run["results"][-1]["nonzeros"], by_hand[pattern])

    def test_a_file_on_three_ranks(self):
        text = "%%MatrixMarket matrix coordinate real general\n3 5 3\n1 5 2\n3 1 -1\n3 2 4\n"
        path = written("wide.mtx", text)
        run = self.answer("spmv", "--matrix", path, launcher=launched("openmpi", 3))
        plain, csr, sliced = run["results"]
        self.assertEqual((plain["aside"], sliced["matrix"], csr["nonzeros"]), (True, "wide.mtx", 3))
        # 12 bytes an entry and 8 a row, with y and the three elements of x that are read.
        self.assert_close(csr["bytes_per_s"] / csr["flops_per_s"], (36 + 24 + 48) / 6, 1e-4)

    def test_a_planted_error_gives_no_score(self):
        run = self.answer("spmv", "-n", "1000", env={"HEADROOM_PLANT_ERROR": "spmv"}, status=1)
        self.assertEqual([r["flops_per_s"] for r in run["results"]], [None] * 3)

    def test_a_file_cut_short_is_named(self):
        path = written("cut.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n")
        result = bench("spmv", "--matrix", path)
        self.assertEqual(result.status, 1)
        self.assertIn("cut.mtx:4: the file ends after 1 of its 2 entries", result.stderr)


if __name__ == "__main__":
    unittest.main()
