"""Seeded programs in C and Fortran, with loops, exits, strides, calls and stops, and what
`headroom estimate` and `headroom run` count in each. Every loop ends, and no signed integer
overflows. A batch is one source file, in which program 7 is `p7` and its helpers are `p7_...`."""

import collections
import json
import random
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

TESTS = Path(__file__).resolve().parents[1]
MAIN = TESTS / "programs" / "estimate" / "random_main.c"
MACHINE = TESTS / "data" / "round_machine.json"
DEEPEST = 3  # of loops, through calls too

# How each language spells things. A bar parts the lines.
SPELLINGS = {
    "c": {
        "set": "{0} = {1};", "if": "if ({0}) {{", "else": "}} else {{", "end if": "}}",
        "while": "while ({0}) {{", "forever": "for (;;) {{", "end": "}}",
        "up": "for ({0} = {1}; {0} <= {2}; {0} += {3}) {{",
        "down": "for ({0} = {2}; {0} >= {1}; {0} -= {3}) {{",
        "repeat": "do {{", "until": "}} while (!({0}));",
        "break": "break;", "continue": "continue;", "return": "return a;", "stop": "exit(0);",
        "goto": "goto out{0};", "label": "out{0}:;",
        "switch": "switch ({0}) {{", "case": "break; case {0}:;", "default": "break; default:;",
        "end switch": "}}",
        "mod": "({0}) % {1}", "min": "MIN({0}, {1})", "max": "MAX({0}, {1})",
        "power": "(1 << {0})", "and": "({0}) && ({1})", "or": "({0}) || ({1})", "!=": "!=",
        "call": "{0} = {1}({2}, &{3});", "out": "*r", "item": "t[({0}) & 3]",
        "program": "void {0}(void) {{|int a = 1, b = 2, n = 5;",
        "helper": "int {0}(int n, int *r) {{|int a = 1, b = 2;",
        "locals": "int c, i1, i2, i3, m1, m2, m3;",
        "end program": "}}", "end helper": "return a;|}}",
        "top": "#include <stdlib.h>|#define MIN(x, y) ((x) < (y) ? (x) : (y))|"
               "#define MAX(x, y) ((x) > (y) ? (x) : (y))|double s;|int g, t[4];",
    },
    "f90": {
        "set": "{0} = {1}", "if": "if ({0}) then", "else": "else", "end if": "end if",
        "while": "do while ({0})", "forever": "do", "end": "end do",
        "up": "do {0} = {1}, {2}, {3}", "down": "do {0} = {2}, {1}, -({3})",
        "repeat": "do", "until": "if ({0}) exit|end do",
        "break": "exit", "continue": "cycle", "return": "return", "stop": "stop",
        "goto": "go to {0}", "label": "{0} continue",
        "switch": "select case ({0})", "case": "case ({0})", "default": "case default",
        "end switch": "end select",
        "mod": "mod({0}, {1})", "min": "min({0}, {1})", "max": "max({0}, {1})",
        "power": "2**{0}", "and": "({0}) .and. ({1})", "or": "({0}) .or. ({1})", "!=": "/=",
        "call": "{0} = {1}(({2}), {3})", "out": "r", "item": "t(iand({0}, 3))",
        "program": "subroutine {0}() bind(c)|use state|integer a, b, n",
        "helper": "function {0}(n, r) result(a)|use state|integer a, b, n, r",
        "locals": "integer c, i1, i2, i3, m1, m2, m3|a = 1|b = 2",
        "end program": "end", "end helper": "end",
        "top": "module state|implicit none|real(8) s|integer g, t(0:3)|end module",
    },
}
C_TYPES = ["unsigned", "unsigned long", "unsigned char", "unsigned short", "short", "long"]


@dataclass(frozen=True)
class Scope:
    """Where a statement stands."""

    fixed: tuple[str, ...]  # small integers that nothing here changes
    depth: int = 0
    jumps: tuple[str, ...] = ()  # the statements that may leave it
    is_helper: bool = False


