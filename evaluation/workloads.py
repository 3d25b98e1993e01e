"""The programs that Headroom's cost is measured on.

To set one up in a folder and print its command:  python3 evaluation/workloads.py NAME FOLDER [LENGTH]
"""

import argparse
import itertools
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template

INPUTS = Path(__file__).resolve().parent / "inputs"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "GMX_MAXBACKUP": "-1"}
# A lone MPI process otherwise starts a daemon and probes for networks, which takes a varying time.
LONE_RANK = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"}
SETTINGS = ONE_THREAD | LONE_RANK

Command = list[str]


def prepare(folder: Path, *command: str) -> None:
    result = subprocess.run(
        command, cwd=folder, env=os.environ | SETTINGS, capture_output=True, text=True
    )
    if result.returncode != 0:
        raise RuntimeError(f"{shlex.join(command)} failed:\n{result.stdout}{result.stderr}")


def _lammps(name: str, steps: int) -> Callable[[Path, float], Command]:
    def set_up(folder: Path, length: float) -> Command:
        shutil.copy(INPUTS / name, folder)
        return ["lmp", "-in", name, "-var", "steps", str(round(steps * length)), "-log", "none"]

    return set_up


def _gromacs(folder: Path, length: float) -> Command:
    for name in ("water.mdp", "water.top"):
        shutil.copy(INPUTS / name, folder)
    prepare(folder, *"gmx solvate -cs spc216 -box 3.72412 -p water.top -o water.gro".split())
    prepare(folder, *"gmx grompp -f water.mdp -c water.gro -p water.top -o water.tpr".split())
    steps = round(2800 * length)
    return f"gmx mdrun -s water.tpr -nsteps {steps} -nt 1 -pin off -notunepme".split()


def _hpcc(folder: Path, length: float) -> Command:
    order = max(200, round(4000 * length**0.45))
    text = Template((INPUTS / "hpccinf.txt").read_text()).substitute(order=order)
    (folder / "hpccinf.txt").write_text(text)
    return ["hpcc"]


def _espresso(folder: Path, length: float) -> Command:
    count = max(1, round(36 * length))
    points = "".join(f"{k / 7 % 1:.4f} {k / 5 % 1:.4f} {k / 3 % 1:.4f} 1\n" for k in range(count))
    (folder / "silicon.pw").write_text(f"{(INPUTS / 'silicon.pw').read_text()}{count}\n{points}")
    return ["pw.x", "-in", "silicon.pw"]


def cantilever(long: int, wide: int) -> list[str]:
    """A steel beam of unit bricks, clamped at one end and bent past yield at the other."""

    def node(x: int, y: int, z: int) -> int:
        return 1 + (x * (wide + 1) + y) * (wide + 1) + z

    face = list(itertools.product(range(wide + 1), repeat=2))
    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    deck = ["*NODE"]
    deck += [f"{node(x, y, z)},{x},{y},{z}" for x in range(long + 1) for y, z in face]
    deck += ["*ELEMENT,TYPE=C3D8,ELSET=BEAM"]
    for x, y, z in itertools.product(range(long), range(wide), range(wide)):
        corners = [node(x + dx, y + dy, z + dz) for dz in (0, 1) for dx, dy in square]
        deck.append(",".join(map(str, [node(x, y, z), *corners])))
    deck += ["*MATERIAL,NAME=STEEL", "*ELASTIC", "210000,0.3", "*PLASTIC", "250,0", "2000,0.1"]
    deck += ["*SOLID SECTION,ELSET=BEAM,MATERIAL=STEEL", "*BOUNDARY"]
    deck += [f"{node(0, y, z)},1,3" for y, z in face]
    deck += ["*STEP,NLGEOM", "*STATIC", "0.25,1,0.01,0.25", "*BOUNDARY"]
    deck += [f"{node(long, y, z)},3,3,{0.002 * long * long / wide:.4f}" for y, z in face]
    return deck + ["*END STEP"]


def _calculix(folder: Path, length: float) -> Command:
    (folder / "beam.inp").write_text("\n".join(cantilever(max(4, round(90 * length)), 10)) + "\n")
    return ["ccx", "-i", "beam"]


def _cpython(folder: Path, length: float) -> Command:
    shutil.copy(INPUTS / "interpreter.py", folder)
    return ["/usr/bin/python3", "interpreter.py", str(round(6400 * length))]


def _exp_log(folder: Path, length: float) -> Command:
    prepare(folder, "gcc", "-O2", "-g", str(INPUTS / "exp_log.c"), "-o", "exp_log", "-lm")
    return ["./exp_log", str(round(2e9 * length))]


@dataclass(frozen=True)
class Workload:
    """`set_up` writes the inputs into a folder and returns the command to run there. A length of 1
    takes about 10 s on one core of a recent server."""

    set_up: Callable[[Path, float], Command]
    call_heavy: bool = False


WORKLOADS = {
    "lammps-lj": Workload(_lammps("lj.lammps", 1100)),
    "lammps-tersoff": Workload(_lammps("tersoff.lammps", 1300)),
    "gromacs": Workload(_gromacs),
    "hpcc": Workload(_hpcc),
    "espresso": Workload(_espresso),
    "calculix": Workload(_calculix),
    "cpython": Workload(_cpython, call_heavy=True),
    "exp-log": Workload(_exp_log, call_heavy=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Set a workload up and print its command.")
    parser.add_argument("name", choices=WORKLOADS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("length", type=float, nargs="?", default=1.0, help="1 is about 10 s")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    command = WORKLOADS[options.name].set_up(options.folder, options.length)
    print("cd", shlex.quote(str(options.folder.resolve())))
    print("export", *(f"{name}={value}" for name, value in SETTINGS.items()))
    print(shlex.join(command))


if __name__ == "__main__":
    main()
