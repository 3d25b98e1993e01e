"""FLOPs and bytes agree with arithmetic done by hand."""

import hand_counts
from support import CPU_FLAGS, TestCase, build, for_each, new_folder, profile, require_cpu


class CompiledLoops(TestCase):
    @for_each(hand_counts.VARIANTS)
    def check_total(self, variant):
        run = self.assert_unharmed(variant.command(), modes=[True], env=hand_counts.OPENMP)
        self.assert_close(run.report["flops"], hand_counts.FLOPS, 0.001)

    def test_each_function_and_its_loop(self):
        run = profile(hand_counts.VARIANTS["gcc_O1"].command())
        for name, flops in hand_counts.FLOPS_A_ROUND.items():
            function = run.function(name)
            self.assertEqual(function["flops"], flops * hand_counts.ROUNDS, name)
            self.assertEqual([loop["flops"] for loop in function["loops"]], [function["flops"]])
        loop = run.function("triad")["loops"][0]
        self.assertEqual(loop["trips"], hand_counts.N)
        self.assertEqual(loop["bytes"]["l1"], 24 * hand_counts.N * hand_counts.ROUNDS)

    @for_each(["gcc_O0", "gcc_O3", "clang_avx2", "gcc_avx512"])
    def check_precisions_are_kept_apart(self, variant):
        run = profile(hand_counts.VARIANTS[variant].command())
        for name, precision, other in [("triad", "f64", "f32"), ("stencil", "f32", "f64")]:
            split = run.function(name)["flops_by_precision"]
            self.assertEqual(split[precision], hand_counts.FLOPS_A_ROUND[name] * hand_counts.ROUNDS)
            self.assertEqual(split[other], 0)

    @for_each(["1", "2"])
    def check_dgemm_threads(self, threads):
        run = profile(hand_counts.dgemm_command(), env={"OPENBLAS_NUM_THREADS": threads})
        self.assertEqual(run.status, 0, run.stderr)
        self.assertGreater(hand_counts.DGEMM_FLOPS, 2**32)
        self.assert_close(run.report["flops"], hand_counts.DGEMM_FLOPS, 0.005)


# The CPU flag needed, the loop's body, and its FLOPs and bytes. In the body rsi points at ones and
# rdx at zeros that may be written; vector register 2 holds zeros, and k1 selects one lane.
BODIES = {
    "scalar_f64": ("sse2", "addsd (%rsi), %xmm0; mulsd (%rsi), %xmm0", 2, 16),
    "scalar_f32": ("sse2", "subss (%rdx), %xmm0; maxss %xmm2, %xmm0", 2, 4),
    "packed_f64": ("sse2", "addpd (%rsi), %xmm0; movapd %xmm0, 512(%rdx)", 2, 32),
    "packed_f32": ("sse2", "mulps (%rdx), %xmm0", 4, 16),
    "divide": ("sse2", "divsd (%rsi), %xmm0; sqrtpd %xmm2, %xmm1", 3, 8),
    "no_flops": ("sse2", "cvtsi2sd %edi, %xmm0; ucomisd %xmm0, %xmm2; xorpd %xmm1, %xmm1", 0, 0),
    "no_bytes": ("sse2", "lea 8(%rsi), %rax; nopl (%rsi); prefetcht0 (%rsi)", 0, 0),
    "update": ("sse2", "addl $1, 512(%rdx); lock addq $1, 520(%rdx)", 0, 24),
    "stack": ("sse2", "push %rdi; pop %rax", 0, 16),
    "relative": ("sse2", "addsd ones(%rip), %xmm0; cmpl $7, ones(%rip)", 1, 12),
    "thread_local": ("sse2", "mov %fs:0, %rax", 0, 8),
    "x87": ("fpu", "fldl (%rsi); fadd %st; fmull (%rsi); fstpl 512(%rdx)", 2, 24),
    "rep_movs": ("sse2", "mov %r8, %rsi; lea 512(%rdx), %rdi; mov $100, %ecx; rep movsb", 0, 200),
    "rep_stos": ("sse2", "lea 512(%rdx), %rdi; mov $9, %ecx; rep stosq", 0, 72),
    "rep_none": ("sse2", "xor %ecx, %ecx; rep movsq", 0, 0),
    "rep_early": ("sse2", "mov %r8, %rdi; mov $0xf0, %al; mov $99, %ecx; repne scasb", 0, 7),
    "fma_256": ("fma", "vfmadd231pd (%rsi), %ymm2, %ymm0", 8, 32),
    "fma_256_f32": ("fma", "vfnmadd231ps %ymm2, %ymm2, %ymm0", 16, 0),
    "gather_256": ("avx2", "vpcmpeqd %ymm3,%ymm3,%ymm3; vgatherdpd %ymm3,(%rsi,%xmm2),%ymm0", 0, 32),
    "fma_512": ("avx512f", "vfmadd231pd (%rsi), %zmm2, %zmm0", 16, 64),
    "masked": ("avx512f", "vaddps %zmm2, %zmm2, %zmm0{%k1}{z}", 16, 0),
    "broadcast": ("avx512f", "vmulpd ones(%rip){1to8}, %zmm2, %zmm20", 8, 8),
    "gather_512": ("avx512f", "kxnorw %k0, %k0, %k2; vgatherdps (%rsi,%zmm2), %zmm0{%k2}", 0, 64),
    "scatter": ("avx512f", "kxnorw %k0,%k0,%k2; vscatterqpd %zmm2, 512(%rdx,%zmm2){%k2}", 0, 64),
}
TRIPS = 2000003
RETURN_BYTES = 8


