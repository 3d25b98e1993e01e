"""PALS, Flux and Intel MPI, which Debian does not have. Each is known by its files' names."""

import shutil

from stored import Stored
from support import HEADROOM, MACHINE, PROGRAMS, TestCase, execute, for_each, headroom, new_folder
from support import require_two_cores

RUN = [HEADROOM, "run", "--machine", MACHINE, "--"]
INTEL_PINS = "-genv I_MPI_PIN=1 -genv I_MPI_PIN_CELL=core -genv I_MPI_PIN_DOMAIN=4"


def installed(path, *beside):
    launcher = new_folder() / path
    launcher.parent.mkdir(parents=True)
    for name in (launcher.name, *beside):
        shutil.copy(PROGRAMS / "launch/other_launchers.sh", launcher.with_name(name))
    return launcher


LAUNCHERS = {
    "pals": lambda: [installed("pals/1.4/bin/mpiexec")],
    "flux": lambda: [installed("bin/flux"), "run"],
    "intel": lambda: [installed("bin/mpirun", "hydra_bstrap_proxy")],
}


class Others(TestCase):
    @for_each(
        {
            "around_pals": lambda: [*RUN, *LAUNCHERS["pals"](), "-n", "3"],
            "under_pals": lambda: ["env", "PALS_TRANSFER=false", *LAUNCHERS["pals"](), "-n", "3", *RUN],
            "around_flux": lambda: [*RUN, *LAUNCHERS["flux"](), "-n", "3"],
            "under_flux": lambda: [*LAUNCHERS["flux"](), "-n", "3", *RUN],
        }
    )
    def check_one_recording(self, words):
        folder = new_folder()
        command = [*words(), "printenv", "HEADROOM_RANKS", "HEADROOM_JOB_RANKS"]
        result = execute(command, cwd=folder, env={"SPOOL": str(new_folder())})
        self.assertEqual(result.stdout, "3\n" * 6, result.stderr)
        self.assertEqual(result.stderr.count("Full report"), 1)
        (recording,) = folder.iterdir()
        self.assertEqual([p.rank for p in Stored(recording).placements], [0, 1, 2])

    @for_each(
        {
            "intel": ("intel", "ranks", "", f"{INTEL_PINS} -genv I_MPI_PIN_ORDER=compact"),
            "intel_spread": ("intel", "spread", "", f"{INTEL_PINS} -genv I_MPI_PIN_ORDER=scatter"),
            "intel_unbound": ("intel", "none", "", "-genv I_MPI_PIN=0"),
            "intel_own": ("intel", "ranks", "-genv I_MPI_PIN_DOMAIN=numa", ""),
            "pals": ("pals", "ranks", "", "--depth 4 --cpu-bind depth"),
            "pals_own": ("pals", "ranks", "-d 8 --cpu-bind numa", ""),
            "flux": ("flux", "ranks", "", "-c 4 -o cpu-affinity=per-task"),
            "flux_own": ("flux", "ranks", "-ocpu-affinity=off", "-c 4"),
        }
    )
    def check_the_binding_of(self, case):
        require_two_cores()
        name, binding, own, added = case
        launcher = " ".join(map(str, LAUNCHERS[name]()))
        shape = ["--ranks=2", "--threads=4", "--max-cores=8", "--bind", binding]
        line = headroom("scale", "--dry-run", *shape, "--launcher", f"{launcher} {own}", "true").stdout
        self.assertEqual(line.split(launcher)[1].split(), f"-n 2 {added} {own} true".split())
