"""The costs that do not grow with a run: start-up, memory and the recording."""

import statistics
from dataclasses import dataclass
from pathlib import Path

from runner import Runner, interleave
from verdict import judge
from workloads import INPUTS, WORKLOADS, Command

TRUE_LIMIT_MS, LAMMPS_LIMIT_MS = 30, 150
PROCESS_LIMIT_MB, THREAD_LIMIT_MB = 50, 2
THREADS = 64
LONGER, GROWTH_LIMIT = 8, 1.5


def _paired_ms(runner: Runner, command: Command, pairs: int) -> list[tuple[float, float]]:
    ways = {"native": lambda: runner.native(command), "count": lambda: runner.profiled(command)}
    times_s = interleave(ways, 3 * pairs)
    return [(a * 1e3, b * 1e3) for a, b in zip(times_s["count"], times_s["native"])]


def fixed(runner: Runner, pairs: int, length: float) -> bool:
    true_ms = statistics.median(ours for ours, _ in _paired_ms(runner, ["true"], pairs))
    lammps = _paired_ms(runner, WORKLOADS["lammps-lj"].set_up(runner.folder, 0), pairs)
    added_ms = statistics.median(ours - native for ours, native in lammps)
    rows = [
        ("run -- true", "", true_ms, TRUE_LIMIT_MS),
        ("LAMMPS with no steps", " over native", added_ms, LAMMPS_LIMIT_MS),
    ]
    return all([judge(n, f"{ms:.1f} ms{of}", f"{top} ms", ms <= top) for n, of, ms, top in rows])


def with_sizes(command: Command) -> Command:
    """A command that runs this one and leaves what `Sizes.read` reads."""
    script = (
        'env time -f %M -o sizes "$@" || exit; '
        '[ -z "$HEADROOM_LIVE" ] || du -k "$HEADROOM_LIVE"/* | sort -n | tail -1 | cut -f1 >>sizes'
    )
    return ["sh", "-c", script, "-", *command]


@dataclass(frozen=True)
class Sizes:
    """The peak resident memory of a command's largest process, and its largest live file."""

    resident_mb: float
    live_mb: float = 0

    @staticmethod
    def read(runner: Runner) -> "Sizes":
        sizes_kib = (runner.folder / "sizes").read_text().split()
        return Sizes(*(int(size_kib) * 1024 / 1e6 for size_kib in sizes_kib))

    @property
    def total_mb(self) -> float:
        """The file may be in memory whether touched or not, so its touched pages count twice and
        this is an upper bound."""
        return self.resident_mb + self.live_mb


def added(runner: Runner, command: Command) -> Sizes:
    runner.native(with_sizes(command))
    native = Sizes.read(runner)
    runner.profiled(with_sizes(command))
    profiled = Sizes.read(runner)
    return Sizes(profiled.resident_mb - native.resident_mb, profiled.live_mb)


def memory(runner: Runner, pairs: int, length: float) -> bool:
    met = []
    for name, workload in WORKLOADS.items():
        added_mb = added(runner, workload.set_up(runner.folder, length / 5)).total_mb
        label, target = f"{name}: added memory", f"{PROCESS_LIMIT_MB} MB"
        met.append(judge(label, f"{added_mb:.1f} MB", target, added_mb <= PROCESS_LIMIT_MB))
    runner.native(["gcc", "-O2", "-pthread", str(INPUTS / "threads.c"), "-o", "threads"])
    few_mb, many_mb = (added(runner, ["./threads", str(n)]).total_mb for n in (1, 1 + THREADS))
    each_mb = (many_mb - few_mb) / THREADS
    label, target = "added memory a thread", f"{THREAD_LIMIT_MB} MB"
    met.append(judge(label, f"{each_mb:.2f} MB", target, each_mb <= THREAD_LIMIT_MB))
    return all(met)


def _folder_mb(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def size(runner: Runner, pairs: int, length: float) -> bool:
    runs = []
    for factor in (1, LONGER):
        time_s = runner.profiled(WORKLOADS["lammps-lj"].set_up(runner.folder, factor * length / 2))
        runs.append((_folder_mb(runner.recording), time_s))
    figure = ", ".join(f"{size_mb:.2f} MB after {time_s:.0f} s" for size_mb, time_s in runs)
    bounded = runs[1][0] <= GROWTH_LIMIT * runs[0][0]
    return judge(f"recording of a run {LONGER}x as long", figure, f"{GROWTH_LIMIT}x or less", bounded)
