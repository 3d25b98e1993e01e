"""Programs and files that are large in one dimension each. All are seeded."""

import json
import math
import random
from collections.abc import Iterable

from mapping import graph_text, predecessors


def _loop(trips: int) -> list[str]:
    return [f"mov ${trips}, %ecx", "1: addsd (%rsp), %xmm0", "dec %ecx", "jnz 1b"]


def _assembly(bodies: dict[str, list[str]], rounds: int) -> str:
    """`main` calls the first function so many times."""
    again = [f"mov ${rounds}, %ebx", f"1: call {next(iter(bodies))}", "dec %ebx", "jnz 1b"]
    lines = ['.section .note.GNU-stack, "", @progbits', ".text", ".globl main"]
    for name, body in {**bodies, "main": [*again, "xor %eax, %eax"]}.items():
        lines += [f".type {name}, @function", f"{name}: .cfi_startproc"]
        lines += ["push %rbx", ".cfi_def_cfa_offset 16", *body, "pop %rbx", ".cfi_def_cfa_offset 8"]
        lines += ["ret", ".cfi_endproc", f".size {name}, . - {name}"]
    return "\n".join([*lines, ""])


def functions(count: int) -> str:
    """Each is called by a random earlier one, and calls one that all share."""
    draw = random.Random(count)
    bodies = {f"f{i}": [*_loop(draw.randint(20, 200)), "call shared"] for i in range(count)}
    for i in range(1, count):
        bodies[f"f{draw.randrange(i)}"].append(f"call f{i}")
    return _assembly(bodies | {"shared": _loop(10)}, 20)


def loops(count: int) -> str:
    """One function, with so many loops in a row."""
    return _assembly({"sweep": _loop(200) * count}, 50)


def branches(count: int) -> str:
    """One loop, with so many conditions in its body."""
    body = [
        line
        for i in range(count)
        for line in (f"test ${1 << i % 5}, %ecx", "jz 2f", "addsd (%rsp), %xmm0", "2:")
    ]
    return _assembly({"sweep": ["mov $100, %ecx", "1:", *body, "dec %ecx", "jnz 1b"]}, 50)


def nest(count: int) -> str:
    """So many loops, each within the last. Each goes round twice, but the first time only."""
    heads = [f"loop{i}: addsd (%rsp), %xmm0" for i in range(count)]
    ends = [f"btsl $0, flags + {4 * i}(%rip); jnc loop{i}" for i in reversed(range(count))]
    return _assembly({"sweep": heads + ends}, 50) + f".lcomm flags, {4 * count}\n"


def depth(count: int) -> str:
    """A chain of calls, with work at every level."""
    bodies = {f"f{i}": [*_loop(2000), f"call f{i + 1}"] for i in range(count)}
    return _assembly(bodies | {f"f{count}": []}, 100)


def parallel_regions(count: int) -> str:
    """C with so many different OpenMP loops."""
    loop = "#pragma omp parallel for num_threads(2) schedule(runtime)\n"
    loop += "for (int i = 0; i < 8; i++) a[i] += 1;\n"
    steps = "".join(f"void step{i}(void) {{\n{loop}}}\n" for i in range(count))
    calls = "".join(f"step{i}();\n" for i in range(count))
    return f"double a[8];\n{steps}int main(void) {{ for (int k = 0; k < 5; k++) {{\n{calls}}} }}\n"


def source(bodies: list[str]) -> str:
    """C in which `main` calls the first routine. Their names are f0, f1 and so on."""
    heads = [f"void f{i}(int n, double *a)" for i in range(len(bodies))]
    lines = [f"{head};" for head in heads]
    lines += [f"{head} {{\n{body}}}" for head, body in zip(heads, bodies)]
    return "\n".join([*lines, "double x[999];", "int main(void) { f0(999, x); }", ""])


SOURCE_LOOP = "for (int i = 1; i < n; i++) a[i] = a[i - 1] * 0.5 + a[i];\n"


def routines(count: int) -> str:
    draw = random.Random(count)
    bodies = [SOURCE_LOOP] * count
    for i in range(1, count):
        bodies[draw.randrange(i)] += f"f{i}(n - 1, a);\n"
    return source(bodies)


def call_chain(count: int) -> str:
    """Each routine calls the next twice, so that the paths double at every level."""
    calls = [f"f{i}(n, a); f{i}(n - 1, a);\n" for i in range(1, count)]
    return source([SOURCE_LOOP + call for call in [*calls, ""]])


def shared_routines(count: int) -> str:
    """Each routine calls up to three later ones."""
    draw = random.Random(count)
    later = (draw.sample(range(i + 1, count), min(3, count - i - 1)) for i in range(count))
    return source([SOURCE_LOOP + "".join(f"f{k}(n, a);\n" for k in some) for some in later])


def timings(series: int, cores: int, sizes: int, repeats: int) -> str:
    draw = random.Random(1)
    rows = ["case,cores,size,seconds"]
    for case in range(series):
        for p in range(1, cores + 1):
            for n in range(100, 100 * sizes + 1, 100):
                time_s = 1 + (case + 1) * n / p + 0.2 * math.log2(p)
                times_s = (time_s * draw.uniform(0.98, 1.02) for _ in range(repeats))
                rows += [f"case {case},{p},{n},{each:.4f}" for each in times_s]
    return "\n".join([*rows, ""])


def tasks(count: int) -> str:
    return graph_text(count, 8, 77)


def _tasks_json(afters: Iterable[Iterable[int]]) -> str:
    rows = [
        {"name": f"t{i}", "time_s": 1 + i * 37 % 11, "after": {f"t{k}": 1e8 for k in after}}
        for i, after in enumerate(afters)
    ]
    machines = [{"name": f"m{i}", "speed": 1 + i / 4} for i in range(8)]
    return json.dumps({"machines": machines, "links": [{"bytes_per_s": 1e9}], "tasks": rows})


def edges(count: int) -> str:
    """Among 2,000 tasks, or as many as there are edges."""
    draw, task_count = random.Random(count), min(count, 2000)
    chance = 2 * count / task_count**2
    return _tasks_json(predecessors(draw, i, chance) for i in range(task_count))


def fan(count: int) -> str:
    """One task feeds all, and one gathers them."""
    return _tasks_json([[], *[[0]] * count, range(1, count + 1)])


def dot(json_text: str) -> str:
    graph = json.loads(json_text)
    lines = ["digraph {", f'machines = "{", ".join(graph["machines"])}"; bytes_per_s = "1e9";']
    for task in graph["tasks"]:
        times = ", ".join(f"{name}={time_s:.3f}" for name, time_s in task["time_s"].items())
        lines += [f'{task["name"]} [time_s = "{times}"];']
        lines += [f"{a} -> {task['name']} [bytes = {b:.0f}];" for a, b in task["after"].items()]
    return "\n".join([*lines, "}", ""])


def matrix(entries: int) -> str:
    """Matrix Market, with ten entries a row, in no order."""
    draw, rows = random.Random(entries), entries // 10
    lines = ["%%MatrixMarket matrix coordinate real general", f"{rows} {rows} {entries}"]
    for i in range(entries):
        row = i * 7919 % rows
        lines.append(f"{row + 1} {(row + i // rows * 13) % rows + 1} {draw.random():.15e}")
    return "\n".join([*lines, ""])


def bodies(count: int) -> str:
    draw = random.Random(count)
    rows = (",".join(repr(draw.gauss(0, 1)) for _ in range(6)) for _ in range(count))
    return "mass,x,y,z,vx,vy,vz\n" + "".join(f"{1 / count},{row}\n" for row in rows)
