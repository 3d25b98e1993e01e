"""`headroom bench` jacobi, multizone, multigrid and ocean."""

import array
import cmath
import json
import math
import unittest

from mpi_support import ENVIRONMENT
from support import HEADROOM, MACHINE, execute, for_each, new_folder, require_two_cpus
from test_bench import Case, bench, launched

KINDS = ["master-only", "single-overlap", "multiple-overlap"]


class Workload(Case):
    def results(self, *words, ranks=0, mpi="mpich", **options):
        launcher = launched(mpi, ranks) if ranks else ()
        results = self.answer(*words, launcher=launcher, **options)["results"]
        self.assertTrue(results)
        return results

    def result(self, *words, **options):
        (result,) = self.results(*words, "-t", 1, **options)
        return result


class Decompositions(Workload):
    """At size 9 some of six ranks have one row; at 131 the threads share multigrid's loops."""

    @for_each(
        {
            "jacobi_2": (["jacobi"], ["--unbalanced"], 2),
            "jacobi_5": (["jacobi"], ["--kind", "single-overlap", "--unbalanced"], 5),
            "jacobi_6": (["jacobi"], ["--kind", "multiple-overlap"], 6),
            "multizone_3": (["multizone"], [], 3),
            "multizone_5": (["multizone", "--zones", "3x2", "--uneven"], [], 5),
            "multigrid_2": (["multigrid"], [], 2),
            "multigrid_5": (["multigrid"], [], 5),
            "ocean_2": (["ocean"], ["--tiles", "2x1"], 2),
            "ocean_6": (["ocean"], ["--tiles", "3x2"], 6),
        }
    )
    def check_same_bits(self, case):
        problem, cut, ranks = case
        words = [*problem, "-n", "9,131", "--steps", 3]
        alone = self.results(*words, "-t", 1, "--isa", "scalar")
        mpi = "openmpi" if ranks == 2 else "mpich"
        shared = self.results(*words, *cut, "-t", "1,3", ranks=ranks, mpi=mpi)
        self.assertEqual([r["checksum"] for r in shared], 2 * [r["checksum"] for r in alone])
        self.assertNotEqual(alone[0]["checksum"], alone[1]["checksum"])

    def test_all_that_goes_to_one_rank_is_one_message(self):
        """Two stages, in which each of two ranks sends both its sides of three quantities."""
        result = self.result("ocean", "-n", 10, "--steps", 4, "--tiles", "2x1", ranks=2)
        self.assertEqual(result["step_messages"], 2 * 2)
        self.assertEqual(result["step_message_bytes"], 2 * 2 * 2 * 3 * 10 * 8)

    def test_uneven_zones_go_largest_first_to_the_emptiest_rank(self):
        """The sides are cut 1 : sqrt(20), into 19 and 81, and one rank has the 81 x 81 alone."""
        words = "multizone", "-n", 100, "--steps", 1, "--zones", "2x2", "--uneven"
        self.assertAlmostEqual(self.result(*words, ranks=2)["cell_balance"], 5000 / 81**2, 5)


def line_solve(values):
    """Of (1 - d2/ds2 / 4) x = values with insulated ends, by iteration."""
    x, last = values, len(values) - 1
    for _ in range(40):
        x = [(v + (x[max(i - 1, 0)] + x[min(i + 1, last)]) / 4) / 1.5 for i, v in enumerate(values)]
    return x


def slab_spread(size, zone, steps):
    """`multizone` on square zones, written plainly."""
    cells = [(x, y, z) for x in range(size) for y in range(size) for z in range(16)]
    heat = {
        (x, y, z): math.sin(2 * math.pi * (x + 2 * y) / size) * (z + 1) / 16 for x, y, z in cells
    }
    for _ in range(steps):
        change = {}
        for x, y, z in cells:
            around = [((x + d) % size, y, z) for d in (-1, 1)]
            around += [(x, (y + d) % size, z) for d in (-1, 1)]
            around += [(x, y, z + d) for d in (-1, 1) if 0 <= z + d < 16]
            change[x, y, z] = sum(heat[cell] - heat[x, y, z] for cell in around) / 4
        for axis, length in enumerate((zone, zone, 16)):
            for cell in (cell for cell in cells if cell[axis] % length == 0):
                line = [(*cell[:axis], cell[axis] + i, *cell[axis + 1 :]) for i in range(length)]
                change.update(zip(line, line_solve([change[each] for each in line])))
        heat = {cell: heat[cell] + change[cell] for cell in cells}
    return math.sqrt(sum(value**2 for value in heat.values()) / len(cells))


