"""The time and memory that the analysis of a large MPI recording takes."""

import json
import subprocess

from runner import Runner
from verdict import judge
from workloads import INPUTS

SIDE = 64
CALLS = 100_000_000
LIMIT_S = 20
LIMIT_GB = 2


def generate(runner: Runner, calls: int, side: int = SIDE) -> list[float]:
    """Writes a recording of about so many calls, and returns its two kinds of planted wait."""
    sources = f"-I{INPUTS.parents[1] / 'src'}"
    runner.native(["gcc", "-O2", sources, str(INPUTS / "many_ranks.c"), "-o", "many_ranks"])
    runner.profiled(["true"])
    start_ns = json.loads((runner.recording / "manifest.json").read_text())["start_ns"]
    command = ["./many_ranks", str(runner.recording), str(start_ns), str(side), str(calls)]
    return [float(word) for word in subprocess.check_output(command, cwd=runner.folder).split()[1:]]


def _analyse(runner: Runner, calls: int) -> tuple[float, float, float]:
    """Seconds, peak GB, and the worse relative error of the two kinds of wait."""
    planted_s = generate(runner, calls)
    report = [str(runner.headroom), "report", "--json", str(runner.recording)]
    result = subprocess.run(["time", "-f", "%e %M", *report], capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(result.stderr)
    time_s, peak_kib = map(float, result.stderr.split()[-2:])
    waits = {wait["kind"]: wait["time_s"] for wait in json.loads(result.stdout)["waits"]}
    found_s = waits["late_sender"], waits["collective"]
    return time_s, peak_kib * 1024e-9, max(abs(a / b - 1) for a, b in zip(found_s, planted_s))


def main(runner: Runner, pairs: int, length: float) -> bool:
    calls = round(CALLS * length)
    small_s, _, _ = _analyse(runner, calls // 4)
    time_s, peak_gb, error = _analyse(runner, calls)
    size = f"{SIDE * SIDE} ranks, {calls / 1e6:.0f} million calls"
    return all(
        [
            judge("analysis: time", f"{time_s:.1f} s for {size}", "20 s", time_s <= LIMIT_S),
            judge("analysis: memory", f"{peak_gb:.2f} GB", "2 GB", peak_gb <= LIMIT_GB),
            judge(
                "analysis: growth",
                f"{time_s / small_s:.2f}x the time for 4x the calls",
                "linear",
                time_s <= 4.6 * small_s,
            ),
            judge("analysis: planted waits", f"off by {error:.4%}", "5%", error <= 0.05),
        ]
    )
