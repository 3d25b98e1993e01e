"""Writes C programs of random control flow that count their own FLOPs, function by function.

To see one:  python3 random_program.py SEED
"""

import random
import sys

FUNCTIONS = 14

# `fuel` bounds each visit from main, and `bias` shifts which way branches go as the run goes on.
PRELUDE = f"""
#include "storm.h"
#include <setjmp.h>
static double tally[{FUNCTIONS}];
static uint64_t state = 1, bias;
static long fuel;
static jmp_buf landing;
static void (*const volatile table[{FUNCTIONS}])(int);
#define DRAW(n) ((state = state * 6364136223846793005U + 1442695040888963407U) >> 33) % (n)
"""

MAIN = f"""
static void run(void)
{{
    static long visit, spent;
    _setjmp(landing);
    while ((spent += 2000 - fuel + 1) < 6000000) {{
        fuel = 2000;
        bias = (uint64_t)spent / 1600000 * 27;
        table[visit++ % {FUNCTIONS}](6);
    }}
    for (int i = 0; i < {FUNCTIONS}; i++)
        if (tally[i] > 0)
            printf("flops f%d %ld\\n", i, (long)tally[i]);
}}

int main(int argc, char **argv)
{{
    return storm_case_run(&(test_case){{"run", run}}, 1, argv, __builtin_return_address(0));
}}
"""


class Function:
    def __init__(self, index, choices):
        self.index, self.random, self.labels = index, choices, 0
        self.flop = f"tally[{index}] = flop(tally[{index}]);"

    def text(self):
        small = self.random.random() < 0.4
        body = self.block(1 if small else 4, False)
        return f"OPAQUE static void f{self.index}(int depth) {{ fuel--; {self.flop}\n{body} }}"

    def block(self, room, in_loop):
        kinds = [self.flops] * 3 + [self.call] * 2 + [self.tight_loop, self.leave]
        if room > 1:
            kinds += [self.branch] * 3 + [self.loop, self.switch, self.tangle]
        picked = self.random.choices(kinds, k=self.random.randint(1, 3))
        return "\n".join(kind(room - 1, in_loop) for kind in picked)

    def chance(self):
        percent = self.random.choice([1, 5, 50, 95, 99])
        return self.random.choice([f"DRAW(100) < {percent}", f"DRAW(20) + bias < {percent}"])

    def flops(self, room, in_loop):
        return self.flop * self.random.randint(1, 3)

    def call(self, room, in_loop):
        some = self.random.randrange(FUNCTIONS)
        usual = f"table[DRAW(16) ? {some} : DRAW({FUNCTIONS})]"
        callee = self.random.choice([f"f{some}", f"f{some}", usual, f"table[DRAW({FUNCTIONS})]"])
        return f"if (depth > 0 && fuel > 0) {callee}(depth - 1);"

    def tight_loop(self, room, in_loop):
        kind = self.random.choice(["int", "long", "unsigned", "short"])
        step, trips = self.random.randint(1, 5), self.random.choice([3, 12, 60])
        head = self.random.choice(
            [f"i = 0, n = DRAW({trips}); i < n; i += {step}", f"i = DRAW({trips}); i > 0; i--"]
        )
        early = self.random.choice(["", "", "if (i == 7) break;", "if (i & 2) continue;"])
        place = f"tally[{self.index}]"
        return (
            f"{{ double t = {place}; for ({kind} {head}) {{ t = flop(t); {early} t = flop(t); }}"
            f" {place} = t; }}"
        )

    def leave(self, room, in_loop):
        ways = ["return", "return", "if (DRAW(20) == 0) _longjmp(landing, 1)"]
        ways += ["break", "continue"] * 2 if in_loop else []
        return f"if ({self.chance()}) {{ {self.random.choice(ways)}; }}"

    def branch(self, room, in_loop):
        first, second = self.block(room, in_loop), self.block(room, in_loop)
        return f"if ({self.chance()}) {{ {first} }} else {{ {second} }}"

    def loop(self, room, in_loop):
        trips = self.random.choice([2, 5, 20])
        return f"for (int i = DRAW({trips}); i >= 0 && fuel-- > 0; i--) {{ {self.block(room, True)} }}"

    def switch(self, room, in_loop):
        arms = [
            f"case {arm}: {{ {self.block(1, in_loop)} }} {self.random.choice(['break;', ''])}"
            for arm in range(self.random.randint(5, 8))
        ]
        return f"switch (DRAW({len(arms) + 1})) {{ {' '.join(arms)} }}"

    def tangle(self, room, in_loop):
        """A loop with two entries."""
        self.labels += 1
        top, middle = f"top{self.labels}", f"middle{self.labels}"
        return (
            f"if ({self.chance()}) goto {middle}; {top}: {{ {self.block(room, in_loop)} }}"
            f" {middle}: {self.flop} if (fuel-- > 0 && DRAW(3)) goto {top};"
        )


def generate(seed):
    choices = random.Random(seed)
    names = [f"f{index}" for index in range(FUNCTIONS)]
    parts = [PRELUDE, *(f"static void {name}(int);" for name in names)]
    parts += [Function(index, choices).text() for index in range(FUNCTIONS)]
    parts += [f"static void (*const volatile table[])(int) = {{{', '.join(names)}}};", MAIN]
    return "\n".join(parts)


if __name__ == "__main__":
    print(generate(int(sys.argv[1])))