def channel_heights(n, steps):
    """`ocean` written plainly, with the leapfrog and the Adams-Moulton step apart."""
    g, depth, f, drag, dx = 9.81, 4000, 1e-4, 3e-3, 8e6 / n
    speed = math.sqrt(g * depth)
    dt = dx / speed / 2
    cells = [(x, y) for y in range(n) for x in range(n)]

    def tendency(state):
        def z(x, y):
            return state["z", x % n, min(max(y, 0), n - 1)]

        def u(x, y):
            return state["u", x % n, min(max(y, 0), n - 1)]

        def v(x, y):
            return state["v", x % n, y] if 0 < y < n else 0

        def face(own, x, y, i, j, other, turning):
            flow, water = own(x, y), depth + (z(x, y) + z(x - i, y - j)) / 2
            carried = flow * (own(x + i, y + j) - own(x - i, y - j))
            carried += other * (own(x + j, y + i) - own(x - j, y - i))
            slope = (z(x, y) - z(x - i, y - j)) / dx
            friction = drag * math.hypot(flow, other) * flow / water
            return turning * other - g * slope - carried / (2 * dx) - friction

        def flux(own, x, y, i, j):
            return own(x, y) * (depth + (z(x, y) + z(x - i, y - j)) / 2) / dx

        rates = {}
        for x, y in cells:
            rates["z", x, y] = flux(u, x, y, 1, 0) - flux(u, x + 1, y, 1, 0)
            rates["z", x, y] += flux(v, x, y, 0, 1) - flux(v, x, y + 1, 0, 1)
            v_here = sum(v(x - i, y + j) for i in (0, 1) for j in (0, 1)) / 4
            u_here = sum(u(x + i, y - j) for i in (0, 1) for j in (0, 1)) / 4
            rates["u", x, y] = face(u, x, y, 1, 0, v_here, f)
            rates["v", x, y] = face(v, x, y, 0, 1, u_here, -f) if y else 0
        return rates

    def wave(amplitude):
        lean, state = f * dx * math.cos(math.pi / n) / (2 * speed), {}
        for x, y in cells:
            height = amplitude * 0.01 * ((1 - lean) / (1 + lean)) ** y
            state["z", x, y] = (height * cmath.exp(2j * math.pi * x / n)).real
            state["u", x, y] = (height * cmath.exp(2j * math.pi * (x - 0.5) / n)).real * g / speed
            state["v", x, y] = 0
        return state

    turn, factor = -1j * math.sin(math.pi / n), 1
    for _ in range(100):
        factor = 1 + turn * (5 / 12 * (1 / factor + 2 * turn) + 2 / 3 - 1 / 12 / factor)
    before, now = wave(1 / factor), wave(1)
    for _ in range(steps):
        rates = tendency(now)
        leap = {key: before[key] + 2 * dt * rates[key] for key in now}
        rates = tendency({k: 5 / 12 * leap[k] + 2 / 3 * now[k] - before[k] / 12 for k in now})
        before, now = now, {key: now[key] + dt * rates[key] for key in now}
    return [now["z", x, y] for x, y in cells]


