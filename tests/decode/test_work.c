/* Instructions from the assembler, against FLOPs and bytes worked out from the manuals. */
#include "base/array.h"
#include "decode/work.h"

#include <Zydis/Zydis.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

// clang-format off
/* text, class, precision, width, FLOPs, bytes loaded, bytes stored */
#define CASES(X) \
    X("addsd xmm0, [rax]", ADD, F64, SCALAR, 1, 8, 0) \
    X("subps xmm0, xmm1", ADD, F32, 128, 4, 0, 0) \
    X("vaddsd xmm0, xmm1, xmm2", ADD, F64, SCALAR, 1, 0, 0) \
    X("vaddss xmm20{k1}, xmm1, xmm2, {rn-sae}", ADD, F32, SCALAR, 1, 0, 0) \
    X("vaddpd zmm0, zmm1, zmm2, {rz-sae}", ADD, F64, 512, 8, 0, 0) \
    X("vsubpd ymm0, ymm1, [rax]", ADD, F64, 256, 4, 32, 0) \
    X("vaddps zmm0{k1}{z}, zmm1, [rax]", ADD, F32, 512, 16, 64, 0) \
    X("vmulpd zmm0, zmm1, [rax]{1to8}", MUL, F64, 512, 8, 8, 0) \
    X("vmulps xmm0, xmm1, [rax]{1to4}", MUL, F32, 128, 4, 4, 0) \
    X("haddpd xmm0, xmm1", ADD, F64, 128, 2, 0, 0) \
    X("vhsubps ymm0, ymm1, ymm2", ADD, F32, 256, 8, 0, 0) \
    X("vaddsubpd ymm0, ymm1, ymm2", ADD, F64, 256, 4, 0, 0) \
    X("mulss xmm0, xmm1", MUL, F32, SCALAR, 1, 0, 0) \
    X("divpd xmm0, xmm1", DIV, F64, 128, 2, 0, 0) \
    X("vsqrtsd xmm0, xmm1, xmm2", SQRT, F64, SCALAR, 1, 0, 0) \
    X("vsqrtps zmm0, zmm1", SQRT, F32, 512, 16, 0, 0) \
    X("maxsd xmm0, xmm1", OTHER_FLOP, F64, SCALAR, 1, 0, 0) \
    X("vminps ymm0, ymm1, ymm2", OTHER_FLOP, F32, 256, 8, 0, 0) \
    X("rsqrtss xmm0, xmm1", OTHER_FLOP, F32, SCALAR, 1, 0, 0) \
    X("vrcp14pd zmm0, zmm1", OTHER_FLOP, F64, 512, 8, 0, 0) \
    X("vrsqrt14sd xmm0, xmm1, xmm2", OTHER_FLOP, F64, SCALAR, 1, 0, 0) \
    X("vrangepd ymm0, ymm1, ymm2, 5", OTHER_FLOP, F64, 256, 4, 0, 0) \
    X("dpps xmm0, xmm1, 0x71", FMA, F32, 128, 8, 0, 0) \
    X("vfmadd231sd xmm0, xmm1, xmm2", FMA, F64, SCALAR, 2, 0, 0) \
    X("vfnmsub132ps zmm0, zmm1, [rax]", FMA, F32, 512, 32, 64, 0) \
    X("vfmaddsub213pd ymm0, ymm1, ymm2", FMA, F64, 256, 8, 0, 0) \
    X("vfmaddsd xmm0, xmm1, xmm2, xmm3", FMA, F64, SCALAR, 2, 0, 0) \
    X("vfnmaddps ymm0, ymm1, ymm2, [rax]", FMA, F32, 256, 16, 32, 0) \
    X("vaddsh xmm0, xmm1, xmm2", ADD, F16, SCALAR, 1, 0, 0) \
    X("vfmadd231ph zmm0, zmm1, zmm2", FMA, F16, 512, 64, 0, 0) \
    X("vfmaddcph zmm0, zmm1, zmm2", FMA, F16, 512, 128, 0, 0) \
    X("vfmulcsh xmm0, xmm1, xmm2", FMA, F16, SCALAR, 6, 0, 0) \
    X("vdpbf16ps zmm0, zmm1, zmm2", FMA, F16, 512, 64, 0, 0) \
    X("faddp", ADD, X87, SCALAR, 1, 0, 0) \
    X("fmul qword ptr [rax]", MUL, X87, SCALAR, 1, 8, 0) \
    X("fidivr dword ptr [rax]", DIV, X87, SCALAR, 1, 4, 0) \
    X("fsqrt", SQRT, X87, SCALAR, 1, 0, 0) \
    X("fsin", OTHER_FLOP, X87, SCALAR, 1, 0, 0) \
    NONE(X, "fld tbyte ptr [rax]", MOVE, 10, 0) \
    NONE(X, "fstp qword ptr [rax]", MOVE, 0, 8) \
    NONE(X, "fchs", VECTOR, 0, 0) \
    NONE(X, "vscalefpd zmm0, zmm1, zmm2", VECTOR, 0, 0) \
    NONE(X, "vgetexppd zmm0, zmm1", VECTOR, 0, 0) \
    NONE(X, "vreducepd zmm0, zmm1, 1", VECTOR, 0, 0) \
    NONE(X, "roundsd xmm0, xmm1, 1", VECTOR, 0, 0) \
    NONE(X, "cvtsi2sd xmm0, dword ptr [rax]", VECTOR, 4, 0) \
    NONE(X, "ucomisd xmm0, xmm1", VECTOR, 0, 0) \
    NONE(X, "xorpd xmm0, xmm0", VECTOR, 0, 0) \
    NONE(X, "pxor xmm0, xmm0", VECTOR, 0, 0) \
    NONE(X, "vpaddd ymm0, ymm1, [rax]", VECTOR, 32, 0) \
    NONE(X, "vextractf128 [rax], ymm0, 1", VECTOR, 0, 16) \
    NONE(X, "movhpd xmm0, [rax]", MOVE, 8, 0) \
    NONE(X, "movddup xmm0, [rax]", MOVE, 8, 0) \
    NONE(X, "vbroadcastsd zmm0, [rax]", MOVE, 8, 0) \
    NONE(X, "vmovupd [rax]{k1}, zmm0", MOVE, 0, 64) \
    NONE(X, "vmovupd zmm0{k1}, [rax]", MOVE, 64, 0) \
    NONE(X, "vmaskmovpd [rax], ymm1, ymm0", MOVE, 0, 32) \
    NONE(X, "vmovntpd [rax], ymm0", MOVE, 0, 32) \
    NONE(X, "vgatherdpd ymm0, [rax + xmm1 * 8], ymm2", GATHER, 32, 0) \
    NONE(X, "vgatherqps xmm0, [rax + ymm1 * 4], xmm2", GATHER, 16, 0) \
    NONE(X, "vpgatherqd xmm0, [rax + xmm1 * 4], xmm2", GATHER, 8, 0) \
    NONE(X, "vgatherdps zmm0{k1}, [rax + zmm1 * 4]", GATHER, 64, 0) \
    NONE(X, "vscatterdpd [rax + ymm1 * 8]{k1}, zmm0", GATHER, 0, 64) \
    NONE(X, "vpscatterqd [rax + zmm1 * 4]{k1}, ymm0", GATHER, 0, 32) \
    NONE(X, "movzx eax, byte ptr [rax]", MOVE, 1, 0) \
    NONE(X, "push rax", MOVE, 0, 8) \
    NONE(X, "push qword ptr [rax]", MOVE, 8, 8) \
    NONE(X, "pop rax", MOVE, 8, 0) \
    NONE(X, "leave", MOVE, 8, 0) \
    NONE(X, "rep movsq", MOVE, 8, 8) \
    NONE(X, "rep stosb", MOVE, 0, 1) \
    NONE(X, "call rax", CALL, 0, 8) \
    NONE(X, "call [rax]", CALL, 8, 8) \
    NONE(X, "ret", CALL, 8, 0) \
    NONE(X, "jmp [rax]", BRANCH, 8, 0) \
    NONE(X, ".byte 0x75, 0xfe", BRANCH, 0, 0) \
    NONE(X, "add dword ptr [rax], 1", INTEGER, 4, 4) \
    NONE(X, "cmp [rax], rbx", INTEGER, 8, 0) \
    NONE(X, "lock cmpxchg [rax], rbx", INTEGER, 8, 8) \
    NONE(X, "div rbx", INTEGER, 0, 0) \
    NONE(X, "cdqe", INTEGER, 0, 0) \
    NONE(X, "lea rax, [rax + rbx * 8]", INTEGER, 0, 0) \
    NONE(X, "nop dword ptr [rax]", OTHER, 0, 0) \
    NONE(X, "prefetcht0 [rax]", OTHER, 0, 0) \
    NONE(X, "clflush [rax]", OTHER, 0, 0) \
    NONE(X, "endbr64", OTHER, 0, 0) \
    NONE(X, "syscall", OTHER, 0, 0) \
    NONE(X, "fxsave [rax]", OTHER, 0, 512) \
    NONE(X, "xsave [rax]", OTHER, 0, 576) \
    NONE(X, "xrstor [rax]", OTHER, 576, 0)