def assemble(loops):
    """A program that runs each named body, as a function of its own, for its trips."""
    text = ['#include "asm_function.inc"', ".data; .balign 64"]
    text += ["ones: .rept 8; .double 1; .endr", "zeros: .zero 1024"]
    for name, (body, trips) in loops.items():
        text += [
            f"function {name}",
            "lea ones(%rip), %rsi; mov %rsi, %r8; lea zeros(%rip), %rdx; pxor %xmm0, %xmm0",
            f"pxor %xmm2, %xmm2; movabs ${trips}, %r9",
            "mov $1, %eax; kmovw %eax, %k1" if "%k1" in body else "",
            f"1: {body}; dec %r9; jnz 1b",
            "vzeroupper" if body.startswith(("v", "k")) else "",
            f"ret; end_function {name}",
        ]
    text += ["function main", *(f"call {name}" for name in loops), "xor %eax, %eax; ret"]
    source = new_folder() / "loops.S"
    source.write_text("\n".join([*text, "end_function main\n"]))
    return build(source)


class Instructions(TestCase):
    @classmethod
    def setUpClass(cls):
        loops = {name: (row[1], TRIPS) for name, row in BODIES.items() if row[0] in CPU_FLAGS}
        cls.counted = profile([assemble(loops)])

    @for_each(list(BODIES))
    def check_work(self, name):
        cpu_flag, _, flops, moved_bytes = BODIES[name]
        require_cpu(cpu_flag)
        self.assertEqual(self.counted.status, 0, self.counted.stderr)
        function = self.counted.function(name)
        self.assertEqual(function["flops"], flops * TRIPS)
        self.assertEqual(function["bytes"]["l1"], moved_bytes * TRIPS + RETURN_BYTES)

    def test_one_block_runs_over_2_to_the_32_times(self):
        trips = 2**32 + 12345
        run = profile([assemble({"long_loop": ("movaps %xmm2, %xmm0; addss %xmm2, %xmm0", trips)})])
        self.assertEqual(run.function("long_loop")["flops"], trips)


class Trampolines(TestCase):
    @for_each({"pie": (), "fixed": ("-no-pie", "-fno-pie"), "cet": ("-fcf-protection",)})
    def check_internal_procedure_is_counted(self, flags):
        program = build("internal_procedure.f90", "-O1", "-fno-inline", *flags)
        run = self.assert_unharmed([program], modes=(True,))
        self.assert_flops(run)
        self.assert_close(run.report["flops"], 40_000_000, 1e-5)  # printing takes a few