@dataclass
class Writer:
    """Writes one program."""

    language: str
    name: str
    chance: random.Random
    lines: list[str] = field(default_factory=list)
    helpers: list[str] = field(default_factory=list)
    serial: int = 0
    statements_left: int = 14

    def spell(self, what: str, *parts: object) -> str:
        pattern = SPELLINGS[self.language][what]
        return (pattern if what == "or" else pattern.replace("|", "\n")).format(*parts)

    def put(self, what: str, *parts: object) -> None:
        self.lines.append(self.spell(what, *parts))

    def number(self, least: int, most: int) -> str:
        value = self.chance.randint(least, most)
        return str(value) if value >= 0 else f"({value})"

    def bound(self, scope: Scope) -> str:
        """An integer that stays as it is while a loop runs."""
        x, y = self.chance.choices(scope.fixed, k=2)
        k = self.number(-4, 9)
        return self.chance.choice([
            self.number(0, 4), self.number(5, 24), self.number(13, 24), x, x, f"{x} + {k}", f"{k} - {x}",
            f"2 * {x} - {y}", f"{x} / 2", self.spell("min", x, k), self.spell("max", x, k),
            self.spell("mod", f"{x} * {y}", 11), self.spell("min", f"({x} - 4) * ({y} - 9)", 20),
            self.spell("power", f"({self.spell('mod', f'{x} * {x}', 5)})")])

    def item(self, scope: Scope) -> str:
        return self.spell("item", self.chance.choice(scope.fixed))

    def value(self, scope: Scope) -> str:
        variable = self.chance.choice([*"abgabg", self.item(scope)])
        return self.chance.choice([self.bound(scope), scope.fixed[-1], variable,
                                   f"{variable} + {self.number(-3, 3)}"])

    def condition(self, scope: Scope) -> str:
        kind = self.chance.random()
        if kind < 0.015:
            return f"s > {self.number(0, 300)}"
        if kind < 0.2:
            return self.spell(self.chance.choice(["and", "or"]), self.condition(scope), self.condition(scope))
        if kind < 0.3:
            return f"{self.spell('mod', self.value(scope), self.number(2, 5))} == {self.number(0, 1)}"
        left = self.chance.choice([scope.fixed[-1], self.value(scope)])
        if kind < 0.36 and self.language == "c":
            left = f"({self.chance.choice(C_TYPES)})({self.chance.choice([1, 1, 40])} * ({left}))"
        relation = self.chance.choice(["<", "<=", ">", ">=", "==", "==", self.spell("!=")])
        return f"{left} {relation} {self.chance.choice([self.number(-2, 15), self.bound(scope)])}"

    def work(self, scope: Scope) -> None:
        self.put("set", "s", self.chance.choice(["s + 1", "s / 3 + 7", "(s + 2) / 3 - 1"]))

    def assignment(self, scope: Scope) -> None:
        target = self.chance.choice([*"abg", self.item(scope), self.spell("out") if scope.is_helper else "a"])
        self.put("set", target, self.chance.choice([
            self.bound(scope), f"{target} + {self.number(-2, 3)}", f"{target} + 1", f"{target} / 2",
            self.spell("mod", f"{target} * 3 + {self.value(scope)}", 13)]))

    def branch(self, scope: Scope) -> None:
        self.put("if", self.condition(scope))
        self.block(scope)
        if self.chance.random() < 0.4:
            self.put("else")
            self.block(scope)
        self.put("end if")

    def switch(self, scope: Scope) -> None:
        self.put("switch", self.spell("mod", self.value(scope), 4))
        for case in self.chance.sample(range(4), 2):
            self.put("case", case)
            self.block(scope)
        self.put("default")
        self.work(scope)
        self.put("end switch")

    def jump(self, scope: Scope) -> None:
        rare = [self.spell("stop"), *[self.spell("return")] * (2 if scope.is_helper else 0)]
        self.put("if", self.condition(scope))
        if self.chance.random() < 0.4:
            self.chance.choice([self.work, self.assignment])(scope)
        self.lines.append(self.chance.choice([*scope.jumps, *scope.jumps, *rare]))
        self.put("end if")

    def call(self, scope: Scope) -> None:
        self.serial += 1
        name, outer = f"{self.name}_{self.serial}", self.lines
        self.lines = []
        self.put("helper", name)
        self.put("locals")
        self.block(Scope(("n",), scope.depth, is_helper=True))
        self.put("end helper")
        self.helpers += self.lines
        self.lines = outer
        self.put("call", "c", name, self.spell("mod", self.value(scope), 20), "b")
        self.put("set", self.chance.choice("ac"), "c")

    def loop(self, scope: Scope) -> None:
        if scope.depth == DEEPEST:
            return self.work(scope)
        self.serial += 1
        label, depth = self.serial, scope.depth + 1
        index, last = f"i{depth}", self.bound(scope)
        if self.chance.random() < 0.3:
            self.put("set", f"m{depth}", self.spell("mod", self.value(scope), 20))
            last = f"m{depth}"
        first = self.chance.choice(["0", "1", self.bound(scope)])
        step = self.chance.choice(["1", "1", "1", "2", "3", self.spell("max", scope.fixed[-1], 1)])
        jumps = (*(j for j in scope.jumps if j.startswith("go")), self.spell("goto", label), self.spell("break"))
        inner = Scope((*scope.fixed, index), depth, jumps, scope.is_helper)
        self.chance.choice([self.counting_loop, self.counting_loop, self.open_loop])(inner, first, last, step)
        if self.chance.random() < 0.3:
            self.put("set", self.chance.choice("abg"), index)
        self.chance.choice([self.work, self.assignment])(scope)
        self.put("label", label)

    def counting_loop(self, inner: Scope, first: str, last: str, step: str) -> None:
        index = inner.fixed[-1]
        if self.language == "c" and self.chance.random() < 0.2:
            own, most = f"{self.chance.choice(C_TYPES)} u", self.spell("max", last, 0)
            header = self.chance.choice([f"{own} = 0; u < {most}; u += {step}", f"{own} = {most}; u-- > 0;",
                                         f"{own} = 0; u != {most}; u++"])
            self.lines.append(f"{index} = 0; for ({header}) {{ {index} = u;")
        else:
            self.put(self.chance.choice(["up", "up", "down"]), index, first, last, step)
        self.block(Scope(inner.fixed, inner.depth, (*inner.jumps, self.spell("continue")), inner.is_helper))
        self.put("end")

    def open_loop(self, inner: Scope, first: str, last: str, step: str) -> None:
        index = inner.fixed[-1]
        first, going, ended, following = self.chance.choice([
            (first, f"{index} < {last}", f"{index} >= {last}", f"{index} + {step}"),
            ("1", f"{index} < {last}", f"{index} >= {last}", f"{index} * 2"),
            (last, f"{index} > 1", f"{index} <= 1", f"{index} / 2")])
        self.put("set", index, first)
        form = self.chance.choice(["while", "repeat", "forever"])
        self.put(form, going)
        self.block(inner)
        if form == "forever":
            self.lines += [self.spell("if", ended), self.spell("break"), self.spell("end if")]
            self.work(inner)
        self.put("set", index, following)
        self.put("until" if form == "repeat" else "end", ended)

    def block(self, scope: Scope) -> None:
        kinds = {self.work: 4, self.assignment: 3, self.loop: 5, self.branch: 2, self.switch: 0.3,
                 self.jump: 3 if scope.jumps else 0.5, self.call: 1.2}
        for _ in range(self.chance.randint(1, 3)):
            self.statements_left -= 1
            kind = self.chance.choices(list(kinds), list(kinds.values()))[0]
            (kind if self.statements_left > 0 else self.work)(scope)

    def program(self) -> str:
        self.put("program", self.name)
        self.put("locals")
        for name, value in (("s", "0"), ("g", self.number(0, 9)), ("n", self.number(0, 20))):
            self.put("set", name, value)
        self.put("up", "i1", 0, 3, 1)
        self.put("set", self.spell("item", "i1"), "i1 + n")
        self.put("end")
        scope = Scope(("n",))
        self.loop(scope)
        self.block(scope)
        self.put("up", "i1", 1, self.spell("mod", f"a + b + g + {self.item(scope)} + 1000", 17), 1)  # shows their values
        self.work(scope)
        self.put("end")
        self.put("end program")
        return "\n".join([*self.helpers, *self.lines, ""])


