"""`headroom map` on random graphs. `python3 evaluation/mapping.py TASKS MACHINES SEED` prints one."""

import json
import math
import random
import statistics
import sys
from collections.abc import Iterator
from typing import Any

from runner import Runner
from verdict import judge

SEEDS = 100


def predecessors(draw: random.Random, task: int, chance: float) -> Iterator[int]:
    """Each earlier task with that chance, found by skipping."""
    other = -1
    while (other := other + 1 + int(math.log1p(-draw.random()) / math.log1p(-chance))) < task:
        yield other


def graph_text(tasks: int, machines: int, seed: int) -> str:
    """Times are uniform from 1 to 9 s, and transfers from 0 to 4 s. Two tasks have an edge with
    chance 0.3 or, above 20 tasks, with the chance that gives three predecessors on average."""
    draw = random.Random(seed)
    names = [f"m{machine}" for machine in range(machines)]
    chance = 0.3 if tasks <= 20 else 6 / (tasks - 1)
    rows = []
    for task in range(tasks):
        times = {name: draw.uniform(1, 9) for name in names}
        after = {f"t{other}": draw.uniform(0, 4e9) for other in predecessors(draw, task, chance)}
        rows.append(json.dumps({"name": f"t{task}", "time_s": times, "after": after}))
    head = f'"machines": {json.dumps(names)}, "links": [{{"bytes_per_s": 1e9}}]'
    return "{" + head + ', "tasks": [\n' + ",\n".join(rows) + "]}\n"


def answers(runner: Runner, tasks: int, machines: int, seeds: float, *options: str) -> list[Any]:
    """For seeds from 1 up. Each has the whole command's time as `wall_s`."""
    found = []
    for seed in range(1, math.ceil(seeds) + 1):
        (runner.folder / "tasks.json").write_text(graph_text(tasks, machines, seed))
        wall_s = runner.native([str(runner.headroom), "map", "--json", "tasks.json", *options])
        found.append(json.loads(runner.log.read_text()) | {"wall_s": wall_s})
    return found


def proofs(found: list[Any]) -> str:
    return f"{sum(each['optimal'] for each in found)} of {len(found)} proved"


def exact(runner: Runner, pairs: int, length: float) -> bool:
    found = answers(runner, 20, 10, SEEDS, "--method", "exact", "--time-limit", "1")
    quick = sum(each["optimal"] and each["wall_s"] <= 1 for each in found)
    slowest_s = max(each["wall_s"] for each in found)
    figure = f"{proofs(found)}, the slowest in {1e3 * slowest_s:.0f} ms"
    return judge("map, 20 tasks on 10", figure, "most in 1 s", quick > len(found) / 2)


def reach(runner: Runner, pairs: int, length: float) -> bool:
    """Grows the graphs until branch and bound proves no more than half of them."""
    limit = f"{60 * length:g}"
    for tasks in (50, 75, 100, 125, 150, 175, 200, 250, 300):
        found = answers(runner, tasks, 10, pairs, "--method", "exact", "--time-limit", limit)
        median_s = statistics.median(each["wall_s"] for each in found)
        figure = f"{proofs(found)} in {limit} s, median {median_s:.2f} s"
        judge(f"map, {tasks} tasks on 10", figure, "", True)
        if sum(each["optimal"] for each in found) <= pairs / 2:
            break
    return True


def quality(runner: Runner, pairs: int, length: float) -> bool:
    gains = []
    for tasks in (50, 100, 200, 500, 1000):
        found = answers(runner, tasks, 10, SEEDS * length)
        own = [1 - each["makespan_s"] / each["heft_s"] for each in found]
        gap = statistics.mean(each["gap"] for each in found)
        figure = f"{statistics.mean(own):.1%} under HEFT, gap {gap:.1%}, {proofs(found)}"
        judge(f"map, {tasks} tasks on 10", figure, "never worse", min(own) >= 0)
        gains += own
    mean = statistics.mean(gains)
    figure = f"{mean:.1%} under HEFT, and {min(gains):.1%} at least"
    return judge("map, 50 to 1,000 tasks", figure, "10%", mean >= 0.1 and min(gains) >= 0)


def large(runner: Runner, pairs: int, length: float) -> bool:
    met = True
    for tasks, machines, target_s in ((512, 512, 2), (100_000, 64, 10)):
        found = answers(runner, tasks, machines, pairs)
        slowest_s = max(each["wall_s"] for each in found)
        gain = statistics.mean(1 - each["makespan_s"] / each["heft_s"] for each in found)
        gap = statistics.mean(each["gap"] for each in found)
        figure = f"{slowest_s:.2f} s at most, {gain:.1%} under HEFT, gap {gap:.1%}"
        label = f"map, {tasks:,} tasks on {machines}"
        met &= judge(label, figure, f"{target_s} s", slowest_s <= target_s)
    return met


CHECKS = {"map-exact": exact, "map-reach": reach, "map-quality": quality, "map-large": large}

if __name__ == "__main__":
    sys.stdout.write(graph_text(*map(int, sys.argv[1:])))
