"""`headroom bench` hpcg and spmv, each in turns with its peer.

HEADROOM_PEERS holds `xhpcg`: the reference HPCG, built with Open MPI, without OpenMP, and with
-O3 -march=native. The peer of spmv is its own row "plain loop".
"""

import functools
import json
import re

from peers import AS_ROOT, ISAS, Figures, Way, bench, middle, output_of, peer_path, ratio, turns
from runner import Check, Runner
from verdict import judge

SIZE = 104
LEAST_GAINS = {"27-point": 1.2, "banded": 1.0, "random": 1.0, "skewed": 1.0}


def gain_judge(label: str, ours: list[Figures], theirs: list[Figures], least: float) -> bool:
    a, b = (middle(rounds, "") / 1e9 for rounds in (ours, theirs))
    gains = [x[""] / y[""] for x, y in zip(ours, theirs)]
    gain = ratio(ours, theirs, "")
    figure = f"{gain:.2f}x ({min(gains):.2f} to {max(gains):.2f}): {a:.1f} GFLOP/s to {b:.1f}"
    return judge(label, figure, f"{least}x or more", gain >= least)


def hpcg(runner: Runner, pairs: int, length: float) -> bool:
    """One rank a core, and one timed set each, which the reference takes seconds for."""
    launcher = ["mpirun.openmpi", "--wdir", runner.folder]
    reference = peer_path("xhpcg")
    (runner.folder / "hpcg.dat").write_text(f"\n\n{SIZE} {SIZE} {SIZE}\n0\n")

    def theirs() -> Figures:
        output_of([*launcher, reference], **AS_ROOT)
        (report,) = runner.folder.glob("HPCG-Benchmark*.txt")
        (rating,) = re.findall(r"VALID with a GFLOP/s rating of=(\S+)", report.read_text())
        report.unlink()
        return {"": 1e9 * float(rating)}

    def ours(options: list[str]) -> Figures:
        command = [*launcher, runner.headroom, "bench", "hpcg", "--json", *options]
        return {"": json.loads(output_of(command, **AS_ROOT))["flops_per_s"]}

    ways: list[Way] = [functools.partial(ours, options) for options in ISAS.values()]
    peer, *rates = turns([theirs, *ways], pairs)
    return all([gain_judge(f"hpcg{isa}", own, peer, 2) for isa, own in zip(ISAS, rates)])


def spmv(runner: Runner, pairs: int, length: float) -> bool:
    met = []
    for pattern, least in LEAST_GAINS.items():
        for isa, options in ISAS.items():
            words = ["spmv", "--pattern", pattern, "-n", "1M", "--seconds", 0.5 * length, *options]
            runs = [bench(runner, *words)["results"] for _ in range(pairs)]
            plain, _, sliced = ([{"": row["flops_per_s"]} for row in way] for way in zip(*runs))
            met.append(gain_judge(f"spmv {pattern}{isa}", sliced, plain, least))
    return all(met)


CHECKS: dict[str, Check] = {"hpcg": hpcg, "spmv": spmv}
