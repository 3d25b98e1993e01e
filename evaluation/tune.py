"""`headroom tune` against an exhaustive search, and `tune --live` against native runs."""

import itertools
import json
import math
import shlex
import statistics
import subprocess
from collections.abc import Callable
from functools import partial

from runner import Check, Ratio, Runner, interleave
from verdict import judge
from workloads import INPUTS, Command

COMPILERS = ("gcc", "clang")
TWO_THREADS = ["env", "OMP_NUM_THREADS=2"]
WELL_TUNED = ("stream", "stencil", "brief", "levels", "even")
LIVE_S = 2
TWIN_S = 0.2  # most runs this short meet no stall of the host

# The sides of a tile, and the repeats in a run of full length.
TILES = {
    "product": ((1, 4, 16, 64), (8, 32, 128, 512), 30),
    "transpose": ((2, 8, 32, 128), (2, 8, 32, 128), 200),
}
# What `tune` offers a program with schedule(runtime) under libgomp, whose own is dynamic,1.
SCHEDULES = {
    1: ("dynamic,1", "static"),
    2: ("dynamic,1", "static", "static,8", "dynamic,16", "guided", "dynamic,256"),
}
EXHAUSTIVE_REPEATS = 3


def built(runner: Runner, name: str, compiler: str, *flags: str, suffix: str = "") -> str:
    program = runner.folder / f"{name}-{compiler}{suffix}"
    command = [compiler, "-O3", "-g", "-fopenmp", *flags, str(INPUTS / f"{name}.c"), "-lm"]
    subprocess.run([*command, "-o", program], check=True)
    return str(program)


def live_times(runner: Runner, command: Command, rounds: int) -> dict[str, list[float]]:
    """Of whole commands, with Headroom's start and answer."""
    ways = {"native": [*TWO_THREADS, *command], "live": live(runner, command)}
    return interleave({way: partial(runner.native, words) for way, words in ways.items()}, rounds)


def live(runner: Runner, command: Command) -> Command:
    return [*TWO_THREADS, str(runner.headroom), "tune", "--live", "--", *command]


def live_gain(runner: Runner, pairs: int, length: float) -> bool:
    met = []
    for compiler in COMPILERS:
        program = built(runner, "tune_regions", compiler)
        times_s = live_times(runner, [program, "uneven", str(LIVE_S * length)], pairs)
        ratio = Ratio.of(times_s["live"], times_s["native"])
        figure = f"{1 / ratio.median:.2f}x faster: {ratio.text}"
        met.append(judge(f"tune --live, {compiler}", figure, "1.3x", ratio.median <= 1 / 1.3))
    return all(met)


def twins_ratio(runner: Runner, command: Command) -> float:
    runner.native(command)
    words = (runner.folder / "output.log").read_text().split()
    at = words.index("twins")
    return float(words[at + 1]) / float(words[at + 2])


def ratios_text(ratios: list[float]) -> str:
    """The median, and the order statistics that hold the true one with 90% confidence."""
    ratios, count = sorted(ratios), len(ratios)
    below = itertools.accumulate(math.comb(count, k) / 2**count for k in range(count))
    outside = max(0, sum(chance <= 0.05 for chance in below) - 1)
    return f"{statistics.median(ratios):.3f}x ({ratios[outside]:.3f} to {ratios[~outside]:.3f})"


def live_cost(compiler: str, runner: Runner, pairs: int, length: float) -> bool:
    """Whole runs of a team differ by far more than 2%, so tuned and native steps take turns within
    one process. The control is that process without Headroom. What a run pays once is timed apart,
    and counted as in a run of a second."""
    program = built(runner, "tune_regions", compiler, "-rdynamic")
    flags = ("-DTWIN", "-shared", "-fPIC")
    twins = [built(runner, "tune_regions", compiler, *flags, suffix=f"-{i}.so") for i in (1, 2)]
    empty_s = live_times(runner, [program, "brief", "0"], 3 * pairs)
    fixed_s = statistics.median(a - b for a, b in zip(empty_s["live"], empty_s["native"]))
    print(f"tune --live, {compiler}: {1e3 * fixed_s:.1f} ms to start and answer")
    met = []
    for case in WELL_TUNED:
        command = [program, case, str(TWIN_S * length), *twins]
        ways: dict[str, Callable[[], float]] = {
            "live": partial(twins_ratio, runner, live(runner, command)),
            "control": partial(twins_ratio, runner, [*TWO_THREADS, *command]),
        }
        ratios = interleave(ways, 2 * pairs + 1)
        figure = f"{ratios_text(ratios['live'])}; control {ratios_text(ratios['control'])}"
        close = statistics.median(ratios["live"]) + fixed_s <= 1.02
        met.append(judge(f"tune --live, {compiler} {case}", figure, "1.02x", close))
    return all(met)


def search(kernel: str, runner: Runner, pairs: int, length: float) -> bool:
    """The two winners meet in fresh runs, as the exhaustive search's own time is a lucky one."""
    program = built(runner, "tune_tiles", "gcc")
    rows, columns, repeats = TILES[kernel]
    last = str(max(1, round(repeats * length)))
    settings = [
        ["env", f"OMP_NUM_THREADS={threads}", f"OMP_SCHEDULE={schedule}"]
        + [program, kernel, *tile, last]
        for threads, schedules in SCHEDULES.items()
        for schedule in schedules
        for tile in itertools.product(map(str, rows), map(str, columns))
    ]
    ways: dict[str, Callable[[], float]] = {
        shlex.join(words): partial(runner.native, words) for words in settings
    }
    times_s = interleave(ways, EXHAUSTIVE_REPEATS)
    exhaustive_s = sum(map(sum, times_s.values()))
    best = min(times_s, key=lambda line: statistics.median(times_s[line]))

    tune = [str(runner.headroom), "tune", "--json", "--threads", "1,2", "--bind", "ranks"]
    for name, values in (("rows", rows), ("columns", columns)):
        tune += ["--param", f"{name}={','.join(map(str, values))}"]
    tune += ["--", program, kernel, "{rows}", "{columns}", last]
    search_s = runner.native([*TWO_THREADS, *tune])
    answer = json.loads(runner.log.read_text().splitlines()[-1])
    if answer["settings"] != len(settings):
        raise RuntimeError(f"tune has {answer['settings']} settings, and not {len(settings)}")

    chosen = ["env", *shlex.split(answer["command_line"])]
    fresh_s = interleave({"tune": partial(runner.native, chosen), "best": ways[best]}, 3 * pairs)
    ratio = Ratio.of(fresh_s["tune"], fresh_s["best"])
    share = search_s / exhaustive_s
    figure = f"{share:.3f} of {exhaustive_s:.0f} s ({share * EXHAUSTIVE_REPEATS:.2f} of one pass)"
    figure += f", with {answer['runs']} runs"
    close = judge(f"tune {kernel}, over the best", ratio.text, "1.03x", ratio.median <= 1.03)
    return judge(f"tune {kernel}, time", figure, "0.333", share <= 1 / 3) and close


CHECKS: dict[str, Check] = {
    **{f"tune-{kernel}": partial(search, kernel) for kernel in TILES},
    "tune-live": live_gain,
    **{f"tune-live-{compiler}": partial(live_cost, compiler) for compiler in COMPILERS},
}
