"""Whether `compare` finds a change between a program and itself, beside a busy process."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from runner import Check, Runner
from verdict import judge

COMPARISONS, MOST_CLAIMS, RUNS = 100, 5, 3
PROGRAM = [sys.executable, "-Sc", "sum(i * i for i in range(1_500_000))"]
STEADY = "while True: pass"
FITFUL = """
import random, time
while True:
    end_s = time.monotonic() + random.uniform(0.1, 1)
    while time.monotonic() < end_s: pass
    time.sleep(random.uniform(0.1, 1))
"""

# The neighbour's script, and whether it has the program's CPU or another.
NEIGHBOURS = [(STEADY, True), (FITFUL, True), (STEADY, False), (FITFUL, False)]


@contextmanager
def neighbour(script: str, cpu: int) -> Iterator[None]:
    with subprocess.Popen(["taskset", "-c", str(cpu), sys.executable, "-c", script]) as process:
        try:
            yield
        finally:
            process.kill()


def self_compare(runner: Runner, cpu: int) -> Any:
    """All of A's runs come before B's, which lets a passing load fall on one side."""
    sides = [runner.folder / name for name in "ab"]
    for side in sides:
        shutil.rmtree(side, ignore_errors=True)
        side.mkdir()
        for run in range(RUNS):
            runner.profiled(["taskset", "-c", str(cpu), *PROGRAM], "--no-count")
            runner.recording.rename(side / str(run))
    return json.loads(subprocess.check_output([runner.headroom, "compare", "--json", *sides]))


def claims_change(answer: Any) -> bool:
    """In the wall time, or in any function."""
    verdicts = {row["verdict"] for row in [answer["totals"]["wall_s"], *answer["functions"]]}
    return bool(verdicts & {"lower", "higher", "faster", "slower"})


def main(runner: Runner, pairs: int, length: float) -> bool:
    cpus = sorted(os.sched_getaffinity(0))
    each = max(1, round(length * COMPARISONS / len(NEIGHBOURS)))
    claims = 0
    for script, shares_cpu in NEIGHBOURS:
        with neighbour(script, cpus[-1] if shares_cpu else cpus[0]):
            claims += sum(claims_change(self_compare(runner, cpus[-1])) for _ in range(each))
    count = each * len(NEIGHBOURS)
    met = claims * COMPARISONS <= MOST_CLAIMS * count
    figure = f"a change claimed in {claims} of {count}"
    return judge("compare with itself, under load", figure, "5 in 100", met)


CHECKS: dict[str, Check] = {"busy": main}
