"""Loops against their roofs, and whether ten runs find the same bounds."""

import json
import math
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import harm_jobs
import program_inputs
from runner import Check, Runner
from verdict import judge
from workloads import INPUTS, WORKLOADS

LOOPS = ("read", "write", "copy", "triad")
LEAST_SHARE, MOST_SHARE = 0.85, 1.05
RUNS, HOT_SHARE, AGREEING = 10, 0.05, 0.95
PROGRAMS = ("lammps-lj", "lammps-tersoff", "gromacs", "hpcc", "espresso", "calculix")
# With those and the twelve of `./dev bench programs`, these make twenty programs.
MORE_PROGRAMS = ("hmmer", "mafft", "minimap2")


def vector_flags(machine: Any) -> list[list[str]]:
    """Like the machine's own kernels, the loops try half of the widest vectors too."""
    has_avx512 = any(peak["isa"] == "avx512" for peak in machine["peaks"])
    return [[], ["-mno-avx512f"]] if has_avx512 else [[]]


def limit_share(runner: Runner, program: str, name: str, size_bytes: int, time_s: float) -> float:
    """Of the busiest roof: a loop that writes to L2 may be held back by L1's stores."""
    runner.profiled([program, name, str(size_bytes), str(time_s)])
    function = next(f for f in runner.report()["functions"] if f["name"] == f"{name}_loop")
    return function["uncapped_fraction"] or math.nan


def limits(runner: Runner, pairs: int, length: float) -> bool:
    machine = json.loads(subprocess.check_output([runner.headroom, "machine", "--json"]))
    programs = []
    for flags in vector_flags(machine):
        programs.append(f"./level_limits{len(programs)}")
        source = str(INPUTS / "level_limits.c")
        runner.native(["gcc", "-O2", "-g", "-march=native", *flags, source, "-o", programs[-1]])
    met = []
    for row in machine["bandwidths"]:
        if row["kernel"] != "load" or row["threads"] != 1:
            continue
        shares = {}
        for name in LOOPS:
            size_bytes = row["working_set_bytes"]
            tried = [limit_share(runner, p, name, size_bytes, length) for p in programs]
            shares[name] = math.nan if any(map(math.isnan, tried)) else max(tried)
        figure = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
        inside = all(LEAST_SHARE <= share <= MOST_SHARE for share in shares.values())
        met.append(judge(f"loops at the limit of {row['level']}", figure, "85 to 105%", inside))
    return all(met)


def loops_of(report: Any) -> Iterator[tuple[tuple[str, str], float, Any]]:
    """Each loop's place, its own share of the user time, and its entry."""
    for function in report["functions"]:
        for loop in function["loops"]:
            share = loop["own_time_s"] / report["time"]["program_s"]
            yield (function["module"], loop["address"]), share, loop


def conclusions(reports: list[Any]) -> list[Counter[str]]:
    """For each loop that is hot on average, how often it got each word in the table."""
    shares: dict[tuple[str, str], float] = defaultdict(float)
    words: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for report in reports:
        for place, share, loop in loops_of(report):
            shares[place] += share / len(reports)
            words[place][loop["reason"] or loop["bound"] or "-"] += 1
    return [words[place] for place, share in shares.items() if share >= HOT_SHARE]


def bounds(runner: Runner, pairs: int, length: float) -> bool:
    hot = []
    for name in PROGRAMS:
        command = WORKLOADS[name].set_up(runner.folder, 0.3 * length)
        reports = []
        for _ in range(RUNS):
            runner.profiled(command)
            reports.append(runner.report())
        hot += conclusions(reports)
    same = sum(len(words) == 1 for words in hot)
    stable = same >= AGREEING * len(hot)
    return judge("same bound in ten runs", f"{same} of {len(hot)}", "95%", stable)


def outside_reports(runner: Runner, length: float) -> Iterator[tuple[str, Any]]:
    for name in (*PROGRAMS, *program_inputs.PROGRAMS, *MORE_PROGRAMS):
        own = replace(runner, folder=runner.folder / name)
        own.folder.mkdir(exist_ok=True)
        if name in PROGRAMS:
            own.profiled(WORKLOADS[name].set_up(own.folder, 0.5 * length))
        elif name in MORE_PROGRAMS:
            own.profiled(harm_jobs.PACKAGES[name].command(own.folder))
        else:
            own.profiled(program_inputs.PROGRAMS[name].set_up(own.folder, length))
        yield name, own.report()


def outside(runner: Runner, pairs: int, length: float) -> bool:
    """Takes the share before it is held to 100%, of each loop with 1% of the time or more."""
    shares = []
    for name, report in outside_reports(runner, length):
        for (module, address), time_share, loop in loops_of(report):
            if time_share >= 0.01 and loop["uncapped_fraction"] is not None:
                shares.append(loop["uncapped_fraction"])
                if shares[-1] > MOST_SHARE:
                    print(f"  {name}: {module} at {address}: {shares[-1]:.0%}", flush=True)
    over = sum(share > MOST_SHARE for share in shares)
    figure = f"{over} of {len(shares)}; the highest is at {max(shares):.0%}"
    return judge("hot loops over 105% of a roof", figure, "none", over == 0)


CHECKS: dict[str, Check] = {"roofs": limits, "bounds": bounds, "roofs-outside": outside}

if __name__ == "__main__" and "roofs-outside" in sys.argv:
    print(*(program.packages for program in program_inputs.PROGRAMS.values()))
    print(*(harm_jobs.PACKAGES[name].debian_packages for name in MORE_PROGRAMS))
