"""`headroom estimate` against counted FLOPs, measured times, and the time to compile."""

import json
import os
import random
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from runner import Ratio, Runner, interleave
from verdict import judge

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
import random_programs  # noqa: E402

PROGRAMS = Path(__file__).resolve().parents[1] / "tests" / "programs" / "estimate"
SOURCES = {"gcc": PROGRAMS / "known_bounds.c", "gfortran": PROGRAMS / "known_bounds.F90"}
HELPERS = {"main", "known_bounds", "now_s"}
FLOPS_TOLERANCE = 0.01
TIME_FACTOR, TIMES_NEEDED = 2, 16
COMPILE_FACTOR, TREE_LINES = 1.5, 100_000
RANDOM_PROGRAMS, BATCH = 10_000, 100


def _kernels(runner: Runner, source: Path) -> dict[str, Any]:
    command = [str(runner.headroom), "estimate", "--json", str(source)]
    routines = json.loads(subprocess.check_output(command))["routines"]
    return {routine["name"]: routine for routine in routines if routine["name"] not in HELPERS}


def _build(runner: Runner, compiler: str, *flags: str) -> list[str]:
    options = ["-g", "-fno-inline", "-fno-ipa-cp", "-ffree-line-length-none", *flags]
    options = options if compiler == "gfortran" else ["-g", "-fno-ipa-cp", *flags]
    runner.native([compiler, *options, str(SOURCES[compiler]), "-o", "kernels", "-lm"])
    return ["./kernels"]


def flops(runner: Runner, pairs: int, length: float) -> bool:
    errors = {}
    for compiler, source in SOURCES.items():
        runner.profiled(_build(runner, compiler, "-O0"))
        functions = runner.report()["functions"]
        counted = {function["name"].split("::")[-1]: function["flops"] for function in functions}
        for name, kernel in _kernels(runner, source).items():
            errors[name] = kernel["calls"] * kernel["flops"] / counted[name] - 1
    worst = max(errors, key=lambda name: abs(errors[name]))
    figure = f"{errors[worst]:+.3%} at worst ({worst}), of {len(errors)} kernels"
    met = abs(errors[worst]) <= FLOPS_TOLERANCE
    return judge("estimated FLOPs over counted", figure, f"within {FLOPS_TOLERANCE:.0%}", met)


def exactness(runner: Runner, pairs: int, length: float) -> bool:
    each = max(round(RANDOM_PROGRAMS * length / len(random_programs.SPELLINGS)), BATCH)
    outcomes = [(language, outcome)
                for language in random_programs.SPELLINGS for first in range(0, each, BATCH)
                for outcome in random_programs.compare(runner.headroom, language, range(first, first + BATCH), runner.folder)]
    wrong = [f"{language} {outcome.seed}" for language, outcome in outcomes if outcome.is_wrong]
    if wrong:
        print("  seeds: " + ", ".join(wrong))
    unguessed = sum(not outcome.guesses for _, outcome in outcomes) / len(outcomes)
    figure = f"{len(wrong)} of {len(outcomes):,}; {unguessed:.1%} list no guess"
    return judge("wrong counts with no guess", figure, "none", not wrong)


def times(runner: Runner, pairs: int, length: float) -> bool:
    ratios = {}
    for compiler, source in SOURCES.items():
        command = _build(runner, compiler, "-O2", f"-DREPEATS={pairs}")
        output = subprocess.check_output(command, cwd=runner.folder, text=True)
        lines = [line.split() for line in output.splitlines()]
        for name, kernel in _kernels(runner, source).items():
            measured_s = statistics.median(float(time) for word, time in lines if word == name)
            ratios[name] = kernel["times_s"][0] / measured_s
    print("  " + ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items()))
    near = sum(1 / TIME_FACTOR <= ratio <= TIME_FACTOR for ratio in ratios.values())
    figure = f"{near} of {len(ratios)}; {min(ratios.values()):.2f}x to {max(ratios.values()):.2f}x"
    return judge("estimated time within 2x", figure, f"{TIMES_NEEDED} of 20", near >= TIMES_NEEDED)


def _routine(chance: random.Random, name: str, callees: list[str]) -> list[str]:
    """Nests, array syntax, branches and calls, with no comment to pad them."""
    lines = [f"subroutine {name}(n, a, b, x)", "integer :: n, i, j", "real(8) :: a(n, n), b(n, n), x(n)"]
    for _ in range(chance.randint(3, 8)):
        first, weight = chance.choice(["2", "2", "j"]), f"{chance.random():.3f}d0"
        body = chance.choice([
            [f"a(i, j) = {weight} * (b(i - 1, j) + b(i + 1, j)) - b(i, j - 1)"],
            [f"if (b(i, j) > {weight}) then", "x(i) = x(i) + sqrt(b(i, j))", "end if"],
            ["b(i, j) = a(i, j) / x(j)", f"a(i, j) = max(a(i, j), {weight})"],
        ])
        lines += ["do j = 2, n - 1", f"do i = {first}, n - 1", *body, "end do", "end do"]
        lines += [f"x = x + {weight} * a(:, 1)"] * (chance.random() < 0.3)
    lines += [f"call {callee}(n - 1, b, a, x)" for callee in chance.sample(callees, min(2, len(callees)))]
    return [*lines, "end subroutine"]


def _tree(folder: Path, line_count: int) -> list[str]:
    """Writes modules that each use an earlier one, and returns their files in that order."""
    chance = random.Random(1)
    files: list[str] = []
    while line_count > 0:
        own = len(files)
        used = chance.randrange(own) if own else None
        lines = [f"module m{own}", *([f"use m{used}"] if own else []), "implicit none", "private"]
        names = [f"s{own}_{i}" for i in range(25)]
        lines += [*(f"public :: {name}" for name in names), "contains"]
        for name in names:
            lines += _routine(chance, name, [f"s{used}_{i}" for i in range(25)] if own else [])
        files.append(f"m{own}.f90")
        (folder / files[-1]).write_text("\n".join([*lines, "end module\n"]))
        line_count -= len(lines)
    return files


def speed(runner: Runner, pairs: int, length: float) -> bool:
    """Both on one core, so that compiling several files at once gains nothing."""
    files = _tree(runner.folder, round(TREE_LINES * length))
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    estimate = [*pinned, str(runner.headroom), "estimate", "--json", "--set", "n=1000", *files[::-1]]
    runner.native([*pinned, str(runner.headroom), "machine"])
    ways = {
        "compile": lambda: runner.native([*pinned, "gfortran", "-O0", "-c", *files]),
        "estimate": lambda: runner.native(estimate),
    }
    times_s = interleave(ways, pairs)
    ratio = Ratio.of(times_s["estimate"], times_s["compile"])
    label = f"{round(TREE_LINES * length):,} lines over -O0"
    return judge(label, ratio.text, f"at most {COMPILE_FACTOR}x", ratio.median <= COMPILE_FACTOR)


CHECKS = {"estimate-flops": flops, "estimate-random": exactness, "estimate-times": times, "estimate-speed": speed}
