"""Bytes at each level against hand counts and cachegrind, and the bounds that follow."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from runner import Runner
from verdict import judge

SOURCE = Path(__file__).resolve().parents[1] / "tests" / "programs" / "profile/traffic.c"
LEVELS = ("l2", "l3", "memory")
LIMIT, RIGHT_BOUNDS = 0.15, 0.9
# Cachegrind is 50 times slower, so it gets few passes: enough for the first, cold one not to matter.
CACHEGRIND_PASSES = {
    "triad_l2": 8,
    "triad_memory": 2,
    "stride_eight_lines": 4,
    "stencil_plain": 2,
    "stencil_blocked": 2,
    "product_naive": 12,
    "product_blocked": 8,
    "sparse": 2,
    "chase_l3": 40,
}


def profiled(runner: Runner, *arguments: str) -> tuple[Any, list[str]]:
    """The report's entry for a case's function, and what the program claims of it."""
    runner.profiled(["./traffic", *arguments])
    name, *claims = runner.log.read_text().splitlines()[0].split()
    return next(f for f in runner.report()["functions"] if f["name"] == name), claims


def error_of(function: Any, level: str, expected: float) -> float:
    """Traffic that should be nil is held against the bytes loaded and stored."""
    found = function["bytes"][level]
    return float("inf") if found is None else (found - expected) / (expected or function["bytes"]["l1"])


def judge_errors(label: str, errors: dict[str, float]) -> bool:
    figure = ", ".join(f"{level} {error:+.1%}" for level, error in errors.items())
    return judge(label, figure, f"within {LIMIT:.0%}", max(map(abs, errors.values())) <= LIMIT)


def cachegrind_fills(runner: Runner, case: str, name: str) -> dict[str, float]:
    """Bytes filled into L1 and L2 for each instruction, with this machine's cache sizes."""
    machine = json.loads(subprocess.check_output([runner.headroom, "machine", "--json"]))
    l1, l2 = (cache["size_bytes"] for cache in machine["caches"][:2])
    shape = [f"--D1={l1},{l1 // 4096},64", f"--LL={l2},16,64", "--cachegrind-out-file=grind"]
    command = ["./traffic", case, str(CACHEGRIND_PASSES[case])]
    runner.native(["valgrind", "-q", "--tool=cachegrind", "--cache-sim=yes", *shape, *command])
    text = (runner.folder / "grind").read_text()
    events = re.findall(r"^events: (.*)", text, re.M)[0].split()
    sums = dict.fromkeys(events, 0)
    for body in re.findall(rf"^fn={name}(?:\..*)?\n((?:\d.*\n)+)", text, re.M):
        for line in body.splitlines():
            for event, count in zip(events, line.split()[1:]):
                sums[event] += int(count)
    return {
        "l2": 64 * (sums["D1mr"] + sums["D1mw"]) / sums["Ir"],
        "l3": 64 * (sums["DLmr"] + sums["DLmw"]) / sums["Ir"],
    }


def main(runner: Runner, pairs: int, length: float) -> bool:
    runner.native(["gcc", "-O3", "-g", "-march=x86-64-v3", str(SOURCE), "-o", "traffic", "-pthread"])
    cases = subprocess.check_output([runner.folder / "traffic"], text=True).split()
    met, right = [], []
    for case in cases:
        function, (_, bounds, *claims) = profiled(runner, case)
        expected = {level: float(claim) for level, claim in zip(LEVELS, claims) if claim != "-"}
        errors = {level: error_of(function, level, value) for level, value in expected.items()}
        met.append(judge_errors(f"{case}: by hand", errors))
        if bounds != "-":
            right.append(function["bound"] in bounds.split(","))
        if case in CACHEGRIND_PASSES:
            errors = {}
            for level, fills in cachegrind_fills(runner, case, function["name"]).items():
                scaled = fills * function["instructions"]
                negligible = scaled < function["bytes"]["l1"] / 100
                written = function["written_bytes"][level] or 0
                fills_only = {"bytes": function["bytes"] | {level: function["bytes"][level] - written}}
                errors[level] = error_of(fills_only, level, 0 if negligible else scaled)
            met.append(judge_errors(f"{case}: cachegrind", errors))
    figure = f"{sum(right)} of {len(right)}"
    return judge("right bound", figure, "9 in 10", sum(right) >= RIGHT_BOUNDS * len(right)) and all(met)
