"""The page of a program with very many functions: the time to write it, and to open it."""

import os
import statistics
import sys
import time
from pathlib import Path
from unittest import mock

from runner import Runner
from verdict import judge

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
with mock.patch.dict(os.environ):  # the tests' support sets HEADROOM_IGNORE_LOAD
    from browser import Browser

FUNCTIONS, ROUNDS, LIMIT_S = 100_000, 20, 1


def program_text() -> str:
    """Assembly in which main calls every function, each a loop that does FLOPs."""
    names = [f"solver_stage_{i}_update" for i in range(FUNCTIONS)]
    loop = "mov $200, %eax\n1: addsd %xmm1, %xmm0\ndec %eax\njnz 1b\nret"
    calls = "\n".join(f"call {name}" for name in names)
    bodies = dict.fromkeys(names, loop)
    bodies["main"] = f"push ${ROUNDS}\n1: {calls}\ndecq (%rsp)\njnz 1b\npop %rax\nret"
    functions = (
        f".type {n}, @function\n{n}: {body}\n.size {n}, . - {n}\n" for n, body in bodies.items()
    )
    return f'.globl main\n{"".join(functions)}.section .note.GNU-stack, "", @progbits\n'


def main(runner: Runner, pairs: int, length: float) -> bool:
    (runner.folder / "many.s").write_text(program_text())
    runner.native(["gcc", "many.s", "-o", "many"])
    runner.profiled(["./many"])
    page = runner.folder / "many.html"
    command = [str(runner.headroom), "report", "--html", str(page), str(runner.recording)]
    times_s = {"written": [runner.native(command) for _ in range(pairs)], "opened": []}
    browser = Browser()
    try:
        for _ in range(pairs):
            start_s = time.perf_counter()
            browser.open(page)
            times_s["opened"].append(time.perf_counter() - start_s)
        rows = int(browser.each("#calls .count", "e.dataset.rows")[0])
    finally:
        browser.close()
    medians = {
        f"page of {rows:,} functions {what}": statistics.median(t) for what, t in times_s.items()
    }
    return all(
        [
            judge(n, f"{s:.2f} s", f"{LIMIT_S} s", s <= LIMIT_S and rows >= FUNCTIONS)
            for n, s in medians.items()
        ]
    )
