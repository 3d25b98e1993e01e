"""The direct sum of `headroom bench nbody`, in turns with a plain loop, and on two ranks."""

import functools
import importlib
import json
import sys
import time
from pathlib import Path

from peers import AS_ROOT, Figures, bench, middle, output_of, peer_path, ratio, turns
from runner import Runner
from verdict import judge
from workloads import INPUTS

BODIES = 32768
LOOP = INPUTS / "nbody_loop.c"
FLAGS = ["-O3", "-march=native", "-ffast-math", "-fopenmp"]
PRECISIONS = {"single": ("float", 2.5), "double": ("double", 1.6)}


def loop_run(program: Path, start: Path, steps: int) -> Figures:
    rate, error = map(float, output_of([program, start, steps], OMP_PROC_BIND="true").split())
    return {"rate": rate, "error": error}


def ours_run(runner: Runner, steps: int, *options: str, ranks: int = 1) -> Figures:
    launcher = ["mpirun.openmpi", "-n", ranks] if ranks > 1 else []
    command = [runner.headroom, "bench", "nbody", "-n", BODIES, "--steps", steps, "--json"]
    result = json.loads(output_of([*launcher, *command, *options], **AS_ROOT))
    return {"rate": result["interactions_per_s"], "error": result["force_error"]}


def loop_build(runner: Runner, real: str, start: Path) -> Path:
    """The faster of the compiler's own choice of vector width, and the widest."""
    programs = [runner.folder / f"loop_{real}_{index}" for index in range(2)]
    for program, extra in zip(programs, ([], ["-mprefer-vector-width=512"])):
        output_of(["gcc", *FLAGS, *extra, f"-DREAL={real}", LOOP, "-o", program, "-lm"])
    return max(programs, key=lambda program: loop_run(program, start, 1)["rate"])


def against_loop(runner: Runner, precision: str, start: Path, pairs: int, steps: int) -> bool:
    real, target = PRECISIONS[precision]
    ours, theirs = turns(
        [
            functools.partial(ours_run, runner, steps, "--precision", precision),
            functools.partial(loop_run, loop_build(runner, real, start), start, max(1, steps // 2)),
        ],
        pairs,
    )
    gain, errors = ratio(ours, theirs, "rate"), (middle(ours, "error"), middle(theirs, "error"))
    figure = f"{gain:.2f}x: {middle(ours, 'rate'):.3g} over {middle(theirs, 'rate'):.3g} a second"
    fast = judge(f"direct, {precision}, plain loop", figure, f"{target}x", gain >= target)
    if precision == "double":  # both errors are then those of the sums they are checked against
        return fast
    figure = f"{errors[0]:.2g}, and the loop's {errors[1]:.2g}"
    return judge("  99th-percentile error", figure, "the same", errors[0] <= 1.1 * errors[1]) & fast


def against_rebound(runner: Runner, start: Path) -> None:
    """Shown for scale, if HEADROOM_PEERS holds python/ with REBOUND's package."""
    try:
        sys.path.append(str(peer_path("python")))
    except RuntimeError as missing:
        print(missing)
        return
    system = importlib.import_module("rebound").Simulation()
    system.integrator, system.softening, system.dt = "leapfrog", 0.01, 0.005
    for line in start.read_text().splitlines()[2:]:
        system.add(**dict(zip(("m", "x", "y", "z"), map(float, line.split(",")))))
    start_s = time.perf_counter()
    system.steps(1)
    theirs = BODIES**2 / (time.perf_counter() - start_s)
    ours = ours_run(runner, 2, "--precision", "double", "-t", "1")["rate"]
    figure = f"{ours / theirs:.1f}x: {ours:.3g} over {theirs:.3g} a second, on one core"
    judge("direct, double, REBOUND", figure, "", True)


def main(runner: Runner, pairs: int, length: float) -> bool:
    start, steps = runner.folder / "start.csv", max(2, round(20 * length))
    bench(runner, "nbody", "-n", BODIES, "--steps", 0, "--snapshot", start)
    met = [against_loop(runner, precision, start, pairs, steps) for precision in PRECISIONS]
    against_rebound(runner, start)
    ways = [functools.partial(ours_run, runner, steps, "-t", "1", ranks=n) for n in (2, 1)]
    two, one = turns([*ways], pairs)
    gain = ratio(two, one, "rate")
    figure = f"{gain:.2f}x: {middle(two, 'rate'):.3g} over {middle(one, 'rate'):.3g} a second"
    return judge("direct, two ranks over one", figure, "1.9x", gain >= 1.9) and all(met)
