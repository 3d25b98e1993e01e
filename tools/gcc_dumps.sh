#!/usr/bin/env bash
# Usage: gcc_dumps.sh GCC GFORTRAN. Keeps what these compilers dump of tests/programs/estimate/dumped.*
# in tests/data/gcc, under their version. The options are those of src/estimate/run/command.c.
set -euo pipefail
tests=$(readlink -f "$(dirname "$0")/../tests")
kept=$tests/data/gcc/$("$1" -dumpversion | cut -d. -f1)
options=(-frounding-math -fsignaling-nans -w -c -g -O0 -o /dev/null)
dump=-fdump-tree-ssa-lineno-blocks-asmname-uid
cd "$tests/programs/estimate"
"$1" "${options[@]}" "$dump=$kept-c.dump" dumped.c
"$2" "${options[@]}" "$dump=$kept-f90.dump" -fdump-tree-original="$kept-f90.original" -std=legacy dumped.f90
