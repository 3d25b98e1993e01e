"""`headroom bench` jacobi beside the memory roof, and threads against ranks on the workloads."""

import collections
import functools
import json
import os
import statistics

from peers import AS_ROOT, ISAS, Figures, Way, bench, output_of, ratio, turns
from runner import Check, Runner
from verdict import judge

JACOBI_SIZE = 8000
LEAST_ROOF_FRACTION = 0.9

# A problem, and the transport of Open MPI's messages.
CASES = {
    "jacobi": ("jacobi -n 4096", "vader"),
    "jacobi, small": ("jacobi -n 256", "vader"),
    "jacobi, unbalanced": ("jacobi -n 4096 --unbalanced", "vader"),
    "multizone, 4x4 even": ("multizone", "vader"),
    "multizone, 4x4 uneven": ("multizone --uneven", "vader"),
    "multizone, 2x2 uneven": ("multizone --uneven --zones 2x2", "vader"),
    "multigrid": ("multigrid", "vader"),
    "multigrid, TCP": ("multigrid", "tcp"),
    "ocean": ("ocean", "vader"),
}


def jacobi(runner: Runner, pairs: int, length: float) -> bool:
    """On one thread and on all. Each round measures the roof anew, since bandwidth drifts."""
    threads = ",".join(map(str, sorted({1, len(os.sched_getaffinity(0))})))
    words = ["jacobi", "-n", JACOBI_SIZE, "-t", threads, "--seconds", 0.5 * length]
    rows = collections.defaultdict(list)
    for turn in range(pairs):
        cache = str(runner.folder / f"cache{turn}")
        for isa, options in ISAS.items():
            for row in bench(runner, *words, *options, XDG_CACHE_HOME=cache)["results"]:
                rows[f"jacobi, threads: {row['threads']}{isa}"].append(row)
    met = []
    for label, own in rows.items():
        fractions = [row["roof_fraction"] for row in own]
        fraction = statistics.median(fractions)
        rate = statistics.median(row["bytes_per_s"] for row in own)
        figure = f"{fraction:.0%} ({min(fractions):.0%} to {max(fractions):.0%}) "
        figure += f"of the {own[0]['roof']} roof: {rate / 1e9:.1f} GB/s"
        target = f"{LEAST_ROOF_FRACTION:.0%} or more"
        met.append(judge(label, figure, target, fraction >= LEAST_ROOF_FRACTION))
    return all(met)


def hybrid(runner: Runner, pairs: int, length: float) -> bool:
    """One rank of two threads against two ranks of one. It has no target."""

    def step(problem: str, transport: str, ranks: int) -> Figures:
        command = ["mpirun.openmpi", "-n", ranks, "--bind-to", "none", "--mca", "pml", "ob1"]
        command += ["--mca", "btl", f"self,{transport}", "--mca", "btl_tcp_if_include", "lo"]
        command += [runner.headroom, "bench", *problem.split(), "-t", 2 // ranks, "--json"]
        return {"": json.loads(output_of([*command, "--seconds", length], **AS_ROOT))["step_s"]}

    for label, case in CASES.items():
        ways: list[Way] = [functools.partial(step, *case, ranks) for ranks in (1, 2)]
        threads, ranks = turns(ways, pairs)
        ratios = [a[""] / b[""] for a, b in zip(threads, ranks)]
        figure = f"threads take {ratio(threads, ranks, ''):.2f}x the time of ranks"
        judge(label, f"{figure} ({min(ratios):.2f} to {max(ratios):.2f})", "", True)
    return True


CHECKS: dict[str, Check] = {"jacobi": jacobi, "hybrid": hybrid}
