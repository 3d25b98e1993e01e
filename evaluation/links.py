"""Real networks for two ranks of Open MPI on one computer. Each lives in namespaces of its own,
from which nothing else can be reached. They need root."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from workloads import INPUTS, Command

MPIRUN = "mpirun.openmpi --allow-run-as-root -n 2".split()
ADDRESSES = ("10.9.0.1", "10.9.0.2")
Launcher = tuple[Command, Command]  # what goes before `headroom run`, and the launcher after it


@contextlib.contextmanager
def _running(command: Command) -> Iterator[int]:
    """The pid of a command that has printed its first line, until it is no longer needed."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            if not process.stdout or not process.stdout.readline():
                raise RuntimeError(f"{command[0]} failed; this benchmark needs root")
            yield process.pid
        finally:
            process.kill()


def _node(name: str) -> contextlib.AbstractContextManager[int]:
    script = f"hostname {name} && ip link set lo up && echo && exec sleep 3600"
    return _running(["unshare", "--net", "--uts", "sh", "-c", script])


def _inside(pid: int) -> Command:
    return ["nsenter", "--net", "--uts", "--target", str(pid)]


@contextlib.contextmanager
def loopback(transport: str) -> Iterator[Launcher]:
    """One node, with `vader` for shared memory or `tcp`."""
    with _node("alone") as node:
        choice = f"--mca btl self,{transport} --mca btl_tcp_if_include lo"
        yield _inside(node), [*MPIRUN, *choice.split()]


def _two_nodes(folder: Path, nodes: tuple[int, int], wire: str) -> Launcher:
    """Gives each node one core, and sets its device "wire" up with that shell command."""
    entries = []
    for node, address, cpu in zip(nodes, ADDRESSES, os.sched_getaffinity(0)):
        plug = f"ip address add {address}/24 dev wire && {wire} && ip link set wire up"
        subprocess.run([*_inside(node), "sh", "-c", plug], check=True)
        entries.append([*_inside(node), "taskset", "-c", str(cpu)])
    agent = folder / "second_node"
    agent.write_text(f'#!/bin/sh\nshift\nexec {" ".join(entries[1])} sh -c "$*"\n')
    agent.chmod(0o755)
    choice = f"--mca btl self,tcp --bind-to none --host {','.join(ADDRESSES)}"
    return entries[0], [*MPIRUN, *choice.split(), "--mca", "plm_rsh_agent", str(agent)]


@contextlib.contextmanager
def throttled(rate: str) -> Iterator[Launcher]:
    """Two nodes whose frames the kernel sends at that rate. Its bucket holds two frames: a larger
    one would let whole messages through at once after a pause, which no wire does."""
    with tempfile.TemporaryDirectory() as folder, _node("first") as a, _node("second") as b:
        pair = f"ip link add wire type veth peer name wire netns {b}"
        subprocess.run([*_inside(a), *pair.split()], check=True)
        wire = f"tc qdisc add dev wire root tbf rate {rate} burst 3100 limit 16m"
        yield _two_nodes(Path(folder), (a, b), wire)


@contextlib.contextmanager
def delayed(delay_s: float) -> Iterator[Launcher]:
    """Two nodes joined by inputs/slow_link.c. It takes about 30 µs of the ranks' cores for each
    message, so only a delay of many times that stands for a link."""
    with tempfile.TemporaryDirectory() as folder, _node("first") as a, _node("second") as b:
        relay = f"{folder}/slow_link"
        subprocess.run(["gcc", "-O2", str(INPUTS / "slow_link.c"), "-o", relay], check=True)
        with _running([relay, str(delay_s), *(f"/proc/{node}/ns/net" for node in (a, b))]):
            yield _two_nodes(Path(folder), (a, b), "ip link set wire mtu 65000")
