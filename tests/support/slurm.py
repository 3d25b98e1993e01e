"""A real Slurm of three nodes with two CPUs each, in namespaces of its own.

It starts on first use and ends with the test process, however that ends. It uses no service of the
computer, and cannot reach one."""

import atexit
import functools
import os
import shlex

from mpi_support import ENVIRONMENT
from support import HEADROOM, PROGRAMS, Result, execute, new_folder, require
from support import require_private_network, require_root, require_two_cores, start

NAMESPACES = ["--mount", "--net", "--uts", "--pid"]

SHELL_FUNCTIONS = """
await_jobs() { while [ -n "$(squeue -h)" ]; do sleep 0.1; done; }
typed() { python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@" || true; }
"""


@functools.cache
def _cluster(threads):
    """The words that run a command on the login node, and its environment."""
    require_root()
    require("slurmctld", "slurmd", "srun", "munged")
    require_two_cores()
    require_private_network("--pid --fork --mount-proc")
    folder = new_folder()
    env = ENVIRONMENT | {
        "SLURM_CONF": str(folder / "slurm.conf"),
        "PATH": f"{HEADROOM.parent}:{os.environ['PATH']}",
        "OMPI_MCA_btl": "self,vader,tcp",
        # With the tree's fence, a message can reach a rank still in MPI_Init, and Open MPI crashes.
        "SLURM_PMIX_FENCE": "ring",
        "OMP_WAIT_POLICY": "passive",
        "UCX_TLS": "self,posix,tcp",
        "UCX_NET_DEVICES": "cable",
    }
    private = ["unshare", *NAMESPACES, "--kill-child", "--mount-proc"]
    keeper = start([*private, PROGRAMS / "slurm/cluster.sh", threads], cwd=folder, env=env)
    atexit.register(keeper.communicate)
    if keeper.stdout.readline() != "ready\n":
        logs = [log.read_text()[-1000:] for log in folder.glob("*.log")]
        raise AssertionError("\n".join(["Slurm does not start:", keeper.stderr.read(), *logs]))
    spaces = f"/proc/{keeper.pid}/ns"
    names = ["mnt", "net", "uts", "pid_for_children"]
    return ["nsenter", *(f"{o}={spaces}/{name}" for o, name in zip(NAMESPACES, names))], env


def on_login_node(script, folder=None, env=None, threads=1):
    """Runs a shell script, which stops at its first failure. Its jobs are cancelled at its end.

    With `threads` of 2, a node's CPUs pass for the threads of one core."""
    enter, own = _cluster(threads)
    script = f"cd {shlex.quote(str(folder or new_folder()))}\n{SHELL_FUNCTIONS}\n{script}"
    try:
        return execute([*enter, "bash", "-eo", "pipefail", "-c", script], env=own | (env or {}))
    finally:
        execute([*enter, "scancel", "--me"], env=own)


def _in_job(submit, script, folder, **options):
    folder, files = folder or new_folder(), new_folder()
    directives = [line for line in script.splitlines() if line.startswith("#SBATCH")]
    keep = f"exec >>{files}/out 2>>{files}/err; trap 'echo $? >{files}/status' EXIT"
    (files / "job").write_text("\n".join(["#!/bin/bash", *directives, keep, "set -eo pipefail", script]))
    (files / "job").chmod(0o755)
    result = on_login_node(f"{submit(files / 'job')}\nawait_jobs", folder, **options)
    if not (files / "status").exists():
        raise AssertionError(f"the job has not run:\n{result.stdout}{result.stderr}")
    status, out, err = ((files / name).read_text() for name in ("status", "out", "err"))
    return Result(int(status), out, err)


def in_batch_job(script, asked="", folder=None, **options):
    """Submits a script with these options of sbatch, and waits for it and any jobs that it submits."""
    return _in_job(lambda job: f"sbatch -o /dev/null {asked} {job}", script, folder, **options)


def at_terminal(script, asked="", folder=None, **options):
    """The same as if typed into the shell that salloc gives, which Slurm starts on the first node."""
    return _in_job(lambda job: f"SHELL={job} typed salloc {asked}", script, folder, **options)
