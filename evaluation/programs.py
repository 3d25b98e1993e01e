"""Puts programs that Headroom was not tuned on through `headroom run`, serial and parallel."""

import functools
import re
import sys
from collections.abc import Callable

from mpi import MPIRUN
from overhead import REAL_LIMIT, judge_counted, judge_ratio
from program_inputs import PROGRAMS, Program
from runner import Ratio, Runner, interleave
from verdict import judge
from workloads import Command

# Threads add their parts up in an order that varies, and iterations carry the difference on.
THREADS_TOLERANCE = 1e-5


def _in_form(program: Program, form: str, command: Command) -> Command:
    if form == "ranks":
        return [*MPIRUN, *command, *program.ranks_options.split()]
    if form == "threads":
        return ["env", f"{program.threads_variable}=2", *command, *program.threads_options.split()]
    return command


def _judge_results(label: str, results: list[list[float]], tolerance: float) -> bool:
    first = results[0]
    same = bool(first) and all(
        len(other) == len(first)
        and all(abs(a - b) <= tolerance * abs(a) for a, b in zip(first, other))
        for other in results
    )
    figure = f"{len(first)} figures in {len(results)} runs {'agree' if same else 'differ'}"
    return judge(f"{label}: result", figure, f"to {tolerance}" if tolerance else "equal", same)


def _measure(name: str, form: str, runner: Runner, pairs: int, length: float) -> bool:
    program, label = PROGRAMS[name], f"{name}, {form}"
    command = _in_form(program, form, program.set_up(runner.folder, length))
    results = []

    def run(way: Callable[[Command], float]) -> float:
        time_s = way(command)
        text = (runner.folder / program.result_file).read_text(errors="replace")
        results.append([float(figure) for figure in re.findall(program.result, text)])
        return time_s

    ways = {"native": lambda: run(runner.native), "count": lambda: run(runner.profiled)}
    times_s = interleave(ways, pairs)
    report = runner.report()
    exact = form == "serial" or (form == "ranks" and not program.shares_work_freely)
    met = [
        _judge_results(label, results, 0 if exact else THREADS_TOLERANCE),
        judge_ratio(f"{label}: time", Ratio.of(times_s["count"], times_s["native"]), REAL_LIMIT),
        judge_counted(label, [report["counted_fraction"] or 0]),
    ]
    print(" ", report["verdict"], *(f"[{action['rule']}]" for action in report["advice"]))
    return all(met)


CHECKS = {
    name if form == "serial" else f"{name}-{form}": functools.partial(_measure, name, form)
    for name, program in PROGRAMS.items()
    for form in program.forms.split()
}


def expand(names: list[str]) -> list[str]:
    """`programs` stands for them all."""
    return [each for name in names for each in (CHECKS if name == "programs" else [name])]


def packages(words: list[str]) -> list[str]:
    """Those that the checks among these words need."""
    asked = {name.split("-")[0] for name in expand(words) if name in CHECKS}
    return [package for name in sorted(asked) for package in PROGRAMS[name].packages.split()]


if __name__ == "__main__":
    print(*packages(sys.argv[1:]))