@dataclass
class Outcome:
    seed: int
    estimated: float
    counted: float
    guesses: set[str]  # their kinds

    @property
    def is_wrong(self) -> bool:
        return self.estimated != self.counted and not self.guesses


def source_of(language: str, seeds: Sequence[int]) -> str:
    writers = [Writer(language, f"p{seed}", random.Random(f"{language}{seed}")) for seed in seeds]
    text = "\n".join([writers[0].spell("top"), *(writer.program() for writer in writers)])
    return text.replace("use state\n", "use state\nimplicit integer (p)\n")


def compare(headroom: Path, language: str, seeds: Sequence[int], folder: Path,
            options: Sequence[str] = ()) -> list[Outcome]:
    """Builds, runs and estimates a batch in the folder. The options are for `estimate`."""
    def output(*command: Any) -> str:
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, f"{command}, with seeds from {seeds[0]}:\n{result.stderr}"
        return result.stdout

    source, names = f"batch.{language}", [f"p{seed}" for seed in seeds]
    (folder / source).write_text(source_of(language, seeds))
    (folder / "list.c").write_text(f"void {'(void), '.join(names)}(void);\n"
                                   f"void (*const programs[])(void) = {{{', '.join(names)}, 0}};\n")
    output("gcc" if language == "c" else "gfortran", "-O0", "-w", "-ffree-line-length-none", source,
           "list.c", MAIN, "-Wl,--wrap=exit,--wrap=_gfortran_stop_string", "-o", "batch")
    recording = f"{language}-{seeds[0]}"
    output(headroom, "run", "--machine", MACHINE, "-o", recording, "./batch")
    counted: dict[str, float] = collections.defaultdict(float)
    for function in json.loads(output(headroom, "report", "--json", recording))["functions"]:
        counted[function["name"].split("_")[0]] += function["flops"]
    answer = json.loads(output(headroom, "estimate", "--json", "--machine", MACHINE, *options, source))
    routines = {routine["name"]: routine for routine in answer["routines"]}
    guesses = collections.defaultdict(set)
    for guess in answer["guesses"]:
        routine = routines[guess["routine"]]
        if guess["routine"] in names or (routine["calls"] and not routine["root"]):
            guesses[guess["routine"].split("_")[0]].add(guess["kind"])
    return [Outcome(seed, routines[name]["flops"], counted[name], guesses[name])
            for seed, name in zip(seeds, names)]
