"""Prints a compilation database with only the last build of each source.

A kernel is built for every instruction set and precision, and MPI code for every MPI; clang-tidy
would otherwise check the same text once for each.
"""

import json
import sys

json.dump(list({entry["file"]: entry for entry in json.load(sys.stdin)}.values()), sys.stdout)
