"""Runs a command natively or under Headroom, and times the ways against each other."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from workloads import SETTINGS, Command

Name = TypeVar("Name")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Runner:
    headroom: Path
    folder: Path
    only: frozenset[str] = frozenset()  # the cases to take, where a benchmark has many

    @property
    def recording(self) -> Path:
        return self.folder / "bench.headroom"

    @property
    def log(self) -> Path:
        """What the last command printed."""
        return self.folder / "output.log"

    def native(self, command: Command) -> float:
        """The whole command's wall time in seconds."""
        with self.log.open("w") as output:
            start_s = time.perf_counter()
            status = subprocess.call(
                command, cwd=self.folder, env=os.environ | SETTINGS, stdout=output, stderr=output
            )
            time_s = time.perf_counter() - start_s
        if status != 0:
            tail = self.log.read_text(errors="replace")[-2000:]
            raise RuntimeError(f"{shlex.join(command)} ended with status {status}:\n{tail}")
        return time_s

    def profiled(self, command: Command, *options: str) -> float:
        """The same through `headroom run`, with its analysis and printed answer."""
        shutil.rmtree(self.recording, ignore_errors=True)
        run = [str(self.headroom), "run", "-o", str(self.recording), *options]
        return self.native([*run, "--", *command])

    def report(self) -> Any:
        """The JSON report of the last profiled run."""
        command = [str(self.headroom), "report", "--json", str(self.recording)]
        return json.loads(subprocess.check_output(command))


# Is given the pairs and the length, and returns whether its targets are met.
Check = Callable[[Runner, int, float], bool]


def interleave(ways: dict[Name, Callable[[], Result]], rounds: int) -> dict[Name, list[Result]]:
    """Takes each way once a round, in an order that rotates so that drift favours none."""
    names = list(ways)
    results: dict[Name, list[Result]] = {name: [] for name in names}
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(ways[name]())
    return results


@dataclass(frozen=True)
class Ratio:
    """Of paired times."""

    median: float
    text: str

    @staticmethod
    def of(times_s: list[float], native_s: list[float]) -> "Ratio":
        ratios = [a / b for a, b in zip(times_s, native_s)]
        median = statistics.median(ratios)
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        return Ratio(median, f"{median:.3f}x ({spread}) of {statistics.median(native_s):.1f} s")
