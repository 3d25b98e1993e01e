"""Every command and output form, on a small input, a usual one and one ten times as large.

Some dimensions only, keeping the inputs:  python3 evaluation/breadth.py FOLDER NAME...
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import breadth_inputs as inputs
import waits
from mapping import graph_text
from mpi import MPIRUN
from runner import Runner
from verdict import judge
from workloads import INPUTS, SETTINGS

ROOT = INPUTS.parents[1]
SMALL_LIMIT_S = 0.05
BENCHMARK_LIMIT_S = 0.1  # some first try each variant of their loop
# For ten times the job. Sorting it takes 12.5 times as long, and it fits in fewer caches.
GROWTH_LIMIT = 15
# Below this, one hiccup of the machine would decide the growth.
NOTICED_S = 0.1
REPEAT_WITHIN_S = 0.3

# A form's name, and the arguments of `headroom`. What it creates is named "new".
Forms = dict[str, str]
SetUp = Callable[[Runner, int], Forms]
COMMANDS = "run report compare predict scale estimate tune map machine bench".split()
BENCHMARKS = (
    "stream dot gemv linpack hpl mpi nbody hpcg spmv jacobi multizone multigrid ocean".split()
)
REPORTS = {
    "report": "report bench.headroom",
    **{
        f"report --{form}": f"report --{form} bench.headroom"
        for form in ("json", "csv", "calls", "dot", "folded")
    },
    "report --html": "report --html new bench.headroom",
    "compare": "compare bench.headroom bench.headroom",
    "compare --json": "compare --json bench.headroom bench.headroom",
    "compare --csv": "compare --csv bench.headroom bench.headroom",
    "predict": "predict --machine epyc-7763 bench.headroom",
    "predict --json": "predict --json --faster main=2 bench.headroom",
}
OTF2 = {"report --otf2": "report --otf2 new bench.headroom"}


@dataclass(frozen=True)
class Dimension:
    set_up: SetUp
    small: int
    usual: int | None
    small_limit_s: float = SMALL_LIMIT_S

    @property
    def counts(self) -> list[int]:
        return [self.small, self.usual, 10 * self.usual] if self.usual else [self.small]


def _forms(command: str, arguments: str, *options: str) -> Forms:
    """The text, the JSON and the other options' forms."""
    return {
        f"{command} {option.removesuffix(' new')}".strip(): f"{command} {option} {arguments}"
        for option in ("", "--json", *options)
    }


def _recorded(runner: Runner, *command: str) -> Forms:
    runner.profiled(list(command))
    return {"run": f"run -o new -- {shlex.join(command)}", **REPORTS}


def _program(text: Callable[[int], str]) -> SetUp:
    def set_up(runner: Runner, count: int) -> Forms:
        (runner.folder / "program.s").write_text(text(count))
        runner.native(["gcc", "-g", "program.s", "-o", "program"])
        return _recorded(runner, "./program")

    return set_up


def _crowd(kind: str) -> SetUp:
    def set_up(runner: Runner, count: int) -> Forms:
        gcc = ["gcc", "-O1", "-g", "-fopenmp", f"-I{ROOT / 'include'}", str(INPUTS / "crowd.c")]
        runner.native([*gcc, "-o", "crowd"])
        if kind == "libraries":
            runner.native([*gcc, "-shared", "-fPIC", "-o", "library"])
            for i in range(count):
                shutil.copy(runner.folder / "library", runner.folder / f"item{i}")
        return _recorded(runner, "./crowd", kind, str(count)) | (OTF2 if kind == "forks" else {})

    return set_up


def _parallel_regions(runner: Runner, count: int) -> Forms:
    (runner.folder / "program.c").write_text(inputs.parallel_regions(count))
    runner.native(["gcc", "-g", "-fopenmp", "program.c", "-o", "program"])
    return _recorded(runner, "./program") | OTF2 | _forms("tune --live", "-- ./program")


