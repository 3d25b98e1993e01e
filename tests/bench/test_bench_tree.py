"""`headroom bench nbody --method tree`: errors, orbits, ranks and devices."""

import json
import math
import random
import unittest

from mpi_support import ENVIRONMENT, mpirun
from support import HAS_OPENCL, HEADROOM, MACHINE, execute, new_folder


def bodies_file(rows):
    path = new_folder() / "bodies.csv"
    lines = [",".join(map(repr, [*row, 0, 0, 0][:7])) for row in rows]
    path.write_text("\n".join(["mass,x,y,z,vx,vy,vz", *lines, ""]))
    return path


def awkward_bodies():
    """A cloud with massless bodies, two piles and an outlier."""
    draw = random.Random(1)
    rows = [[i % 3 / 600, *(draw.gauss(0, 1) for _ in "xyz")] for i in range(600)]
    rows += [[1e-3, 0.5, 0.25, 0.125]] * 100 + [[1e-3, -0.3, 0.1, 0.2]] * 20
    return bodies_file([*rows, [1, 1e5, 0, 0]])


class Case(unittest.TestCase):
    def simulate(self, *words, ranks=0, mpi="openmpi", threads=1):
        """The result, and the bodies at the end."""
        if ("gpu" in words or "both" in words) and not HAS_OPENCL:
            self.skipTest("no OpenCL driver is installed")
        folder = new_folder()
        launcher = mpirun(mpi, ranks) if ranks else []
        own = ["--method", "tree", *words, "-t", threads, "--snapshot", "end.csv", "--json"]
        command = [*launcher, HEADROOM, "bench", "nbody", *map(str, own), "--machine", MACHINE]
        run = execute(command, env=ENVIRONMENT, cwd=folder)
        self.assertEqual(run.status, 0, run.stdout + run.stderr)
        (result,) = json.loads(run.stdout)["results"]
        lines = (folder / "end.csv").read_text().splitlines()[-result["size"] :]
        return result, [[float(word) for word in line.split(",")] for line in lines]


class Physics(Case):
    def test_by_default_99_percent_of_forces_are_within_1_percent(self):
        for start in ("plummer", "uniform", "galaxies"):
            result, _ = self.simulate("--start", start, "-n", 8000, "--steps", 5)
            self.assertLess(result["force_error"], 0.01, start)
            self.assertLess(result["energy_drift"], 1e-3, start)
            self.assertLess(result["momentum_drift"], 1e-3, start)

    def test_test_particles_go_half_way_round_their_circles(self):
        angles = [2 * math.pi * i / 200 for i in range(200)]
        ring = [[0, math.cos(a), math.sin(a), 0, -math.sin(a), math.cos(a), 0] for a in angles]
        path = bodies_file([*ring, [1, 0, 0, 0]])
        words = "--input", path, "--softening", 0, "--dt", math.pi / 500, "--steps", 500
        _, bodies = self.simulate(*words)
        self.assertEqual(len(bodies), 201)
        for before, after in zip(ring, bodies):
            self.assertLess(math.dist(after[1:4], [-x for x in before[1:4]]), 2e-3)


class Ranks(Case):
    def check(self, words, counts, **options):
        alone, expected = self.simulate(*words)
        for ranks in counts:
            result, bodies = self.simulate(*words, ranks=ranks, **options)
            self.assertTrue(bodies == expected, f"{ranks} ranks")
            self.assertAlmostEqual(result["energy"], alone["energy"], 10)
        return result

    def test_one_to_six_ranks_give_the_same_bits(self):
        # From a file, since a seeded start is centred by sums whose rounding depends on the ranks.
        _, galaxies = self.simulate("--start", "galaxies", "-n", 3000, "--steps", 0)
        self.check(["--input", bodies_file(galaxies), "--steps", 3, "--dt", 0.05], range(2, 7))

    def test_awkward_bodies_with_threads_under_mpich(self):
        self.check(["--input", awkward_bodies(), "--steps", 2], [3], mpi="mpich", threads=2)

    def test_fewer_bodies_than_ranks(self):
        self.check(["-n", 1, "--steps", 2], [3])

    def test_a_rank_receives_a_small_part_of_the_others_trees(self):
        result, _ = self.simulate("-n", 100000, "--steps", 1, "--sample", 100, ranks=2)
        self.assertLess(result["received_bytes"], 50000 * 32)  # the other's bodies alone


class Devices(Case):
    def check(self, words, limit, *more, **options):
        on_cores, expected = self.simulate(*words)
        result, bodies = self.simulate(*words, *more, **options)
        change = max(math.dist(a[4:], b[4:]) for a, b in zip(bodies, expected))
        self.assertLess(change, limit)
        self.assertLess(abs(result["energy"] / on_cores["energy"] - 1), limit)
        return result

    def test_the_exact_sum_in_double_precision(self):
        words = ["--input", awkward_bodies(), "--steps", 1, "--theta", 0, "--precision", "double"]
        self.assertEqual(self.check(words, 1e-12, "--on", "gpu")["device_share"], 1)

    def test_a_device_errs_no_more_than_the_cores(self):
        words = ["-n", 4000, "--steps", 0]
        on_cores, on_device = (self.simulate(*words, "--on", on)[0] for on in ("cpu", "gpu"))
        self.assertLess(on_device["force_error_rms"], 1.05 * on_cores["force_error_rms"])

    def test_cores_and_devices_together_on_ranks(self):
        result = self.check(["-n", 4000, "--steps", 2], 3e-4, "--on", "both", ranks=2)
        self.assertTrue(0 < result["device_share"] < 1)


if __name__ == "__main__":
    unittest.main()
