"""Headroom's time for each hot function, against `perf record` on a native run."""

import re
import statistics
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from runner import Runner
from verdict import judge
from workloads import Command

HOT_SHARE = 0.10
TOLERANCE = 0.10

Times = Counter[str]  # nanoseconds of each function


def plain_name(name: str) -> str:
    """What both tools' spellings share: no parameters, clone suffix or Fortran decoration."""
    name = name.replace("(anonymous namespace)", "")
    name = re.split(r"[(<.@]", name)[0].split(" ")[-1]
    return name.replace("_MOD_", "::").strip("_")


def times_by_headroom(report: Any) -> Times:
    times: Times = Counter()
    for function in report["functions"]:
        times[plain_name(function["name"] or "")] += round(function["time_s"] * 1e9)
    return times


def times_by_perf(runner: Runner, command: Command) -> Times:
    """In user mode. Code that perf cannot name is summed under the empty name."""
    data = str(runner.folder / "perf.data")
    runner.native(["perf", "record", "-qN", "-e", "cpu-clock:u", "-F", "999", "-o", data, *command])
    listing = subprocess.check_output(
        ["perf", "report", "-i", data, "--stdio", "-q", "-s", "sym", "-F", "period,sym"], text=True
    )
    Path(data).unlink()
    times: Times = Counter()
    for period_ns, name in re.findall(r"^\s*(\d+)\s+\[\.\] (.*?)\s*$", listing, re.MULTILINE):
        times["" if re.fullmatch(r"(0x)?[0-9a-f]{16}", name) else plain_name(name)] += int(period_ns)
    return times


def judge_times(label: str, ours: list[Times], perfs: list[Times]) -> bool:
    """Judges the hottest named function, and every other with a tenth of the time."""
    total: Times = sum(perfs, Counter())
    least_ns = HOT_SHARE * sum(total.values())
    named = [name for name, _ in total.most_common() if name]
    met = []
    for name in named[:1] + [name for name in named[1:] if total[name] >= least_ns]:
        error = statistics.median(a[name] / max(b[name], 1) for a, b in zip(ours, perfs)) - 1
        perf_s = statistics.median(times[name] for times in perfs) / 1e9
        figure = f"{error:+.1%} of {perf_s:.2f} s in {name[-36:]}"
        met.append(judge(label, figure, f"within {TOLERANCE:.0%}", abs(error) <= TOLERANCE))
    return all(met)
