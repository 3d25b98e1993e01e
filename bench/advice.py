"""The advice on each pair of examples/advice, against what the fix really gains."""

import re
import subprocess
from pathlib import Path

from runner import Runner, interleave
from verdict import judge
from workloads import Command

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "advice"


def build(source: Path, version: str, folder: Path) -> Command:
    """Builds `before` or `after` as the first comment says, and returns the command to run it."""
    match = re.search(rf"\b{version}: (.*?)(?:after:|\*/)", source.read_text(), re.DOTALL)
    if not match:
        raise RuntimeError(f"{source} has no line '{version}: FLAGS'")
    words = [word for word in match[1].split() if word != "*"]
    program = folder / f"{source.stem}-{version}"
    flags = [word for word in words if word.startswith("-")]
    subprocess.run(["gcc", "-g", source, *flags, "-o", program], check=True)
    settings = [word for word in words if word not in flags]
    return ["env", "-u", "OMP_NUM_THREADS", *settings, str(program)]


def pair_judge(runner: Runner, source: Path, rounds: int, length: float) -> bool:
    """The gain is between the fastest runs, which other work on the machine disturbs least."""
    before, after = ([*build(source, v, runner.folder), str(length)] for v in ("before", "after"))
    runner.profiled(before)
    actions = runner.report()["advice"]
    if not actions or actions[0]["rule"] != source.stem:
        found = ", ".join(action["rule"] for action in actions) or "none"
        return judge(f"advice {source.stem}", f"actions: {found}", "this one first", False)
    ways = {"before": lambda: runner.native(before), "after": lambda: runner.native(after)}
    best_s = {way: min(times_s) for way, times_s in interleave(ways, rounds).items()}
    gain_s, stated_s = best_s["before"] - best_s["after"], actions[0]["saving_s"]
    figure = (
        f"{gain_s / stated_s:.2f}: gains {gain_s:.3f} s of {best_s['before']:.3f}, "
        f"up to {stated_s:.3f}"
    )
    return judge(f"advice {source.stem}", figure, "0.33 to 1", stated_s / 3 <= gain_s <= stated_s)


def main(runner: Runner, rounds: int, length: float, rules: str = "*") -> bool:
    sources = sorted(EXAMPLES.glob(f"{rules}.c"))
    return all([pair_judge(runner, source, rounds, 2 * length) for source in sources])
