"""The time to rank a site's recordings."""

import os
import shutil
import statistics

from runner import Runner
from verdict import judge
from workloads import WORKLOADS

RECORDINGS, LIMIT_S = 1000, 5


def main(runner: Runner, pairs: int, length: float) -> bool:
    runner.profiled(WORKLOADS["lammps-lj"].set_up(runner.folder, 0.1 * length))
    site = runner.folder / "site"
    for number in range(RECORDINGS):
        shutil.copytree(runner.recording, site / f"job-{number}.headroom", copy_function=os.link)
    command = [str(runner.headroom), "report", str(site)]
    time_s = statistics.median(runner.native(command) for _ in range(pairs))
    for summary in site.glob("*/summary.json"):
        summary.unlink()
    figure = f"{time_s:.2f} s; {runner.native(command):.1f} s once if they lack summaries"
    return judge(f"{RECORDINGS} recordings ranked", figure, f"{LIMIT_S} s", time_s <= LIMIT_S)