def _mpi(runner: Runner, side: int, calls: int) -> Forms:
    waits.generate(runner, calls, side)
    (runner.recording / "report.html").unlink()
    runner.native([str(runner.headroom), "report", str(runner.recording)])
    hosts = ",".join(f"node{i}:16" for i in range(side * side // 16 + 1))
    where = f"--hosts {hosts} --topology 'package:2 core:8' --rankfile new bench.headroom"
    network = "--network ethernet-10g --ranks-per-node 2 bench.headroom"
    return REPORTS | OTF2 | _forms("predict", network) | _forms("map", where)


def _mpi_crowd(kind: str) -> SetUp:
    def set_up(runner: Runner, count: int) -> Forms:
        runner.native(["mpicc.openmpi", "-g", str(INPUTS / "mpi_crowd.c"), "-o", "crowd"])
        runner.profiled([*MPIRUN, "./crowd", kind, str(count)])
        return REPORTS | OTF2

    return set_up


def _job(runner: Runner, count: int) -> Forms:
    """The ranks make no MPI call, so that many can share a core."""
    _program(inputs.functions)(runner, 1000)
    return {"run": f"run -o new -- mpiexec.mpich -n {count} ./program"}


def _runs(runner: Runner, count: int) -> Forms:
    _program(inputs.functions)(runner, 1000 if count > 2 else 20)
    for i in range(count):
        copy = shutil.copytree(runner.recording, runner.folder / "ab"[i % 2] / f"{i}.headroom")
        manifest = json.loads((copy / "manifest.json").read_text())
        manifest["start_unix_s"] += i  # the same run twice is refused
        (copy / "manifest.json").write_text(json.dumps(manifest))
    return _forms("compare", "a b", "--csv")


def _study(runner: Runner, count: int) -> Forms:
    values = ",".join(str(100 * (i + 1)) for i in range(count))
    study = f"--repeats 1 --param n={values} -- true {{n}}"
    runner.native([str(runner.headroom), "scale", "-o", "study", *study.split()])
    return _forms("scale --report=study", "", "--csv", "--html new")


def _settings(runner: Runner, count: int) -> Forms:
    values = ",".join(map(str, range(count)))
    return {
        "scale --dry-run": f"scale --dry-run --param n={values} -- true {{n}}",
        "tune": f"tune --threads 1 --pairs 2 --param n={values} -- true {{n}}",
    }


def _file(name: str, text: Callable[[int], str], forms: Forms) -> SetUp:
    def set_up(runner: Runner, count: int) -> Forms:
        (runner.folder / name).write_text(text(count))
        return forms

    return set_up


def _table(text: Callable[[int], str]) -> SetUp:
    return _file("times.csv", text, _forms("scale", "--from times.csv", "--csv", "--html new"))


def _source(text: Callable[[int], str]) -> SetUp:
    return _file("source.c", text, _forms("estimate", "source.c"))


def _tasks(name: str, text: Callable[[int], str]) -> SetUp:
    """With no time to search, what is left is reading, the first schedules, bounds and writing."""
    return _file(name, text, _forms("map", f"--time-limit 0.001 {name}", "--all", "--html new"))


def _benchmark(name: str, size: Callable[[int], int], options: str = "") -> Dimension:
    """Set-up, the shortest timing and the checks, at sizes whose work grows as the count."""

    def set_up(runner: Runner, count: int) -> Forms:
        return {f"bench {name}": f"bench {name} -t 1 --seconds 0.001 -n {size(count)} {options}"}

    return Dimension(set_up, 100, 1_000_000, BENCHMARK_LIMIT_S)


def _fixed(runner: Runner, count: int) -> Forms:
    helps = ["", *COMMANDS, *(f"bench {name}" for name in BENCHMARKS)]
    return {f"{words} --help": f"{words} --help" for words in helps} | _forms(
        "machine", "", "--html new", "--list", "--machine=epyc-9654"
    )


def _side(count: int) -> int:
    return round(count**0.5)


SPMV = {"bench spmv": "bench spmv -t 1 --seconds 0.001 --matrix a.mtx"}
NBODY = {"bench nbody": "bench nbody -t 1 --method tree --steps 1 --input a.csv --snapshot new"}
DIMENSIONS = {
    "start": Dimension(_fixed, 1, None),
    "functions": Dimension(_program(inputs.functions), 20, 10_000),
    "loops": Dimension(_program(inputs.loops), 5, 1000),
    "branches": Dimension(_program(inputs.branches), 5, 1000),
    "nests": Dimension(_program(inputs.nest), 3, 300),
    "depth": Dimension(_program(inputs.depth), 5, 100),
    "threads": Dimension(_crowd("threads"), 2, 100),
    "processes": Dimension(_crowd("processes"), 2, 50),
    "files": Dimension(_crowd("files"), 2, 1000),
    "regions": Dimension(_crowd("regions"), 2, 100),
    "libraries": Dimension(_crowd("libraries"), 2, 50),
    "forks": Dimension(_crowd("forks"), 10, 20_000),
    "omp-loops": Dimension(_parallel_regions, 2, 200),
    "ranks": Dimension(lambda runner, count: _mpi(runner, _side(count), 200 * count), 4, 400),
    "mpi-calls": Dimension(lambda runner, count: _mpi(runner, 4, count), 1000, 200_000),
    "job-ranks": Dimension(_job, 2, 10),
    "requests": Dimension(_mpi_crowd("requests"), 2, 1000),
    "communicators": Dimension(_mpi_crowd("communicators"), 2, 500),
    "runs": Dimension(_runs, 2, 10),
    "points": Dimension(_study, 4, 20),
    "settings": Dimension(_settings, 2, 100),
    "rows": Dimension(_table(lambda count: inputs.timings(1, 10, 1, count // 10)), 10, 10_000),
    "cores": Dimension(_table(lambda count: inputs.timings(1, count, 1, 3)), 6, 100),
    "sizes": Dimension(_table(lambda count: inputs.timings(1, 6, count, 3)), 4, 20),
    "series": Dimension(_table(lambda count: inputs.timings(count, 8, 1, 3)), 2, 20),
    "routines": Dimension(_source(inputs.routines), 2, 200),
    "source-loops": Dimension(_source(lambda n: inputs.source([inputs.SOURCE_LOOP * n])), 2, 100),
    "source-depth": Dimension(_source(inputs.call_chain), 2, 20),
    "source-calls": Dimension(_source(inputs.shared_routines), 2, 100),
    "tasks": Dimension(_tasks("tasks.json", inputs.tasks), 10, 5000),
    "dot-tasks": Dimension(_tasks("tasks.dot", lambda n: inputs.dot(inputs.tasks(n))), 10, 5000),
    "fan": Dimension(_tasks("tasks.json", inputs.fan), 10, 5000),
    "edges": Dimension(_tasks("tasks.json", inputs.edges), 10, 20_000),
    "machines": Dimension(_tasks("tasks.json", lambda count: graph_text(200, count, 77)), 2, 100),
    "entries": Dimension(_file("a.mtx", inputs.matrix, SPMV), 1000, 200_000),
    "bodies": Dimension(_file("a.csv", inputs.bodies, NBODY), 100, 20_000),
    "stream": _benchmark("stream", lambda count: count),
    "dot": _benchmark("dot", lambda count: count),
    "gemv": _benchmark("gemv", _side),
    "linpack": _benchmark("linpack", lambda count: round(10 * count ** (1 / 3))),
    "hpl": _benchmark("hpl", lambda count: round(10 * count ** (1 / 3))),
    "spmv": _benchmark("spmv", lambda count: count // 10 + 27),
    "hpcg": _benchmark("hpcg", lambda count: {100: 16, 10**6: 24, 10**7: 48}[count]),
    **{
        name: _benchmark(name, lambda count: max(32, _side(count) // 2), "--steps 2")
        for name in ("jacobi", "multizone", "multigrid", "ocean")
    },
}


@dataclass(frozen=True, order=True)
class Cost:
    time_s: float
    peak_mb: float


def _cost(runner: Runner, arguments: str) -> Cost:
    """Of `run`, the time is only what it adds before and after the program."""
    new, log = runner.folder / "new", runner.folder / "errors.log"
    shutil.rmtree(new, ignore_errors=True)
    new.unlink(missing_ok=True)
    command = ["time", "-f", "%M", str(runner.headroom), *shlex.split(arguments)]
    with log.open("w") as errors:
        start_s = time.perf_counter()
        status = subprocess.call(
            command,
            cwd=runner.folder,
            env=os.environ | SETTINGS,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        time_s = time.perf_counter() - start_s
    if status:
        raise RuntimeError(f"headroom {arguments[:200]} failed:\n{log.read_text()[-2000:]}")
    if arguments.startswith("run -o"):
        time_s -= json.loads((new / "manifest.json").read_text())["wall_s"]
    return Cost(time_s, int(log.read_text().split()[-1]) * 1024e-6)


def _best_cost(runner: Runner, arguments: str, repeats: int) -> Cost:
    costs = [_cost(runner, arguments)]
    while len(costs) < repeats and sum(cost.time_s for cost in costs) < REPEAT_WITHIN_S:
        costs.append(_cost(runner, arguments))
    return min(costs)


def _judge(label: str, costs: list[Cost], limit_s: float) -> bool:
    small, *larger = costs
    figure = " ".join(f"{1e3 * cost.time_s:6.0f}" for cost in costs) + " ms"
    target, met = f"{1e3 * limit_s:.0f} ms", small.time_s <= limit_s
    if larger:
        usual, large = larger
        growth, memory_growth = large.time_s / usual.time_s, large.peak_mb / usual.peak_mb
        figure += f" {growth:5.1f}x {large.peak_mb:6.0f} MB {memory_growth:4.1f}x"
        target += f", {GROWTH_LIMIT}x"
        met &= growth <= GROWTH_LIMIT or large.time_s <= NOTICED_S
        met &= memory_growth <= GROWTH_LIMIT
    return judge(label, figure, target, met)


def _measure(runner: Runner, name: str, repeats: int) -> bool:
    dimension = DIMENSIONS[name]
    costs: dict[str, list[Cost]] = {}
    for count in dimension.counts:
        own = Runner(runner.headroom, runner.folder / f"{name}-{count}")
        kept = own.folder / "forms.json"
        if not kept.exists():
            own.folder.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps(dimension.set_up(own, count)))
        for form, arguments in json.loads(kept.read_text()).items():
            costs.setdefault(form, []).append(_best_cost(own, arguments, repeats))
    print(f"{name}: {', '.join(f'{count:,}' for count in dimension.counts)}")
    limit_s = dimension.small_limit_s
    return all([_judge(f"  {form.strip()}", each, limit_s) for form, each in costs.items()])


def main(runner: Runner, pairs: int, length: float) -> bool:
    return all([_measure(runner, name, pairs) for name in DIMENSIONS])


if __name__ == "__main__":
    kept_runner = Runner(ROOT / "build" / "headroom", Path(sys.argv[1]).resolve())
    sys.exit(not all([_measure(kept_runner, name, 3) for name in sys.argv[2:] or DIMENSIONS]))
