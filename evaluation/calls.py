"""The time to report on a very large program, and call counts against callgrind's."""

import re
import shutil
import statistics
from collections import Counter
from pathlib import Path

from runner import Runner
from verdict import judge
from workloads import WORKLOADS

FUNCTIONS, FAN_OUT, REPORT_LIMIT_S = 100_000, 8, 1
FORMS = ["", "--json", "--calls", "--dot", "--folded"]


def _assembly() -> str:
    """A tree of functions, each with a loop of additions. `main` calls its root 100 times."""
    lines = ['.section .note.GNU-stack, "", @progbits', ".text", ".globl main"]
    for i in range(-1, FUNCTIONS):
        name = f"solver_function_{i}" if i >= 0 else "main"
        children = range(FAN_OUT * i + 1, min(FAN_OUT * (i + 1) + 1, FUNCTIONS))
        lines += [f".type {name}, @function", f"{name}: .cfi_startproc"]
        lines += ["push %rbx; .cfi_def_cfa_offset 16", "mov $100, %ebx"]
        if i < 0:
            lines += ["1: call solver_function_0; dec %ebx; jnz 1b; xor %eax, %eax"]
        else:
            lines += ["1: addsd %xmm1, %xmm0; dec %ebx; jnz 1b"]
            lines += [f"call solver_function_{child}" for child in children]
        lines += ["pop %rbx; .cfi_def_cfa_offset 8", "ret; .cfi_endproc"]
        lines += [f".size {name}, . - {name}"]
    return "\n".join([*lines, ""])


def report(runner: Runner, pairs: int, length: float) -> bool:
    (runner.folder / "many.s").write_text(_assembly())
    runner.native(["gcc", "many.s", "-o", "many"])
    runner.profiled(["./many"])
    met = []
    for form in FORMS:
        command = [str(runner.headroom), "report", *form.split(), str(runner.recording)]
        time_s = statistics.median(runner.native(command) for _ in range(pairs))
        label, target = f"100,000 functions: {form or 'text'}", f"{REPORT_LIMIT_S} s"
        met.append(judge(label, f"{time_s:.2f} s", target, time_s <= REPORT_LIMIT_S))
    return all(met)


def _bare(name: str) -> str:
    """Without parameters, or callgrind's level of recursion."""
    return re.split(r"[(\[']", name)[0]


def _callgrind_calls(path: Path) -> Counter[tuple[str, str]]:
    calls: Counter[tuple[str, str]] = Counter()
    caller = callee = ""
    for line in path.read_text(errors="replace").splitlines():
        key, _, value = line.partition("=")
        if key == "fn":
            caller = _bare(value)
        elif key == "cfn":
            callee = _bare(value)
        elif key == "calls":
            calls[caller, callee] += int(value.split()[0])
    return calls


def counts(runner: Runner, pairs: int, length: float) -> bool:
    """Between LAMMPS's own functions, many of them virtual. The C library's differ in valgrind."""
    if not shutil.which("valgrind"):
        return judge("call counts", "valgrind is not installed", "", False)
    command = WORKLOADS["lammps-lj"].set_up(runner.folder, 0.002)
    options = ["--tool=callgrind", "--compress-strings=no", "--callgrind-out-file=calls.out"]
    runner.native(["valgrind", *options, *command])
    theirs = _callgrind_calls(runner.folder / "calls.out")
    runner.profiled(command)
    ours: Counter[tuple[str, str]] = Counter()
    estimated = set()
    for function in runner.report()["call_graph"]:
        for arc in function["callees"]:
            names = _bare(function["name"]), _bare(arc["name"])
            ours[names] += arc["calls"] or 0
            if not arc["exact"]:
                estimated.add(names)
    own = [names for names in theirs if all(name.startswith("LAMMPS_NS") for name in names)]
    exact = [names for names in own if names in ours and names not in estimated]
    equal = sum(ours[names] == theirs[names] for names in exact)
    figure = f"{len(exact)} of callgrind's {len(own)} arcs exact, {equal} equal"
    return judge("call counts", figure, "all equal", 0 < equal == len(exact))
