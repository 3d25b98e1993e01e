"""`headroom bench` linpack and hpl, each in turns with its peers.

HEADROOM_PEERS is a folder that holds `xhpl` (HPL 2.3, the code within hpcc, built with Open MPI and
the installed BLAS) and any further BLAS or LAPACK as blas/NAME.so.
"""

import ctypes
import functools
import mmap
import os
import random
import re
import sys
import time
from array import array
from pathlib import Path

from peers import (
    AS_ROOT,
    AVX2,
    WIDEST,
    Figures,
    Way,
    bench,
    further_blas,
    middle,
    output_of,
    peer_path,
    ratio,
    turns,
)
from runner import Check, Runner
from verdict import judge

LINPACK_TARGETS = {"100": 2.0, "1000": 1.5}
AVX2_TARGET = 1.0  # peers held to AVX2 come so near the peak that 1.5x would pass it
HPL_ORDER, LARGE_ORDER, PRODUCT_ORDER = 8000, 16000, 4600
CORES = len(os.sched_getaffinity(0))


def best_judge(
    label: str, ours: list[Figures], peers: dict[str, list[Figures]], key: str, least: float
) -> bool:
    gain, name = min((ratio(ours, theirs, key), name) for name, theirs in peers.items())
    a, b = (middle(rounds, key) / 1e9 for rounds in (ours, peers[name]))
    figure = f"{gain:.2f}x: {a:.1f} GFLOP/s to {b:.1f} ({Path(name).name})"
    return judge(label, figure, f"{least}x or more", gain >= least)


def linpack(avx2: bool, runner: Runner, pairs: int, length: float) -> bool:
    """One command times both, so each library has its own run of ours to be paired with."""
    words = ["linpack", "-n", ",".join(LINPACK_TARGETS), "-t", 1, "--seconds", 0.1 * length]
    words += ["--lapack", *(["--isa", "avx2"] if avx2 else [])]

    def rates(library: str) -> Figures:
        report = bench(runner, *words, HEADROOM_BLAS=library, **(AVX2 if avx2 else WIDEST))
        return {f"{r['variant']}{r['size']}": r["flops_per_s"] for r in report["results"]}

    names = [name for name in ["liblapack.so.3", *further_blas()] if "LAPACK100" in rates(name)]
    if not names:
        raise RuntimeError("there is no LAPACK to compare with; install libopenblas-dev")
    rounds = dict(zip(names, turns([functools.partial(rates, name) for name in names], pairs)))
    met = []
    for order, least in LINPACK_TARGETS.items():
        _, name = max((middle(rounds[n], f"LAPACK{order}"), n) for n in names)
        theirs = [{order: figures[f"LAPACK{order}"]} for figures in rounds[name]]
        label = f"linpack {order}{', avx2' if avx2 else ''}"
        target = AVX2_TARGET if avx2 else least
        met.append(best_judge(label, rounds[name], {name: theirs}, order, target))
    return all(met)


def hpl_rate(runner: Runner, order: int, *options: str) -> Figures:
    return {"": bench(runner, "hpl", "-n", order, *options)["flops_per_s"]}


def reference_rate(runner: Runner, order: int, settings: dict[str, str]) -> Figures:
    """A rank for each core, with the variants of hpcc's example file and no check."""
    rows = max(p for p in range(1, CORES + 1) if CORES % p == 0 and p * p <= CORES)
    problem = ["", "", "unused", 6, 1, order, 1, 192, 0, 1, rows, CORES // rows, -16.0]
    variants = [1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8]
    (runner.folder / "HPL.dat").write_text("".join(f"{line}\n" for line in problem + variants))
    launcher = ["mpiexec.openmpi", "-n", CORES, "--use-hwthread-cpus", "-wdir", runner.folder]
    settings = settings | AS_ROOT | {"OPENBLAS_NUM_THREADS": "1"}
    output = output_of([*launcher, peer_path("xhpl")], **settings)
    (rate,) = re.findall(r"^WR.* (\S+)$", output, re.MULTILINE)
    return {"": 1e9 * float(rate)}


def hpl(avx2: bool, runner: Runner, pairs: int, length: float) -> bool:
    order = round(HPL_ORDER * length ** (1 / 3))
    ways: list[Way] = [
        lambda: hpl_rate(runner, order, *(["--isa", "avx2"] if avx2 else [])),
        lambda: reference_rate(runner, order, AVX2 if avx2 else WIDEST),
    ]
    ours, theirs = turns(ways, pairs)
    label = f"hpl {order}{', avx2' if avx2 else ''}"
    return best_judge(label, ours, {"HPL 2.3": theirs}, "", AVX2_TARGET if avx2 else 1.3)


def matrix_make(order: int) -> "ctypes.Array[ctypes.c_double]":
    """On huge pages, as hpl's is."""
    memory = mmap.mmap(-1, 8 * order * order, flags=mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_HUGEPAGE)
    values = array("d", (random.random() - 0.5 for _ in range(2 * order)))
    for column in range(order):
        memory.write(values[column : column + order].tobytes())
    return (ctypes.c_double * (order * order)).from_buffer(memory)


def product_time(library: str) -> None:
    """Prints the better rate of two products. The matrices are random, since zeros draw less power."""
    n = PRODUCT_ORDER
    a, b, c = (matrix_make(n) for _ in range(3))
    order, one = ctypes.byref(ctypes.c_int(n)), ctypes.byref(ctypes.c_double(1))
    dgemm, times_s = ctypes.CDLL(library).dgemm_, []
    for _ in range(2):
        start_s = time.perf_counter()
        dgemm(b"N", b"N", order, order, order, one, a, order, b, order, one, c, order)
        times_s.append(time.perf_counter() - start_s)
    print(2 * n**3 / min(times_s))


def product_rate(library: str) -> Figures:
    threads = {f"{name}_NUM_THREADS": str(CORES) for name in ("OPENBLAS", "BLIS", "MKL")}
    return {"": float(output_of([sys.executable, __file__, library], **threads, **WIDEST))}


def large(runner: Runner, pairs: int, length: float) -> bool:
    order, names = round(LARGE_ORDER * length ** (1 / 3)), ["libblas.so.3", *further_blas()]
    ways: list[Way] = [lambda: hpl_rate(runner, order)]
    ours, *peers = turns(ways + [functools.partial(product_rate, name) for name in names], pairs)
    return best_judge(f"hpl {order} over dgemm", ours, dict(zip(names, peers)), "", 0.88)


CHECKS: dict[str, Check] = {
    "linpack": functools.partial(linpack, False),
    "linpack-avx2": functools.partial(linpack, True),
    "hpl": functools.partial(hpl, False),
    "hpl-avx2": functools.partial(hpl, True),
    "hpl-dgemm": large,
}

if __name__ == "__main__":
    product_time(sys.argv[1])
