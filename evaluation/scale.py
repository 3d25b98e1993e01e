"""headroom scale: the ROMS tables, hybrid against pure MPI, and extrapolation in size."""

import csv
import json
import os
import random
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from peers import AS_ROOT
from runner import Runner
from verdict import judge
from workloads import INPUTS, SETTINGS, Command, cantilever, prepare

ROOT = Path(__file__).resolve().parents[1]
MDP = str(INPUTS / "water.mdp")
FRACTIONS = (1 / 4, 3 / 8, 1 / 2, 3 / 4, 1, 4)  # of the largest size that is fitted

# Writes the inputs for these sizes, and returns the end of the command line.
SetUp = Callable[[Path, list[int]], Command]


def _scale(runner: Runner, arguments: Command, settings: dict[str, str]) -> Any:
    command = [str(runner.headroom), "scale", "--json", *arguments]
    result = subprocess.run(
        command, cwd=runner.folder, env=os.environ | settings, capture_output=True, text=True
    )
    if result.returncode != 0:
        raise RuntimeError(result.stderr)
    return json.loads(result.stdout)


def roms(runner: Runner, pairs: int, length: float) -> bool:
    met = []
    for case in ("wc13", "wc12"):
        table = ROOT / "tests" / "data" / f"roms_{case}.csv"
        times_s = [float(row["seconds"]) for row in csv.DictReader(table.open())]
        answer = _scale(runner, ["--from", str(table)], {})
        error = max(
            abs(point["speedup"] * time_s / times_s[0] - 1)
            for point, time_s in zip(answer["points"], times_s, strict=True)
        )
        met.append(judge(f"{case} speed-ups", f"off by {error:.0e}", "exact", error < 1e-10))
    fastest, model = answer["fastest"]["cores"], answer["series"][0]["model"]
    met.append(judge("wc12 fastest", f"{fastest} cores", "16", fastest == 16))
    figure = f"{model['formula']}, lowest at {model['best_cores']}"
    return judge("wc12 curve", figure, "turns up", model["best_cores"] is not None) and all(met)


def _lammps(name: str, cells: int, steps: int) -> SetUp:
    def set_up(folder: Path, sizes: list[int]) -> Command:
        text = (INPUTS / name).read_text()
        region = next(line for line in text.splitlines() if line.startswith("region"))
        box = f"region cell block 0 {{n}} 0 {cells} 0 {cells}"
        (folder / name).write_text(text.replace(region, box))
        return f"--template {name} -- lmp -in {{input}} -var steps {steps} -log none".split()

    return set_up


def _gromacs(folder: Path, sizes: list[int]) -> Command:
    for size in sizes:
        shutil.copy(INPUTS / "water.top", folder)
        box = f"-box {max(2.2, size / 10)} 2.5 2.5"
        prepare(folder, *f"gmx solvate -cs spc216 {box} -p water.top -o water.gro".split())
        prepare(folder, *f"gmx grompp -c water.gro -p water.top -o water{size}.tpr -f".split(), MDP)
    return "-- gmx mdrun -s water{n}.tpr -nsteps 300 -nt 1 -pin off -notunepme".split()


def _calculix(folder: Path, sizes: list[int]) -> Command:
    for size in sizes:
        plastic = ("*PLASTIC", "250,0", "2000,0.1")
        deck = [line for line in cantilever(size, 5) if line not in plastic]
        text = "\n".join(deck).replace("*STEP,NLGEOM", "*STEP")
        (folder / f"beam{size}.inp").write_text(text + "\n")
    return "-- ccx -i beam{n}".split()


def _numbers(*command: str) -> SetUp:
    def set_up(folder: Path, sizes: list[int]) -> Command:
        draw = random.Random(1)
        for size in sizes:
            lines = (f"{draw.random():.9f}\n" for _ in range(size))
            (folder / f"numbers{size}").write_text("".join(lines))
        return ["--env", "LC_ALL=C", "--", *command, "numbers{n}"]

    return set_up


def _growth(kernel: str) -> SetUp:
    def set_up(folder: Path, sizes: list[int]) -> Command:
        prepare(folder, "gcc", "-O3", "-g", str(INPUTS / "growth.c"), "-o", "growth", "-lm")
        return ["--", "./growth", kernel, "{n}"]

    return set_up


