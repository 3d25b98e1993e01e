"""Looks for programs that `headroom run` harms: another result, a crash, a hang or a blow-up."""

import math
import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, replace

import footprint
from harm_jobs import PACKAGES, ROOT, SUITES, TWO_LINES_OF_JAX, Job
from runner import Ratio, Runner, interleave
from verdict import judge
from workloads import INPUTS, SETTINGS, Command

SEEDS, SEEDS_FOR_ONE_UNCOUNTED = 5000, 5
FIRST_SEED = int(os.environ.get("HEADROOM_FIRST_SEED", 1))
PACKAGES_WANTED, PROCESS_LIMIT_MB = 50, 150
JAX_LIMIT = 6
THREADS, THREAD_LIMIT_KB = 300, 100
# A run hangs if it takes this many times its native time, and these seconds more.
HANG_FACTOR, HANG_MARGIN_S = 30, 10
NATIVE_LIMIT_S = 600


@dataclass(frozen=True)
class Outcome:
    status: int | None  # None if it hung
    results: list[str]
    time_s: float

    def change_from(self, native: "Outcome") -> str:
        """In a few words, or none if there is no change."""
        if self.status is None:
            return f"hangs for {self.time_s:.0f} s"
        changes = [] if self.status == native.status else [f"status {self.status}"]
        if self.results != native.results:
            known = set(native.results)
            new = [line for line in self.results if line not in known]
            changes.append(f"prints {new[0][:120]!r}" if new else "lacks output")
        return ", ".join(changes)


