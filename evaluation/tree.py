"""`headroom bench nbody --method tree` in turns with falcON and REBOUND, and how it scales.

HEADROOM_PEERS is a folder that holds libfalcON.so (single precision, with its C interface) and
python/, with REBOUND's package. All get the same bodies, and errors are of the same sample.
"""

import ctypes
import functools
import importlib
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from peers import AS_ROOT, Figures, bench, middle, output_of, peer_path, ratio, turns
from runner import Check, Runner
from verdict import judge
from workloads import INPUTS

BODIES = 100_000
SAMPLE = 10_000
SOFTENING = 0.01
TREE = ["nbody", "--method", "tree", "--softening", SOFTENING]
THETAS = (0.7, 0.65, 0.6, 0.55, 0.5, 0.45, 0.4, 0.35, 0.3)
ERRORS = {"median": "force_error_median", "99%": "force_error", "rms": "force_error_rms"}


class Bodies:
    """A Plummer sphere, and the exact forces on a sample of it."""

    def __init__(self, runner: Runner) -> None:
        self.path = runner.folder / "bodies.csv"
        bench(runner, *TREE, "-n", BODIES, "--steps", 0, "--snapshot", self.path)
        lines = self.path.read_text().splitlines()
        rows = [[float(word) for word in line.split(",")] for line in lines[-BODIES:]]
        self.masses = [row[0] for row in rows]
        self.positions = [value for row in rows for value in row[1:4]]
        self.sample = range(0, BODIES, BODIES // SAMPLE)

        library = runner.folder / "exact_forces.so"
        source = INPUTS / "exact_forces.c"
        output_of(["cc", "-O3", "-fno-math-errno", "-shared", "-fPIC", source, "-o", library, "-lm"])
        force = ctypes.CDLL(str(library)).exact_force
        arrays = array(ctypes.c_double, self.masses), array(ctypes.c_double, self.positions)
        self.exact = [array(ctypes.c_double, [0] * 3) for _ in self.sample]
        size = ctypes.c_size_t
        for body, exact in zip(self.sample, self.exact):
            force(size(BODIES), *arrays, ctypes.c_double(SOFTENING), size(body), exact)

    def errors(self, force_on: Callable[[int], list[float]]) -> Figures:
        pairs = zip(self.sample, self.exact)
        errors = sorted(math.dist(force_on(i), list(a)) / math.hypot(*a) for i, a in pairs)
        rms = math.sqrt(statistics.fmean(error**2 for error in errors))
        return {"median": errors[SAMPLE // 2], "99%": errors[SAMPLE * 99 // 100 - 1], "rms": rms}


def array(kind: Any, values: list[Any]) -> Any:
    return (kind * len(values))(*values)


def falcon(bodies: Bodies) -> Figures:
    """At theta 0.3 with Plummer's kernel. Its first tree is not timed; later ones start from it."""
    library, real = ctypes.CDLL(str(peer_path("libfalcON.so"))), ctypes.c_float
    active = array(ctypes.c_int, [1] * BODIES)
    masses, positions = array(real, bodies.masses), array(real, bodies.positions)
    forces, potentials = (real * (3 * BODIES))(), (real * BODIES)()
    arrays = active, masses, positions, None, forces, potentials, None
    library.falcON_initialize(*arrays, BODIES, 0, real(SOFTENING), real(0.3), 0, real(1))
    for _ in range(2):
        start_s = time.perf_counter()
        library.falcON_grow(library.falcON_default_Ncrit())
        library.falcON_approx_grav()
        step_s = time.perf_counter() - start_s
    library.falcON_clearup()
    return {"step_s": step_s} | bodies.errors(lambda i: forces[3 * i : 3 * i + 3])


def rebound(bodies: Bodies) -> Figures:
    """At theta 0.5. The step is too short to move a body."""
    sys.path.append(str(peer_path("python")))
    system = importlib.import_module("rebound").Simulation()
    system.root_size = 2.1 * max(map(abs, bodies.positions))
    system.gravity, system.integrator = "tree", "leapfrog"
    system.opening_angle2, system.softening, system.dt = 0.25, SOFTENING, 1e-12
    for mass, x, y, z in zip(bodies.masses, *(bodies.positions[k::3] for k in range(3))):
        system.add(m=mass, x=x, y=y, z=z)
    start_s = time.perf_counter()
    system.steps(1)
    step_s = time.perf_counter() - start_s
    moved = system.particles
    return {"step_s": step_s} | bodies.errors(lambda i: [moved[i].ax, moved[i].ay, moved[i].az])


def against(name: str, runner: Runner, pairs: int, length: float) -> bool:
    """Takes the widest theta at which the errors that the target names are no greater."""
    peer, keys, least = {
        "falcON": (falcon, ("median", "99%"), 4),
        "REBOUND": (rebound, ("rms",), 20),
    }[name]
    bodies = Bodies(runner)
    theirs = peer(bodies)
    same = [*TREE, "--input", bodies.path, "-t", 1]
    for theta in THETAS:
        found = bench(runner, *same, "--theta", theta, "--steps", 0, "--sample", SAMPLE)
        if all(found[ERRORS[key]] <= theirs[key] for key in keys):
            break
    else:
        return judge(f"tree over {name}", "its error was not reached", f"{least}x or more", False)
    for key, own_key in ERRORS.items():
        print(f"{key} error: {found[own_key]:.2e} at theta {theta}, {name} {theirs[key]:.2e}")
    timed = [*same, "--theta", theta, "--steps", math.ceil(10 * length), "--sample", 100]
    ours, others = turns([lambda: bench(runner, *timed), lambda: peer(bodies)], pairs)
    gain = ratio(others, ours, "step_s")
    a, b = (1e3 * middle(rows, "step_s") for rows in (ours, others))
    figure = f"{gain:.1f}x: {a:.1f} ms to {b:.0f} ms"
    return judge(f"tree over {name}", figure, f"{least}x or more", gain >= least)


def with_memory(runner: Runner, size: int, steps: int) -> Figures:
    command = [runner.headroom, "bench", *TREE, "-n", size, "--steps", steps, "--sample", 100]
    with subprocess.Popen([*map(str, command), "--json"], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"the tree failed with {size} bodies")
    return {"step_s": json.loads(output)["step_s"], "bytes": 1024 * usage.ru_maxrss}


def sizes(runner: Runner, pairs: int, length: float) -> bool:
    counts = {BODIES: 20, 10 * BODIES: 4, 100 * BODIES: 1}
    ways = [functools.partial(with_memory, runner, n, math.ceil(s * length)) for n, s in counts.items()]
    rounds = turns(list(ways), pairs)
    met = []
    for size, rows in list(zip(counts, rounds))[1:]:
        growth = ratio(rows, rounds[0], "step_s")
        limit = size * math.log(size) / (BODIES * math.log(BODIES))
        a, b = (1e3 * middle(r, "step_s") for r in (rows, rounds[0]))
        figure = f"{growth:.1f}x: {a:.0f} ms to {b:.1f} ms"
        met.append(judge(f"tree, {size} over {BODIES}", figure, f"{limit:.0f}x or less", growth <= limit))
    each = max(row["bytes"] for row in rounds[-1]) / max(counts)
    met.append(judge("tree's peak memory", f"{each:.0f} bytes a body", "200 or less", each <= 200))
    return all(met)


def on_ranks(runner: Runner, ranks: int, threads: int, size: int, steps: int) -> Any:
    own = [*TREE, "-n", size, "--steps", steps, "--sample", 100, "-t", threads, "--json"]
    launcher = ["mpiexec.openmpi", "-n", ranks] if ranks > 1 else []
    command = [*launcher, runner.headroom, "bench", *own]
    return json.loads(output_of(command, **AS_ROOT))


def two_ranks(runner: Runner, pairs: int, length: float) -> bool:
    """Two threads have no target of their own, and are shown beside them."""
    met = []
    for size, steps in ((BODIES, 20), (10 * BODIES, 3)):
        run = functools.partial(on_ranks, runner, size=size, steps=math.ceil(steps * length))
        ways = [functools.partial(run, *shape) for shape in ((1, 1), (2, 1), (1, 2))]
        one, two, threaded = turns(list(ways), pairs)
        judge(f"tree, two threads, {size}", f"{ratio(one, threaded, 'step_s'):.2f}x", "", True)
        gain = ratio(one, two, "step_s")
        met.append(judge(f"tree, two ranks, {size}", f"{gain:.2f}x", "1.8x or more", gain >= 1.8))
    return all(met)


CHECKS: dict[str, Check] = {
    "tree-falcon": functools.partial(against, "falcON"),
    "tree-rebound": functools.partial(against, "REBOUND"),
    "tree-sizes": sizes,
    "tree-ranks": two_ranks,
}