class Results(Workload):
    def test_multizone_agrees_with_a_plain_program(self):
        result = self.result("multizone", "-n", 6, "--zones", "2x2", "--steps", 2)
        self.assertAlmostEqual(result["spread"] / slab_spread(6, 3, 2), 1, 5)

    def test_ocean_writes_the_heights_of_a_plain_program(self):
        """The quadratic terms move them by 1e-7 m."""
        path = new_folder() / "zeta.bin"
        words = "ocean", "-n", 9, "--steps", 13, "--output", path, "--every", 6
        self.assertEqual(self.result(*words, ranks=4)["records"], 2)
        written = array.array("d", path.read_bytes())
        self.assertEqual(len(written), 2 * 81)
        errors = [abs(a - b) for a, b in zip(written[81:], channel_heights(9, 12))]
        self.assertLess(max(errors), 1e-15)

    def test_multigrid_gains_a_digit_a_cycle_at_any_size(self):
        for result in self.results("multigrid", "-n", "5,31,32,33,100", "--steps", 9, "-t", 1):
            self.assertLess(result["convergence_factor"], 0.1)
            self.assertLess(result["error"], 1e-9)

    @for_each(["jacobi", "multizone", "multigrid", "ocean"])
    def check_long_run(self, name):
        self.assertIs(self.result(name, "-n", 8, "--steps", 3000)["valid"], True)

    def test_without_steps_it_fills_the_time(self):
        result = self.result("jacobi", "-n", 8)
        self.assertGreater(result["steps"], 1)
        self.assertEqual(result["step_flops"], 7 * 64)

    @for_each(
        {
            "jacobi": ("jacobi", "off the exact solution"),
            "jacobi_change": ("jacobi-change", "the last change"),
            "multizone": ("multizone", "a layer's mean"),
            "multigrid": ("multigrid", "off the exact solution"),
            "multigrid_cycle": ("multigrid-cycle", "of the residual"),
            "ocean": ("ocean", "off the exact wave"),
            "ocean_volume": ("ocean-volume", "the mean surface"),
        }
    )
    def check_planted(self, case):
        word, failure = case
        words = word.split("-")[0], "-n", 21, "--steps", 8
        result = self.result(*words, env={"HEADROOM_PLANT_ERROR": word}, status=1)
        self.assertIn(failure, result["failure"])
        self.assertIsNone(result["flops_per_s"])


class CommandLine(Workload):
    @for_each(
        {
            "steps": (["multigrid", "--steps", "0"], "--steps takes"),
            "kind": (["jacobi", "--kind", "overlap"], "--kind takes"),
            "zones": (["multizone", "--zones", "4"], "as in 2x3"),
            "small": (["multizone", "--zones", "9x1", "-n", "8"], "--size 9 or more"),
            "tiles": (["ocean", "--tiles", "2x3"], "needs 6 ranks"),
            "every": (["ocean", "--every", "5"], "goes with --output"),
            **{
                f"huge_{name}": ([name, "-n", "1e15"], "largest size that fits")
                for name in ("jacobi", "multizone", "multigrid", "ocean")
            },
        }
    )
    def check_misuse(self, case):
        result = bench(*case[0])
        self.assertEqual((result.status, result.stdout), (2, ""), result.stderr)
        self.assertIn(case[1], result.stderr)

    @for_each({"full": "/dev/full", "missing": "no/such/folder"})
    def check_output_that_fails_ends_all_ranks(self, path):
        words = "ocean", "-n", 8, "--steps", 2, "--every", 1, "--output", path
        result = bench(*words, launcher=launched("mpich", 2))
        self.assertEqual(result.status, 1, result.stderr)
        self.assertIn(f"cannot write {path}", result.stderr)

    def test_fixed_work_never_measures_the_machine(self):
        cache = new_folder()
        command = [HEADROOM, "bench", "jacobi", "-n", 8, "--steps", 1, "-t", 1, "--json"]
        result = execute(command, env={"XDG_CACHE_HOME": str(cache)})
        self.assertEqual((result.status, result.stderr, list(cache.iterdir())), (0, "", []))
        self.assertIsNone(json.loads(result.stdout)["roof_fraction"])


class AsMeasuredPrograms(unittest.TestCase):
    def report(self, ranks, *words):
        folder = new_folder() / "recording"
        launcher = launched("openmpi", ranks) if ranks else []
        program = [*launcher, HEADROOM, "bench", *words, "-t", 1, "--json"]
        command = [HEADROOM, "run", "-o", folder, "--machine", MACHINE, "--", *program]
        run = execute(command, env=ENVIRONMENT)
        self.assertEqual(run.status, 0, run.stderr)
        report = execute([HEADROOM, "report", folder, "--json"])
        return json.loads(run.stdout), json.loads(report.stdout)

    @for_each({kind.replace("-", "_"): kind for kind in KINDS})
    def check_run_sees_the_hybrid_kind(self, kind):
        require_two_cpus()  # ranks that share a CPU use no blocking calls
        _, report = self.report(2, "jacobi", "-n", 32, "--steps", 50, "--kind", kind)
        self.assertEqual(report["mpi"]["hybrid_kind"], kind.replace("-", "_"))

    @for_each(["jacobi", "multizone", "multigrid", "ocean"])
    def check_stated_flops_are_those_executed(self, name):
        result, report = self.report(0, name, "-n", 128, "--steps", 300, "--isa", "sse2")
        self.assertAlmostEqual(report["flops"] / (300 * result["step_flops"]), 1, delta=0.04)


if __name__ == "__main__":
    unittest.main()
