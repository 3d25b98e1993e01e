"""Planted OpenMP waits against their hand values, and the cost of timing a region."""

import re
import statistics
import subprocess
from pathlib import Path

from runner import Runner, interleave
from verdict import judge

SOURCE = Path(__file__).resolve().parents[1] / "tests" / "programs" / "openmp_waits.c"
COMPILERS = ("gcc", "clang")
THREADS = 2
UNIT_S = 0.12

# For each case of the program, in its units: the kind of wait, its time, the useful time of each
# thread, and the length of the run.
PLANTED = {
    "closing": ("barrier", 8, (24, 4), 24),
    "barrier": ("barrier", 8, (8, 8), 12),
    "critical": ("critical", 8, (8, 8), 16),
    "lock": ("lock", 8, (12, 12), 20),
    "ordered": ("ordered", 7, (4, 4), 8),
    "taskwait": ("taskwait", 10, (2, 12), 12),
}


def planted_judge(runner: Runner, program: Path, case: str, length: float) -> bool:
    state, wait, useful, whole = PLANTED[case]
    unit_s = UNIT_S * length
    runner.profiled(["env", "SPIN=1", str(program), case, str(unit_s * 1e3)])
    report = runner.report()
    error = report["openmp"]["time_s"][state] / (wait * unit_s) - 1
    expected = {
        "load_balance": statistics.mean(useful) / max(useful),
        "communication": max(useful) / whole,
        "parallel": statistics.mean(useful) / whole,
    }
    worst = max(abs(report["efficiency"][name] - value) for name, value in expected.items())
    figure = f"wait off by {error:+.1%}, efficiencies by {worst:.3f}"
    met = abs(error) <= 0.05 and worst <= 0.02
    return judge(f"{program.name} {case}", figure, "5%, 0.02", met)


def cost_judge(runner: Runner, program: Path, rounds: int, length: float) -> bool:
    """The program times its own empty regions, which leaves out the start and the report."""
    command = [str(program), "empty", str(400 * length)]

    def region_ns(_: float) -> float:
        output = runner.log.read_text()
        return float(re.findall(r"^region (\S+)", output, re.MULTILINE)[0]) * 1e9

    ways = {
        "native": lambda: region_ns(runner.native(command)),
        "--no-count": lambda: region_ns(runner.profiled(command, "--no-count")),
        "counting": lambda: region_ns(runner.profiled(command)),
    }
    times_ns = interleave(ways, rounds)
    native_ns = times_ns.pop("native")
    met = []
    for way, profiled_ns in times_ns.items():
        added_ns = statistics.median(a - b for a, b in zip(profiled_ns, native_ns))
        figure = (
            f"{added_ns / THREADS:.0f} ns a thread: {added_ns:.0f} ns on a region of "
            f"{statistics.median(native_ns):.0f} ns"
        )
        met.append(judge(f"{program.name} {way}", figure, "150 ns", added_ns / THREADS <= 150))
    return all(met)


def main(runner: Runner, rounds: int, length: float) -> bool:
    met = []
    for compiler in COMPILERS:
        program = runner.folder / f"openmp-{compiler}"
        subprocess.run([compiler, "-O2", "-g", "-fopenmp", SOURCE, "-o", program], check=True)
        met += [planted_judge(runner, program, case, length) for case in PLANTED]
        met.append(cost_judge(runner, program, rounds, length))
    return all(met)
