"""Runs `headroom bench` and other programs in turns. HEADROOM_PEERS is the folder of built peers."""

import json
import os
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from runner import Runner, interleave

Figures = dict[str, float]
Way = Callable[[], Figures]

PEERS = Path(os.environ.get("HEADROOM_PEERS", "peers")).resolve()
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OMP_NUM_THREADS")
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
HAS_AVX512 = "avx512vl" in Path("/proc/cpuinfo").read_text().split()
ISAS = {"": [], ", avx2": ["--isa", "avx2"]} if HAS_AVX512 else {"": []}

# What makes each BLAS take its widest kernels, and what holds it to AVX2.
WIDEST = {"BLIS_ARCH_TYPE": "0"} if HAS_AVX512 else {}
AVX2 = {"OPENBLAS_CORETYPE": "Haswell", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "BLIS_ARCH_TYPE": "3"}
AVX2["OPENBLAS_L2_SIZE"] = "512"  # with a larger one, newer OpenBLAS crashes in Haswell's kernel


def output_of(command: list[Any], **settings: str) -> str:
    env = {name: value for name, value in os.environ.items() if name not in UNSET} | settings
    words = [str(word) for word in command]
    result = subprocess.run(words, env=env, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} failed:\n{result.stderr}")
    return result.stdout


def peer_path(name: str) -> Path:
    path = PEERS / name
    if not path.exists():
        raise RuntimeError(f"{path} is missing; HEADROOM_PEERS names the folder of built peers")
    return path


def further_blas() -> list[str]:
    return sorted(str(path.resolve()) for path in PEERS.glob("blas/*.so"))


def bench(runner: Runner, *arguments: Any, **settings: str) -> Any:
    return json.loads(output_of([runner.headroom, "bench", *arguments, "--json"], **settings))


def turns(ways: list[Way], pairs: int) -> list[list[Figures]]:
    """Each way's figures in each round."""
    return list(interleave(dict(enumerate(ways)), pairs).values())


def ratio(ours: list[Figures], theirs: list[Figures], key: str) -> float:
    return statistics.median(a[key] / b[key] for a, b in zip(ours, theirs))


def middle(rounds: list[Figures], key: str) -> float:
    return statistics.median(figures[key] for figures in rounds)