def _given(*command: str) -> SetUp:
    return lambda folder, sizes: ["--", *command]


PRIMES = "print(sum(all(k % d for d in range(2, int(k**0.5) + 1)) for k in range(2, {n})))"
INDEX = (
    "create table t as select value * 2654435761 % 1000003 as k from generate_series(1, {n});"
    "create index i on t(k); select count(distinct k) from t;"
)

# The largest size that is fitted, and the program.
PROGRAMS: dict[str, tuple[int, SetUp]] = {
    "lammps-lj": (24, _lammps("lj.lammps", 8, 150)),  # the box's length
    "lammps-tersoff": (16, _lammps("tersoff.lammps", 4, 150)),
    "gromacs": (96, _gromacs),  # the same, in angstroms
    "calculix": (96, _calculix),  # the beam's length
    "gzip": (400_000, _numbers("gzip", "-kf")),
    "sort": (600_000, _numbers("sort", "--parallel=1", "-n", "-o", "/dev/null")),
    "sqlite": (600_000, _given("sqlite3", ":memory:", INDEX)),
    "cpython": (160_000, _given("/usr/bin/python3", "-c", PRIMES)),
    "pairs": (3200, _growth("pairs")),
    "eliminate": (880, _growth("eliminate")),
    "stencil": (800, _growth("stencil")),
}


def extrapolate(runner: Runner, name: str, repeats: int, length: float) -> bool:
    """The size to predict is run in the same rounds as the others, and kept out of the fit."""
    largest, set_up = PROGRAMS[name]
    largest = 8 * max(1, round(largest * length / 8))
    sizes = [round(largest * fraction) for fraction in FRACTIONS]
    arguments = ["-o", name, "--repeats", str(repeats), "--param", f"n={','.join(map(str, sizes))}"]
    arguments += ["--fit-to", f"size={largest}", *set_up(runner.folder, sizes)]
    (model,) = _scale(runner, arguments, SETTINGS)["size_models"]
    at = model["predictions"][-1]
    if at["time_s"] is None or at["measured_s"] is None:
        return judge(f"{name} at 4x", at["declined"] or "failed", "within 15%", False)
    error = at["time_s"] / at["measured_s"] - 1
    figure = f"{error:+.0%}: {at['time_s']:.2f} s ({at['low_s']:.2f} to {at['high_s']:.2f})"
    figure += f" by {model['basis']}, took {at['measured_s']:.2f}"
    return judge(f"{name} at 4x", figure, "within 15%", abs(error) <= 0.15)


def sizes(runner: Runner, pairs: int, length: float) -> bool:
    return all([extrapolate(runner, name, pairs, length) for name in PROGRAMS])


# A workload, and the factors that its design leaves open. Threads that mend the balance can still
# lose, where cores are slow to pass data to each other; their overhead must then be named.
HYBRIDS = [
    ("jacobi --size 1024 --steps 4000 --unbalanced", ["balance"]),
    ("jacobi --size 128 --steps 80000", ["messages", "openmp"]),
    ("multizone --size 128 --steps 1500 --uneven --zones 2x1", ["balance"]),
    ("multigrid --size 256 --steps 600", ["messages", "openmp"]),
    ("ocean --size 128 --steps 8000", ["messages", "openmp"]),
]


def hybrid(runner: Runner, pairs: int, length: float) -> bool:
    met = []
    for workload, expected in HYBRIDS:
        command = [str(runner.headroom), "bench", *workload.split(), "--threads", "{threads}"]
        answer = _scale(runner, ["--cores", "2", "--repeats", str(pairs), "--", *command], AS_ROOT)
        (match,) = answer["series"][0]["hybrids"]
        factor, parts_s = match["factor"], match["difference_s"]
        if "balance" in expected:
            threads_win = sum(parts_s.values()) < parts_s["startup"]
            expected = ["balance"] if threads_win or not match["decides"] else ["openmp"]
        figure = f"hybrid takes {match['time_ratio']:.2f}x, {match['verdict']}: {factor}"
        figure += f" {parts_s.get(factor, 0):+.3f} s"
        name = " ".join(workload.split()[:3])
        met.append(judge(name, figure, " or ".join(expected), factor in expected))
    return all(met)


CHECKS = {"scale-roms": roms, "scale-hybrid": hybrid, "scale-size": sizes}
