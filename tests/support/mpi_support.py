"""Builds MPI programs and starts them, with Open MPI and with MPICH."""

from support import Run, build, execute, new_folder, profile, require, run_command

MPIS = ("openmpi", "mpich")

# Several ranks share a core here, and CI runs as root.
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "sm",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "UCX_TLS": "self,posix",
}


def mpirun(mpi, ranks):
    require(f"mpirun.{mpi}")
    return [f"mpirun.{mpi}", "-n", str(ranks)]


def calls_program(mpi):
    return build("mpi_calls.c", "-Wno-stringop-overflow", compiler=f"mpicc.{mpi}")


def around(command, count=True, cwd=None):
    """headroom run -- mpirun ..."""
    return profile(command, count=count, env=ENVIRONMENT, cwd=cwd)


def under(launcher, command, count=True):
    """mpirun ... headroom run -- ..."""
    recording = new_folder() / "run.headroom"
    result = execute([*launcher, *run_command(command, recording, count)], env=ENVIRONMENT)
    return Run(result.status, result.stdout, result.stderr, recording)
