"""Everyday interpreted work: float arithmetic, method calls, recursion, dictionaries, strings."""

import math
import sys


class Body:
    def __init__(self, seed: int) -> None:
        self.x, self.y = math.cos(seed) * seed, math.sin(seed) * seed
        self.vx = self.vy = 0.0

    def attract(self, other: "Body") -> None:
        dx, dy = other.x - self.x, other.y - self.y
        pull = 0.01 / math.sqrt(dx * dx + dy * dy + 0.1) ** 3
        self.vx += dx * pull
        self.vy += dy * pull


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def commonest_word(seed: int) -> str:
    counts: dict[str, int] = {}
    for word in " ".join(f"w{(i * i + seed) % 251}" for i in range(4000)).split():
        counts[word] = counts.get(word, 0) + 1
    return sorted(counts, key=lambda word: (-counts[word], word))[0]


def main(rounds: int) -> None:
    bodies = [Body(seed) for seed in range(64)]
    checksum = 0
    for step in range(rounds):
        for body in bodies:
            for other in bodies:
                body.attract(other)
            body.x += body.vx
            body.y += body.vy
        checksum += fibonacci(20) + len(commonest_word(step))
    print(checksum, bodies[0].x)


main(int(sys.argv[1]))