#define NONE(X, text, op, loaded, stored) X(text, op, F64, SCALAR, 0, loaded, stored)
#define AS_LINE(text, ...) text "\n"
#define AS_CASE(text, op, precision, width, flops, loaded, stored) \
    {text, {HR_OP_##op, HR_FP_##precision, HR_WIDTH_##width, flops, loaded, stored, 0, 0}},

__asm__(".pushsection .rodata\n.intel_syntax noprefix\nassembled:\n" CASES(AS_LINE)
        ".fill 15\n.att_syntax\n.popsection");
// clang-format on
extern const uint8_t assembled[];

static const struct {
    const char *text;
    hr_work work;
} cases[] = {CASES(AS_CASE)};

static void each_instruction_does_what_the_manual_says(void **state)
{
    (void)state;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    const uint8_t *code = assembled;
    int wrong = 0;
    for (size_t i = 0; i < HR_LENGTH(cases); i++) {
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        assert_true(
            ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, 15, &instruction, operands)));
        code += instruction.length;
        hr_work work = hr_work_classify(&instruction, operands);
        if (memcmp(&work, &cases[i].work, offsetof(hr_work, mask)) != 0) {
            print_error("%s: class %d, precision %d, width %d, %d FLOPs, loads %d, stores %d\n",
                        cases[i].text, work.op, work.precision, work.width, work.flops,
                        work.loaded_bytes, work.stored_bytes);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

/* A mnemonic's last two letters say what it computes on, independently of its operands. */
static bool suffix_agrees(const ZydisDecodedInstruction *instruction, hr_work work)
{
    const char *name = ZydisMnemonicGetString(instruction->mnemonic);
    const char *suffix = name + strlen(name) - 2;
    int precision = suffix[1] == 'd' ? HR_FP_F64 : suffix[1] == 's' ? HR_FP_F32 : HR_FP_F16;
    int bits = instruction->avx.vector_length ? instruction->avx.vector_length : 128;
    int lanes = suffix[0] == 's' ? 1 : bits / (64 >> precision);
    if (strstr(name, "bf16") || strstr(name, "cph") || strstr(name, "csh") || name[1] == '4')
        return true;
    return work.precision == precision && work.flops == lanes * (work.op == HR_OP_FMA ? 2 : 1) &&
           work.width == (suffix[0] == 's' ? HR_WIDTH_SCALAR : HR_WIDTH_128 + bits / 256);
}

static void every_encoding_agrees_with_its_mnemonic(void **state)
{
    (void)state;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    int checked = 0;
    for (unsigned n = 0; n < 1U << 18; n++) {
        uint8_t opcode = (uint8_t)n, modrm = n >> 8 & 1 ? 0xc1 : 0x00, map = n >> 9 & 7;
        unsigned prefix = n >> 12 & 3, wide = n >> 14 & 1, length = n >> 15 & 3, round = n >> 17;
        const uint8_t forms[][15] = {{(uint8_t) "\x3e\x66\xf3\xf2"[prefix], 0x0f, opcode, modrm},
                                     {0xc4, 0xe0 | map,
                                      (uint8_t)(wide << 7 | 0x78 | (length & 1) << 2 | prefix),
                                      opcode, modrm},
                                     {0x62, 0xf0 | map, (uint8_t)(wide << 7 | 0x7c | prefix),
                                      (uint8_t)(length << 5 | round << 4 | 8), opcode, modrm}};
        for (size_t form = 0; form < HR_LENGTH(forms); form++) {
            ZydisDecodedInstruction instruction;
            ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
            if (ZYAN_FAILED(
                    ZydisDecoderDecodeFull(&decoder, forms[form], 15, &instruction, operands)))
                continue;
            hr_work work = hr_work_classify(&instruction, operands);
            if (work.flops && !suffix_agrees(&instruction, work))
                fail_msg("%s: %d FLOPs", ZydisMnemonicGetString(instruction.mnemonic), work.flops);
            checked += work.flops != 0;
        }
    }
    assert_true(checked > 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instruction_does_what_the_manual_says),
        cmocka_unit_test(every_encoding_agrees_with_its_mnemonic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
