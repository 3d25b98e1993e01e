"""Builds of programs/hand_count.*, and their FLOPs on paper. The benchmark uses them too."""

from dataclasses import dataclass

from support import build, require_cpu

N = 1003
FLOPS_A_ROUND = {"triad": 2 * N, "stencil": 3 * (N - 2), "normalise": 5 * N, "dot": 2 * N}
ROUNDS = 10000
FLOPS = ROUNDS * sum(FLOPS_A_ROUND.values())

# At this order the 2n^2 FLOPs that scale each panel's result are well under 0.5% of 2n^3.
DGEMM_ORDER = 1536
DGEMM_FLOPS = 2 * DGEMM_ORDER**3


@dataclass(frozen=True)
class Variant:
    compiler: str
    source: str
    flags: tuple
    cpu: tuple = ()

    def command(self):
        require_cpu(*self.cpu)
        return [build(self.source, *self.flags, compiler=self.compiler), str(ROUNDS)]


def _variants():
    levels = {f"O{level}": ((f"-O{level}",), ()) for level in range(4)}
    vector = ("-O3", "-fno-math-errno", "-mfma")
    levels["avx2"] = ((*vector, "-mavx2"), ("avx2", "fma"))
    levels["avx512"] = ((*vector, "-mavx512f", "-mprefer-vector-width=512"), ("avx512f",))
    for name, compiler, source, extra in [
        ("gcc", "gcc", "hand_count.c", ()),
        ("clang", "clang", "hand_count.c", ()),
        ("gxx", "g++", "hand_count.cpp", ()),
        ("gfortran", "gfortran", "hand_count.f90", ("-fno-inline",)),
    ]:
        for level, (flags, cpu) in levels.items():
            yield f"{name}_{level}", Variant(compiler, source, flags + extra, cpu)
    yield "clangxx_O2", Variant("clang++", "hand_count.cpp", ())
    for compiler in ("gcc", "clang"):
        yield f"{compiler}_openmp", Variant(compiler, "hand_count.c", ("-O3", "-fopenmp"))


VARIANTS = dict(_variants())
OPENMP = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}


def dgemm_command():
    return [build("blas_product.c", "-lopenblas"), str(DGEMM_ORDER)]
