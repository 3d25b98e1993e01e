"""Checks that each folder of src/ includes only from itself and from lower layers."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = {
    "cli": 4,
    "measure": 3,
    "bench": 3,
    "report": 3,
    "formats": 2,
    "model": 1,
    "kernels": 1,
    "platform": 1,
    "base": 0,
    "wire": 0,
    "decode": 0,
}
ALLOWED = {
    folder: {other for other in LAYERS if LAYERS[other] < layer} for folder, layer in LAYERS.items()
}
# The runtime lives in the measured program, so it stands outside the layers: nothing includes it.
ALLOWED["runtime"] = {"wire", "decode"}
ALLOWED["wrap"] = {"wire", "base"}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def included_folder(source: Path, header: str, root: Path) -> str:
    """The first folder of the header's path under the root."""
    if header.startswith("."):
        header = os.path.relpath(source.parent / header, root)
    return Path(header).parts[0]


def violations(root: Path) -> Iterator[str]:
    for source in sorted(root.rglob("*.[chS]")):
        folder = source.relative_to(root).parts[0]
        if folder not in ALLOWED:
            yield f"{source}: {folder} has no layer; give it one in tools/check_layers.py"
            continue
        for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
            if match := INCLUDE.match(line):
                other = included_folder(source, match[1], root)
                if other in ALLOWED and other != folder and other not in ALLOWED[folder]:
                    yield f"{source}:{number}: {folder}/ may not include from {other}/"


if __name__ == "__main__":
    found = list(violations(Path(sys.argv[1])))
    sys.exit("\n".join(found) if found else 0)
