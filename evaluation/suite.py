"""`headroom bench` stream, dot, gemv and mpi, each in turns with its peers.

HEADROOM_PEERS is a folder that holds `stream` (the reference code, with OpenMP and arrays of four
times the caches), `osu_latency` and the like (built with Open MPI), and any further BLAS as
blas/NAME.so. The installed BLAS and likwid-bench come from packages.
"""

import functools
import json
import random
import re
from typing import Any

from peers import (
    AS_ROOT,
    AVX2,
    HAS_AVX512,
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

PRODUCT_SIZES = {"dot": "256,2Ki,16Ki,50k,1M,16M", "gemv": "16,64,128,300,1200,5600"}
MESSAGE_SIZES = (8, 1024, 65536, 1048576)
MESSAGE_TESTS = {"latency": "4Mi", "bw": "4Mi", "bibw": "4Mi"}
MESSAGE_TESTS |= dict.fromkeys(("bcast", "scatter", "reduce", "allreduce", "alltoall"), "1Mi")


def stream(runner: Runner, pairs: int, length: float) -> bool:
    reference = [peer_path("stream")]
    first = bench(runner, "stream", "--seconds", 0.1)
    group = f"N:{24 * first['size'] // 1000}kB:{first['threads']}"
    kernel = "stream_mem_avx512" if HAS_AVX512 else "stream_mem_avx"
    likwid = ["likwid-bench", "-t", kernel, "-w", group, "-i", 20]

    def ours(*options: str) -> Figures:
        return {"": bench(runner, "stream", "--seconds", 0.3 * length, *options)["bytes_per_s"]}

    def peer(command: list[Any], label: str, **settings: str) -> Figures:
        (rate,) = re.findall(rf"^{label}:\s*(\S+)", output_of(command, **settings), re.MULTILINE)
        return {"": 1e6 * float(rate)}

    bound = {"OMP_PROC_BIND": "true", "OMP_PLACES": "cores"}
    ways: list[Way] = [ours, lambda: ours("--isa", "avx2")]
    ways += [lambda: peer(reference, "Triad", **bound), lambda: peer(likwid, "MByte/s")]
    widest, avx2, *peers = turns(ways, pairs)
    met = []
    for isa, rates in (("", widest), (", avx2", avx2)):
        for name, theirs, least in zip(("STREAM", "likwid-bench"), peers, (1.2, 0.98)):
            a, b = (middle(rounds, "") / 1e9 for rounds in (rates, theirs))
            gain = ratio(rates, theirs, "")
            figure = f"{gain:.2f}x: {a:.1f} GB/s to {b:.1f} ({name})"
            met.append(judge(f"triad{isa}", figure, f"{least}x or more", gain >= least))
    return all(met)


def product_gains(runner: Runner, arguments: list[Any], **settings: str) -> Figures:
    """On one core both ways share a process, and so the places of their arrays in the caches. On
    more they do not, as the idle threads of one would spin beside the other."""
    rates = {}
    for ways in ["tuned,blas"] if "-t" in arguments else random.sample(["tuned", "blas"], 2):
        for row in bench(runner, *arguments, "--only", ways, **settings)["results"]:
            precision, way = row["variant"].split()
            rates[f"{precision} {row['size']}", way] = row["flops_per_s"]
    gains = {key: rates[key, "tuned"] / rates[key, way] for key, way in rates if way == "blas"}
    if not gains:
        raise RuntimeError("there is no BLAS to compare with; install libopenblas-dev")
    return gains


def product_setting(runner: Runner, pairs: int, arguments: list[Any], label: str) -> bool:
    """The tuned loop beside whichever BLAS is best at each size."""
    settings = AVX2 if "avx2" in arguments else WIDEST
    gains_of = functools.partial(product_gains, runner, arguments, **settings)
    ways: list[Way] = [functools.partial(gains_of, HEADROOM_BLAS=p) for p in ["", *further_blas()]]
    peers = turns(ways, pairs)
    met = []
    for precision in ("f64", "f32"):
        keys = [key for key in peers[0][0] if key.startswith(precision)]
        gains = [min(middle(rounds, key) for rounds in peers) for key in keys]
        figure = "  ".join(f"{gain:.2f}x" for gain in gains)
        met.append(judge(f"{label}, {precision}", figure, "1.0x or more", min(gains) >= 0.995))
    return all(met)


def product(name: str, runner: Runner, pairs: int, length: float) -> bool:
    print(f"{name} at sizes {PRODUCT_SIZES[name]}")
    common = [name, "--size", PRODUCT_SIZES[name], "--seconds", 0.05 * length]
    settings = {
        "1 core": ["-t", "1"],
        "all cores": [],
        "1 core, avx2": ["-t", "1", "--isa", "avx2"],
        "all cores, avx2": ["--isa", "avx2"],
    }
    return all(
        [
            product_setting(runner, pairs, common + options, f"{name}, {label}")
            for label, options in settings.items()
        ]
    )


def message_figures(command: list[Any], pattern: str) -> Figures:
    output = output_of(["mpiexec.openmpi", "-n", 2, *command], **AS_ROOT)
    if output.startswith("{"):
        rows = json.loads(output)["results"]
        key, scale = ("bytes_per_s", 1e-6) if "bw" in pattern else ("latency_s", 1e6)
        return {str(row["size"]): scale * row[key] for row in rows}
    return {size: float(value) for size, value in re.findall(r"^(\d+)\s+(\S+)", output, re.M)}


def messages(runner: Runner, pairs: int, length: float) -> bool:
    """Both sweep the same sizes, as an MPI's speed at one size depends on those it has sent."""
    print(f"mpi over OSU at {', '.join(map(str, MESSAGE_SIZES))} bytes")
    met = []
    for test, largest in MESSAGE_TESTS.items():
        sizes = f"{4 if 'reduce' in test else 1}..{largest}"
        own = [runner.headroom, "bench", "mpi", "--only", test, "--size", sizes, "--json"]
        commands = [[*own, "--seconds", 0.4 * length], [peer_path(f"osu_{test}")]]
        ours, theirs = turns([functools.partial(message_figures, c, test) for c in commands], pairs)
        ratios = [ratio(ours, theirs, str(size)) for size in MESSAGE_SIZES]
        figure = "  ".join(f"{value:.2f}x" for value in ratios)
        near = all(abs(value - 1) <= 0.05 for value in ratios)
        met.append(judge(f"mpi {test}", figure, "within 5%", near))
    return all(met)


CHECKS: dict[str, Check] = {
    "stream": stream,
    "dot": functools.partial(product, "dot"),
    "gemv": functools.partial(product, "gemv"),
    "osu": messages,
}
