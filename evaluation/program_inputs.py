"""Scientific programs from Debian that Headroom was not tuned on, each with a small real job."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from workloads import INPUTS, Command, prepare

SetUp = Callable[[Path, float], Command]
FOAM = ["env", "WM_PROJECT_DIR=/usr/share/openfoam"]


def _count(at_length_1: int, length: float) -> int:
    return max(1, round(at_length_1 * length))


def _filled(name: str, **values: object) -> str:
    return Template((INPUTS / "programs" / name).read_text()).substitute(values)


def _stepped(name: str, steps: int, command: str) -> SetUp:
    def set_up(folder: Path, length: float) -> Command:
        (folder / name).write_text(_filled(name, steps=_count(steps, length)))
        return command.split()

    return set_up


def _abinit(folder: Path, length: float) -> Command:
    count = 2 * _count(16, length)
    points = "\n".join(f"{k / 7 % 1:.4f} {k / 5 % 1:.4f} {k / 11 % 1:.4f}" for k in range(count))
    (folder / "abinit.abi").write_text(_filled("abinit.abi", count=count, points=points))
    return ["abinit", "abinit.abi"]


def _numpy(folder: Path, length: float) -> Command:
    return ["/usr/bin/python3", str(INPUTS / "programs" / "arrays.py"), str(_count(14, length))]


def _nwchem(folder: Path, length: float) -> Command:
    tasks = "unset dft:converged\ntask dft energy\n" * _count(6, length)
    (folder / "nwchem.nw").write_text(_filled("nwchem.nw", tasks=tasks))
    return ["nwchem.openmpi", "nwchem.nw"]


def _openfoam(folder: Path, length: float) -> Command:
    for part in _filled("cavity.foam", end=_count(24, length) / 100).split("\n== ")[1:]:
        heading, body = part.split("\n", 1)
        name, kind = heading.split()
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        header = f"FoamFile {{version 2.0; format ascii; class {kind}; object {path.name};}}"
        path.write_text(f"{header}\n{body}\n")
    prepare(folder, *FOAM, "blockMesh")
    prepare(folder, *FOAM, "decomposePar", "-force")
    return [*FOAM, "icoFoam"]


def _xtb(folder: Path, length: float) -> Command:
    """Steps towards the least energy of 27 water molecules."""
    water = (("O", 0, 0), ("H", 0.96, 0), ("H", -0.24, 0.93))
    atoms = [
        f"{element} {3 * x + dx} {3 * y + dy} {3 * z + 0.1 * x * y}"
        for x, y, z in itertools.product(range(3), repeat=3)
        for element, dx, dy in water
    ]
    (folder / "water.xyz").write_text("\n".join([str(len(atoms)), "", *atoms, ""]))
    return f"xtb water.xyz --opt extreme --cycles {_count(44, length)} --norestart".split()


@dataclass(frozen=True)
class Program:
    """A length of 1 takes about 3 s on one core. `result` finds the figures that a run must keep,
    in its output or else in `result_file`."""

    packages: str
    set_up: SetUp
    result: str
    forms: str = "serial"  # and which of "threads" and "ranks" it has
    threads_variable: str = "OMP_NUM_THREADS"
    threads_options: str = ""
    ranks_options: str = ""
    shares_work_freely: bool = False  # among ranks, so that sums vary in their last digits
    result_file: str = "output.log"


ALL, THREADS, RANKS = "serial threads ranks", "serial threads", "serial ranks"
BLAS_THREADS = "OPENBLAS_NUM_THREADS"
PRINTED = r"result +(\S+)"

PROGRAMS = {
    "abinit": Program("abinit abinit-data", _abinit, r"ETOT +\d+ +(\S+)", RANKS),
    "cp2k": Program(
        "cp2k", _stepped("cp2k.inp", 1, "cp2k.psmp -i cp2k.inp"), r"ENERGY\|.* (\S+)", ALL
    ),
    "elk": Program(
        "elk-lapw", _stepped("elk.in", 48, "elk-lapw"), r"\S+", ALL, result_file="TOTENERGY.OUT"
    ),
    "freefem": Program(
        "freefem++", _stepped("freefem.edp", 15, "FreeFem++-nw -ne -v 0 freefem.edp"), PRINTED
    ),
    "meep": Program("meep", _stepped("meep.ctl", 27, "meep meep.ctl"), PRINTED),
    "numpy": Program("python3-scipy", _numpy, PRINTED, THREADS, BLAS_THREADS),
    "nwchem": Program(
        "nwchem-openmpi", _nwchem, r"Total DFT energy = +(\S+)", RANKS, shares_work_freely=True
    ),
    "octave": Program(
        "octave", _stepped("octave.m", 8, "octave octave.m"), PRINTED, THREADS, BLAS_THREADS
    ),
    "openfoam": Program(
        "openfoam", _openfoam, r"Initial residual = ([^,]+)", RANKS, ranks_options="-parallel"
    ),
    "psi4": Program(
        "psi4", _stepped("psi4.in", 2, "psi4 psi4.in"), PRINTED, THREADS, threads_options="-n 2"
    ),
    "r": Program("r-base-core", _stepped("regression.R", 10, "Rscript regression.R"), PRINTED),
    "xtb": Program("xtb", _xtb, r"total energy +: +(\S+)", THREADS),
}