def _observe(runner: Runner, command: Command, result: str, limit_s: float) -> Outcome:
    printed = runner.folder / "printed.log"
    start_s = time.perf_counter()
    with printed.open("w") as output, runner.log.open("w") as errors:
        process = subprocess.Popen(
            command,
            cwd=runner.folder,
            env=os.environ | SETTINGS,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
    ending = os.pidfd_open(process.pid)  # `wait` with a time limit polls, which slows short runs
    try:
        ended = select.select([ending], [], [], limit_s)[0]
    finally:
        os.close(ending)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    status = process.returncode if ended else None
    time_s = time.perf_counter() - start_s
    return Outcome(status, re.findall(result, printed.read_text("latin-1"), re.MULTILINE), time_s)


def _native(runner: Runner, command: Command, result: str, may_fail: bool = False) -> Outcome:
    native = _observe(runner, command, result, NATIVE_LIMIT_S)
    if native.status is None or not native.results or (native.status != 0 and not may_fail):
        tail = "\n".join([*native.results[-3:], runner.log.read_text(errors="replace")[-1000:]])
        raise RuntimeError(f"{shlex.join(command)} fails natively, status {native.status}:\n{tail}")
    return native


def _profiled(
    runner: Runner, command: Command, result: str, native: Outcome, *options: str
) -> Outcome:
    shutil.rmtree(runner.recording, ignore_errors=True)
    run = [str(runner.headroom), "run", "-o", str(runner.recording), *options, "--", *command]
    return _observe(runner, run, result, HANG_FACTOR * native.time_s + HANG_MARGIN_S)


def _judge_kept(label: str, kept: int, count: int) -> bool:
    return judge(label, f"{kept} of {count} keep the native result", "all", kept == count)


def mixed(runner: Runner, pairs: int, length: float) -> bool:
    runner.native(["make", "-f", str(ROOT / "tests" / "programs" / "mixed" / "Makefile")])
    kept: dict[str, list[bool]] = {"": [], "--no-count": []}
    for index in range(math.ceil(SEEDS * length)):
        command = ["./mixed", str(FIRST_SEED + index)]
        native = _native(runner, command, ".+")
        for option in list(kept) if index % SEEDS_FOR_ONE_UNCOUNTED == 0 else [""]:
            change = _profiled(runner, command, ".+", native, *option.split()).change_from(native)
            kept[option].append(not change)
            if change:
                print(" ", *command, *option.split(), change, flush=True)
    rows = [(f"mixed programs {option}", sum(runs), len(runs)) for option, runs in kept.items()]
    return all([_judge_kept(*row) for row in rows])


def _own_folder(runner: Runner, name: str) -> Runner:
    folder = runner.folder / name
    folder.mkdir(exist_ok=True)
    return replace(runner, folder=folder)


def _suite_part_change(runner: Runner, job: Job) -> str:
    command = job.command(runner.folder)
    native = _native(runner, command, job.result, may_fail=True)
    return _profiled(runner, command, job.result, native).change_from(native)


def suites(runner: Runner, pairs: int, length: float) -> bool:
    met = []
    for suite, parts in SUITES.items():
        if runner.only and suite not in runner.only:
            continue
        names, kept = list(parts)[: math.ceil(len(parts) * length)], 0
        for name in names:
            try:
                change = _suite_part_change(_own_folder(runner, f"{suite}-{name}"), parts[name])
            except RuntimeError as error:
                change = str(error)
            kept += not change
            if change:
                print(f"  {suite} {name}: {change}", flush=True)
        met.append(_judge_kept(f"parts of {suite}'s tests", kept, len(names)))
    return all(met)


def _package(runner: Runner, name: str) -> bool:
    job = PACKAGES[name]
    command = footprint.with_sizes(job.command(runner.folder))
    native = _native(runner, command, job.result)
    before = footprint.Sizes.read(runner)
    profiled = _profiled(runner, command, job.result, native)
    target = f"same, {PROCESS_LIMIT_MB} MB"
    if change := profiled.change_from(native):
        return judge(name, change, target, False)
    after = footprint.Sizes.read(runner)
    added_mb = after.resident_mb - before.resident_mb  # with the live file's pages that are in use
    times = f"{profiled.time_s / native.time_s:.1f}x of {native.time_s:.1f} s"
    figure = f"same result, {added_mb:.0f} MB more, {after.live_mb:.0f} MB of disk, {times}"
    return judge(name, figure, target, added_mb <= PROCESS_LIMIT_MB)


def packages(runner: Runner, pairs: int, length: float) -> bool:
    met = []
    for name in PACKAGES:
        try:
            if not runner.only or name in runner.only:
                met.append(_package(_own_folder(runner, name), name))
        except (RuntimeError, OSError) as error:
            print(error, file=sys.stderr)
            met.append(judge(name, "failed to run", "", False))
    if runner.only:
        return all(met)
    figure, target = f"{sum(met)} of {len(met)}", f"all, {PACKAGES_WANTED} or more"
    return judge("packages unharmed", figure, target, all(met) and len(met) >= PACKAGES_WANTED)


def jax(runner: Runner, pairs: int, length: float) -> bool:
    command = TWO_LINES_OF_JAX.command(runner.folder)
    ways = {"native": lambda: runner.native(command), "count": lambda: runner.profiled(command)}
    times_s = interleave(ways, pairs)
    ratio = Ratio.of(times_s["count"], times_s["native"])
    return judge("two lines of JAX: time", ratio.text, f"{JAX_LIMIT}x", ratio.median <= JAX_LIMIT)


def threads(runner: Runner, pairs: int, length: float) -> bool:
    runner.native(["gcc", "-O2", "-pthread", str(INPUTS / "idle_threads.c"), "-o", "idle"])
    few, many = (footprint.added(runner, ["./idle", str(n)]) for n in (1, 1 + THREADS))
    rows = {"memory": many.resident_mb - few.resident_mb, "disk": many.live_mb - few.live_mb}
    met = []
    for name, all_mb in rows.items():
        each_kb, target = all_mb * 1e3 / THREADS, f"{THREAD_LIMIT_KB} kB"
        label = f"an idle thread: added {name}"
        met.append(judge(label, f"{each_kb:.0f} kB", target, each_kb <= THREAD_LIMIT_KB))
    return all(met)


CHECKS = {f"harm-{check.__name__}": check for check in (mixed, suites, packages, jax, threads)}
CASES = list(dict.fromkeys([*PACKAGES, *SUITES]))


def expand(names: list[str]) -> list[str]:
    """`harm` stands for them all."""
    return [each for name in names for each in (CHECKS if name == "harm" else [name])]


def debian_packages(words: list[str]) -> list[str]:
    """Those that the checks among these words need."""
    jobs = {
        "harm-packages": list(PACKAGES.values()),
        "harm-suites": [job for parts in SUITES.values() for job in parts.values()],
    }
    asked = [job for name in expand(words) for job in jobs.get(name, [])]
    return sorted({package for job in asked for package in job.debian_packages.split()})


if __name__ == "__main__":
    print(*debian_packages(sys.argv[1:]))
