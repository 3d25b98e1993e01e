"""Counted FLOPs against hand counts, on the programs that the tests use."""

import sys
import unittest
from pathlib import Path

from runner import Runner
from verdict import judge

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
import hand_counts

TOLERANCE = 0.005


def _error(runner: Runner, command: list[object], expected: int) -> float:
    runner.profiled([str(word) for word in command])
    return float(runner.report()["flops"] or 0) / expected - 1


def _judge(label: str, error: float, note: str = "") -> bool:
    return judge(label, f"{error:+.4%}{note}", f"within {TOLERANCE:.1%}", abs(error) <= TOLERANCE)


def flops(runner: Runner, pairs: int, length: float) -> bool:
    errors = {}
    for name, variant in hand_counts.VARIANTS.items():
        try:
            errors[name] = _error(runner, variant.command(), hand_counts.FLOPS)
        except unittest.SkipTest as reason:
            print(f"{name} is left out: {reason}", file=sys.stderr)
    worst = max(errors, key=lambda name: abs(errors[name]))
    note = f" at worst ({worst}), of {len(errors)} builds"
    loops_met = _judge("FLOPs in C, C++ and Fortran", errors[worst], note)
    dgemm_error = _error(runner, hand_counts.dgemm_command(), hand_counts.DGEMM_FLOPS)
    return _judge("FLOPs of dgemm against 2n^3", dgemm_error) and loops_met
