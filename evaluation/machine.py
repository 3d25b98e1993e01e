"""`headroom machine` against its targets: its time from cold, and its roofs beside likwid-bench's.

Each of likwid-bench's kernels for a roof is tried once. The best then takes turns with Headroom.
"""

import json
import re
import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from peers import output_of
from verdict import judge

PAIRS = 7
COLD_LIMIT_S = 5.0
LEAST_RATIO = 0.98
LIKWID_RUN_S = 0.1

Machine = dict[str, Any]

# likwid-bench counts what instructions load and store. Below L1 these factors add the
# write-allocates, as Headroom does.
STREAMS = {"load{}": 1, "store{}": 2, "copy{}": 3 / 2, "update{}": 1, "daxpy{}_fma": 1}
STREAMS |= {"stream{}_fma": 4 / 3, "triad{}_fma": 5 / 4}
STREAMING = {"copy_mem{}": 1, "stream_mem{}": 1}


@dataclass(frozen=True)
class Roof:
    name: str  # a precision or a level
    threads: int

    @property
    def is_peak(self) -> bool:
        return self.name in ("f64", "f32")

    def rate(self, machine: Machine) -> float:
        if self.is_peak:
            key = (self.name, "fma", self.threads)
            peaks = machine["peaks"]
            rows = [p for p in peaks if (p["precision"], p["kernel"], p["threads"]) == key]
            return max((row["flops_per_s"] for row in rows), default=0)
        return max((row["bytes_per_s"] for row in self.rows(machine)), default=0)

    def rows(self, machine: Machine) -> list[dict[str, Any]]:
        rows = machine["bandwidths"]
        return [row for row in rows if (row["level"], row["threads"]) == (self.name, self.threads)]

    def likwid_bytes(self, machine: Machine) -> int:
        """Headroom's size, but most of L1, where likwid-bench does best, and 1 GiB of memory."""
        if self.is_peak or self.name == "l1":
            cores = min(self.threads, machine["cores"])
            return machine["caches"][0]["effective_bytes"] * 3 // 4 * cores
        size = max(row["working_set_bytes"] for row in self.rows(machine))
        return max(size, 1 << 30) if self.name == "memory" else size

    def likwid_kernels(self, machine: Machine) -> dict[str, float]:
        isa = "_avx512" if any(p["isa"] == "avx512" for p in machine["peaks"]) else "_avx"
        if self.is_peak:
            stem = "peakflops" + ("_sp" if self.name == "f32" else "") + isa
            return {stem: 1, stem + "_fma": 1}
        kernels = STREAMS | (STREAMING if self.name == "memory" else {})
        return {k.format(isa): 1 if self.name == "l1" else factor for k, factor in kernels.items()}


def roofs_of(machine: Machine) -> list[Roof]:
    names = ("f64", "f32", "l1", "l2", "l3", "memory")
    roofs = [Roof(name, threads) for threads in sorted({1, machine["threads"]}) for name in names]
    return [roof for roof in roofs if roof.rate(machine)]


def measure_cold(headroom: Path) -> tuple[Machine, float]:
    with tempfile.TemporaryDirectory() as cache:
        start = time.monotonic()
        output = output_of([headroom, "machine", "--json"], XDG_CACHE_HOME=cache)
        return json.loads(output), time.monotonic() - start


def likwid_rate(roof: Roof, kernel: str, machine: Machine) -> float:
    size = roof.likwid_bytes(machine)
    passes = max(4, int(LIKWID_RUN_S * roof.rate(machine) / size / (4 if roof.is_peak else 1)))
    group = f"N:{size // 1000}kB:{roof.threads}"
    command = ["likwid-bench", "-t", kernel, "-w", group, "-i", str(passes)]
    output = output_of(command)
    unit = "MFlops/s" if roof.is_peak else "MByte/s"
    (figure,) = re.findall(rf"^{unit}:\s*(\S+)", output, re.MULTILINE)
    return float(figure) * 1e6 * roof.likwid_kernels(machine)[kernel]


def best_kernel(roof: Roof, machine: Machine) -> str:
    return max(roof.likwid_kernels(machine), key=lambda kernel: likwid_rate(roof, kernel, machine))


def judge_roof(roof: Roof, kernel: str, ours: list[float], theirs: list[float]) -> bool:
    ratio = statistics.median(a / b for a, b in zip(ours, theirs))
    unit = "GFLOP/s" if roof.is_peak else "GB/s"
    a, b = (statistics.median(rates) / 1e9 for rates in (ours, theirs))
    figure = f"{ratio:.2f}x: {a:.0f} {unit} to {b:.0f} ({kernel})"
    label = f"{roof.name}, {roof.threads} thread{'s' * (roof.threads > 1)}"
    return judge(label, figure, f"{LEAST_RATIO}x or more", ratio >= LEAST_RATIO)


def main(headroom: Path) -> bool:
    """Prints each target beside its figure, and returns whether all are met."""
    if not shutil.which("likwid-bench"):
        print("likwid-bench is missing; install the package likwid")
        return False
    first, _ = measure_cold(headroom)
    kernels = {roof: best_kernel(roof, first) for roof in roofs_of(first)}
    runs, peers = [], []
    for _ in range(PAIRS):
        runs.append(measure_cold(headroom))
        peers.append({roof: likwid_rate(roof, kernel, first) for roof, kernel in kernels.items()})
    times = [time_s for _, time_s in runs]
    figure = f"{statistics.median(times):.2f} s, at worst {max(times):.2f} s"
    met = [judge("from cold", figure, f"{COLD_LIMIT_S:.0f} s or less", max(times) <= COLD_LIMIT_S)]
    for roof, kernel in kernels.items():
        ours = [roof.rate(machine) for machine, _ in runs]
        met.append(judge_roof(roof, kernel, ours, [peer[roof] for peer in peers]))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
