#!/usr/bin/env python3
"""Fails if a conditional operator in the given C files is an operand of another."""
import re
import sys
from pathlib import Path
from typing import Iterator

TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|\S""", re.S)


def chained(text: str) -> Iterator[int]:
    """The line of each `?` that shares an expression with another. A call's arguments, an index
    and the items of an initialiser are expressions of their own."""
    seen = [False]  # for each open bracket, whether its expression has had a `?`
    grouping = []  # for each open bracket, whether it only groups
    previous = ""
    for match in TOKEN.finditer(text):
        token = match.group()
        if token in ("(", "[", "{"):
            grouping.append(token == "(" and previous in ("?", ":"))
            seen.append(grouping[-1] and seen[-1])
        elif token in (")", "]", "}") and grouping:
            grouping.pop()
            seen.pop()
        elif token in (",", ";", "#"):
            seen[-1] = False
        elif token == "?":
            if seen[-1]:
                yield text.count("\n", 0, match.start()) + 1
            seen[-1] = True
        previous = token


def main() -> int:
    found = [(name, line) for name in sys.argv[1:] for line in chained(Path(name).read_text())]
    for name, line in found:
        print(f"{name}:{line}: chained conditional operators; use if, switch or a table")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
